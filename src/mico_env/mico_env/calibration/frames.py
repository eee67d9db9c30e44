"""What the frames say about the arm, given roughly where it is. Frames are (n, height, width) grey levels."""

import cv2
import numpy as np

from mico_description.vectors import Array
from mico_env.calibration.view import Size

BINS = 32  # of grey level
DARK = 15  # beyond this grey level and the next, a pixel does not follow the exposure
CLIPPED = 245
CLEARANCE = 0.012  # around a silhouette, as a share of the frame's shorter side, as is the next
SURROUNDINGS = 0.06


def size_of(frames: Array) -> Size:
    return frames.shape[-1], frames.shape[-2]


def shrunk(frames: Array, side: int) -> Array:
    """The frames with a shorter side of at most `side`."""
    zoom = min(side / min(size_of(frames)), 1)
    size = [round(length * zoom) for length in size_of(frames)]
    return np.array([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])


def evenly_exposed(frames: Array) -> Array:
    """The frames at their median exposure, as float32."""
    small = shrunk(frames, 60).astype(np.float32)
    gains = np.ones(len(frames), np.float32)
    for _ in range(2):
        typical = np.median(small / gains[:, None, None], axis=0)
        for index, frame in enumerate(small):
            usable = (np.minimum(frame, typical) > DARK) & (np.maximum(frame, typical) < CLIPPED)
            gains[index] = np.median(frame[usable] / typical[usable]) if usable.any() else 1
    # Brighter frames have clipped what darker ones would show above white.
    return np.asarray(np.minimum(frames / gains[:, None, None], 255), np.float32)


def in_stops(frames: Array) -> Array:
    """On this scale a dark arm before a dim wall stands out as much as its shadow does on a bright table."""
    return np.asarray(np.log2(frames + DARK))


def grown(masks: Array, share: float) -> Array:
    """The masks, wider on every side by a share of the frame's shorter side."""
    kernel = np.ones((2 * max(round(share * min(size_of(masks))), 1) + 1,) * 2, np.uint8)
    return np.array([cv2.dilate(mask.view(np.uint8), kernel) for mask in masks]).view(bool)


def background(frames: Array, masks: Array, quantile: float = 0.5) -> Array:
    """The bench without the arm, as uint8. What the arm hides in every frame is filled in from around it."""
    hidden = grown(masks, CLEARANCE)
    clear = (~hidden).sum(axis=0)
    ordered = np.sort(np.where(hidden, np.float32(255), frames), axis=0)
    levels = np.take_along_axis(ordered, (quantile * clear).astype(np.intp)[None], axis=0)[0]
    return np.asarray(cv2.inpaint(levels.round().astype(np.uint8), (clear == 0).view(np.uint8), 2, cv2.INPAINT_TELEA))


def _bins(levels: Array) -> Array:
    """Finer in the dark, where the arm is."""
    return np.asarray(np.sqrt(levels * np.float32(BINS**2 / 256), dtype=np.float32).astype(np.int16))


def arm_evidence(frames: Array, masks: Array) -> Array:
    """From 1 where a pixel looks like the arm to -1 where it looks like the bench, and 0 where nothing tells.

    It counts how often each grey level occurs over each background, inside the masks and around them. So the arm's
    own shades, its shadows and the sensor's noise are learned from these frames.
    """
    pairs = _bins(background(frames, masks)) * BINS + _bins(frames)
    likelihoods = []
    for region in (masks, grown(masks, SURROUNDINGS) & ~masks):
        counts = np.bincount(pairs[region], minlength=BINS**2).reshape(BINS, BINS).astype(np.float32)
        counts = cv2.GaussianBlur(counts, (0, 0), 0.7) + 0.2
        likelihoods.append(counts / counts.sum(axis=1, keepdims=True))
    arm, bench = likelihoods
    return np.asarray(((arm - bench) / (arm + bench)).ravel()[pairs])


def explained(frames: Array, masks: Array) -> tuple[float, float]:
    """The share of the frames' change over time that follows the masks: in the whole frame, and where they move."""
    stops = in_stops(frames)
    change = stops - stops.mean(axis=0)
    cover = masks - masks.mean(axis=0, dtype=np.float32)
    variance = (change**2).sum(axis=0)
    sweep = (cover**2).sum(axis=0)
    following = float(((change * cover).sum(axis=0) ** 2 / np.maximum(sweep, 1e-6)).sum())
    return following / max(variance.sum(), 1e-6), following / max(variance[sweep > 0].sum(), 1e-6)
