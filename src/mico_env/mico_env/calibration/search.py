"""First guesses at the camera, from nothing but the frames and the poses.

Over the frames, each pixel has a signature: when the arm covers it. Seen from about the right direction, the model
has pixels with the same signatures, and one shift, turn and zoom takes them to the frame's. So only the direction
is searched, whatever the lens, the aim and the roll, and whether the arm is darker or lighter than the bench.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from mico_description.vectors import Array
from mico_env.calibration.frames import in_stops, shrunk, size_of
from mico_env.calibration.silhouette import PosedArm, paint_arms, silhouettes
from mico_env.calibration.view import FOCAL_RANGE, Size, View, rays_through
from mico_env.cell import Camera
from mico_env.vision.pinhole import Pinhole, frame_pinhole

DIRECTIONS = 240  # about 10° apart
DISTANCES = (0.65, 1.2)  # m from the arm, taken in turn
LOWEST = -0.2  # the sine of a direction's elevation
FRAME_SIDE = 80  # px
MODEL_SIDE = 64  # px
MODEL_RADIUS = 0.55  # m around the arm's centre that the model's image spans
SAMPLES = 300  # of the frame's pixels
TOLERANCE = 2.5  # px of the frame
GUESSES = 3
MIN_APART = 0.25  # m between two guesses


class _Model(NamedTuple):
    """The arm's images from one direction."""

    pinhole: Pinhole
    signatures: Array
    amounts: Array


def _signatures(images: Array) -> tuple[Array, Array]:
    """(pixels, n): each pixel's change over the images as a unit vector, and the size of that change."""
    change = (images - images.mean(axis=0)).reshape(len(images), -1).T
    amount = np.linalg.norm(change, axis=1)
    return change / np.maximum(amount, 1e-3)[:, None], amount


def _centers(indices: Array, width: int) -> Array:
    return np.asarray(np.column_stack([indices % width, indices // width]) + 0.5)


def _viewpoints(center: Array) -> Iterator[Pinhole]:
    for index, height in enumerate(np.linspace(LOWEST, 0.995, DIRECTIONS)):
        bearing = index * math.pi * (3 - math.sqrt(5))  # a sunflower's spiral
        flat = math.sqrt(1 - height**2)
        distance = DISTANCES[index % len(DISTANCES)]
        position = center + distance * np.array([flat * math.cos(bearing), flat * math.sin(bearing), height])
        fov = math.degrees(2 * math.atan(MODEL_RADIUS / distance))
        yield frame_pinhole(
            Camera(position=tuple(position), look_at=tuple(center), fov_deg=fov), MODEL_SIDE, MODEL_SIDE
        )


def _view(model: Pinhole, model_pixels: Array, pixels: Array, zoom: float, size: Size) -> View:
    """The camera at the model's place, turned so that it sees `model_pixels` at `pixels`."""
    unturned = View(np.eye(3, 4), float(np.clip(model.focal * zoom / min(size), *FOCAL_RANGE)))
    world = rays_through(model, model_pixels)
    own = rays_through(unturned.pinhole(size), pixels)
    axes = Rotation.align_vectors(world / np.linalg.norm(world, axis=1, keepdims=True), own)[0].as_matrix()
    return unturned._replace(pose=np.column_stack([axes, model.pose[:, 3]]))


def _match(models: list[_Model], signatures: Array, pixels: Array, size: Size) -> list[View]:
    """The views that lay each model's image over the frame's sampled pixels, best first."""
    found = []
    for model, expected, amounts in models:
        swept = np.flatnonzero(amounts > 0.3)
        if min(len(swept), len(pixels)) < 10:
            continue
        matches = _centers(swept[np.abs(signatures @ expected[swept].T).argmax(axis=1)], MODEL_SIDE)
        similarity, _ = cv2.estimateAffinePartial2D(matches, pixels, ransacReprojThreshold=TOLERANCE, maxIters=300)
        if similarity is None or not (zoom := math.hypot(*similarity[:, 0])) > 0.1:
            continue
        model_pixels = (pixels - similarity[:, 2]) @ similarity[:, :2] / zoom**2
        landed = model_pixels.clip(0, MODEL_SIDE - 1).astype(int) @ (1, MODEL_SIDE)
        likeness = ((signatures * expected[landed]).sum(axis=1) ** 2).mean()
        found.append((likeness, _view(model, model_pixels, pixels, zoom, size)))
    return [view for _, view in sorted(found, key=lambda pair: -pair[0])]


def first_guesses(frames: Array, posed: PosedArm) -> list[View]:
    """The likeliest views. There are none if nothing moves."""
    frames = in_stops(shrunk(frames, FRAME_SIDE))
    models = [
        _Model(model, *_signatures(paint_arms(model, posed, (MODEL_SIDE, MODEL_SIDE), 1.5)))
        for model in _viewpoints(posed.center)
    ]
    signatures, amounts = _signatures(frames)
    moving = np.random.default_rng(0).permutation(np.flatnonzero(amounts > 0.3 * np.percentile(amounts, 99.5)))
    guesses: list[View] = []
    for _ in range(2):  # the best match may be the arm's shadow, so what it leaves gets a turn
        chosen = moving[:SAMPLES]
        matches = _match(models, signatures[chosen], _centers(chosen, frames.shape[2]), size_of(frames))
        if not matches:
            break
        apart: list[View] = []
        for view in matches:
            if all(math.dist(view.pose[:, 3], other.pose[:, 3]) > MIN_APART for other in apart):
                apart.append(view)
        guesses += apart[:GUESSES]
        swept = silhouettes(matches[0], posed, size_of(frames)).any(axis=0)
        moving = moving[~swept.ravel()[moving]]
    return guesses
