"""From a camera's frame to the image that the policy sees. The lens ends here: Robox and the policy are pinhole.

A ray (x, y) is a direction (x, y, 1) along the camera's axes: right, down and forward.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mico_description.compiled import compiled
from mico_description.vectors import Array
from mico_env.cell import OBSERVATION_SIZE, Camera
from mico_env.settings import InputError

SIZE = OBSERVATION_SIZE
MIN_SAMPLES = 4  # along each side of an undistorted pixel
LUMA = (0.299, 0.587, 0.114)  # ITU-R 601, as in Pillow and OpenCV
MAX_SPAN = 256 * SIZE  # px: a band of rows is summed in 16 bits


def bend(rays: Array, k1: float) -> Array:
    """Where the lens puts rays (..., 2). NaN past the radius at which a barrel's formula folds back."""
    bending = k1 * (rays[..., :1] ** 2 + rays[..., 1:] ** 2)
    return np.where(3 * bending > -1, rays * (1 + bending), np.nan)


def unbend(bent: Array, k1: float) -> Array:
    """The inverse of `bend`. NaN where the lens puts no ray."""
    bending = k1 * (bent[..., :1] ** 2 + bent[..., 1:] ** 2)
    bending = np.where(bending > -4 / 27, bending, np.nan)
    stretch = np.ones_like(bending)
    for _ in range(12):  # Newton's method
        squared = bending * stretch**2
        stretch = (1 + 2 * squared * stretch) / (1 + 3 * squared)
    return np.asarray(bent * stretch)


def _crop_pixels(camera: Camera, width: int, height: int, shares: Array) -> Array:
    """(n, n, 2): the frame's pixel (x, y) at each of n shares of the way down and across the crop."""
    steps = camera.crop.size * (shares - 0.5)
    rays = (np.stack(np.meshgrid(steps, steps), axis=-1) + camera.crop.center) / camera.focal
    return np.asarray(bend(rays, camera.k1) * camera.focal * min(width, height) + (width / 2, height / 2))


@lru_cache(maxsize=4)
def lens_samples(camera: Camera, width: int, height: int) -> Array:
    """(SIZE, SIZE, n): the flat indices of the pixels that make each of the observation's."""
    span = _crop_box(camera, width, height)[2]
    corners = _crop_pixels(camera, width, height, np.arange(2))  # the lens moves these furthest
    if not ((corners >= 0) & (corners <= (width, height))).all():
        raise InputError(f"camera.crop reaches outside what a lens with k1 = {camera.k1:g} puts in the frame")
    samples = max(math.ceil(span / SIZE), MIN_SAMPLES)
    pixels = _crop_pixels(camera, width, height, (np.arange(SIZE * samples) + 0.5) / (SIZE * samples))
    indices = pixels.astype(np.intp) @ (1, width)
    return np.asarray(indices.reshape(SIZE, samples, SIZE, samples).swapaxes(1, 2).reshape(SIZE, SIZE, -1), np.uint32)


@compiled
def _grey_level(red: float, green: float, blue: float, count: int) -> int:
    """Of the mean of `count` pixels, given their sums."""
    return int((LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue) / count + 0.5)


@compiled
def _sample_means(frame: Array, indices: Array) -> Array:
    values, channels = frame.reshape(-1), np.uint64(frame.shape[2])
    gap = np.uint64(channels > 1)  # between a pixel's colours
    image = np.empty((SIZE, SIZE), np.uint8)
    for y in range(SIZE):
        for x in range(SIZE):
            red = green = blue = 0
            for index in indices[y, x]:
                at = index * channels
                red, green, blue = red + values[at], green + values[at + gap], blue + values[at + gap + gap]
            image[y, x] = _grey_level(red, green, blue, indices.shape[2])
    return image


@compiled
def _box_means(frame: Array, rows: Array, columns: Array) -> Array:
    """Between those edges of a colour frame. Adding up rows first takes one vectorised pass over the bytes."""
    lines, channels = frame.reshape(len(frame), -1), frame.shape[2]
    image, band = np.empty((SIZE, SIZE), np.uint8), np.empty((columns[-1] - columns[0]) * channels, np.uint16)
    for y in range(SIZE):
        band.fill(0)
        for row in range(rows[y], rows[y + 1]):
            line = lines[row, columns[0] * channels :]
            for index in range(len(band)):
                band[index] += line[index]
        at = 0
        for x in range(SIZE):
            red = green = blue = 0
            for _ in range(columns[x + 1] - columns[x]):
                red += band[np.uint64(at)]  # unsigned, to skip the check for a negative index
                green += band[np.uint64(at + 1)]
                blue += band[np.uint64(at + 2)]
                at += channels
            image[y, x] = _grey_level(red, green, blue, (rows[y + 1] - rows[y]) * (columns[x + 1] - columns[x]))
    return image


def _crop_box(camera: Camera, width: int, height: int) -> tuple[float, float, float]:
    """Its left, top and side, in px."""
    side, crop = min(height, width), camera.crop
    span = side * crop.size
    left, top = (width - span) / 2 + side * crop.center[0], (height - span) / 2 + side * crop.center[1]
    if span < SIZE:
        raise InputError(f"a {width}x{height} frame is too small: its crop must be at least {SIZE} px wide")
    if min(left, top) < 0 or left + span > width or top + span > height:
        raise InputError(f"camera.crop reaches outside the {width}x{height} frame")
    if span > MAX_SPAN:
        raise InputError(f"a {width}x{height} frame is too large: its crop must be at most {MAX_SPAN} px wide")
    return left, top, span


@lru_cache(maxsize=4)
def box_edges(camera: Camera, width: int, height: int) -> tuple[Array, Array]:
    """The rows and the columns between the observation's pixels. A pixel belongs to the box that holds its centre."""
    left, top, span = _crop_box(camera, width, height)
    rows, columns = ((np.linspace(start, start + span, SIZE + 1) + 0.5).astype(np.int64) for start in (top, left))
    return rows, columns


def observe(frame: NDArray[np.uint8], camera: Camera) -> NDArray[np.uint8]:
    """The undistorted crop of a grey, RGB or RGBA frame as a 64x64 grey image, each pixel the mean of its area."""
    frame = np.asarray(frame)
    if frame.dtype != np.uint8 or frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"expected a uint8 frame, HxW or HxWx1, 3 or 4; got {frame.dtype} of shape {frame.shape}")
    height, width = frame.shape[:2]
    left, top, span = _crop_box(camera, width, height)
    frame = np.ascontiguousarray(frame).reshape(height, width, -1)
    frame.flags.writeable = False  # on a view: one array type is one compilation
    if camera.k1 != 0:
        return _sample_means(frame, lens_samples(camera, width, height))
    if frame.shape[2] > 1:  # Pillow would spend most of its time on turning the whole frame grey
        return _box_means(frame, *box_edges(camera, width, height))
    box = (left, top, left + span, top + span)
    return np.array(Image.fromarray(frame[..., 0]).resize((SIZE, SIZE), Image.Resampling.BOX, box))


@lru_cache(maxsize=4)
def _distortion(camera: Camera, width: int, height: int, margin: int) -> tuple[Array, Array]:
    """(4, height, width) each: the flat indices of the ideal pixels around each delivered one, and their weights."""
    focal, ideal = camera.focal * min(width, height), np.array([width, height]) + 2 * margin
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1) + 0.5
    source = unbend((pixels - (width / 2, height / 2)) / focal, camera.k1) * focal + ideal / 2
    is_seen = ((source >= 0) & (source <= ideal)).all(axis=-1)
    fraction, corner = np.modf(np.clip(np.nan_to_num(source) - 0.5, 0, ideal - 1.001))
    steps = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])[:, None, None]
    weights = np.where(steps, fraction, 1 - fraction).prod(axis=-1) * is_seen
    return (corner.astype(np.intp) + steps) @ (1, ideal[0]), weights.astype(np.float32)


def distort(ideal: NDArray[np.uint8], camera: Camera, margin: int = 0) -> NDArray[np.uint8]:
    """What the camera's lens delivers, given the pinhole's frame with `margin` more pixels on every side.

    A barrel sees further out than the pinhole. What the margin does not cover is black, and lies outside any crop.
    """
    height, width = ideal.shape[0] - 2 * margin, ideal.shape[1] - 2 * margin
    if camera.k1 == 0:
        return ideal[margin : margin + height, margin : margin + width]
    indices, weights = _distortion(camera, width, height, margin)
    around = ideal.reshape(ideal.shape[0] * ideal.shape[1], -1).take(indices, axis=0)
    delivered = np.einsum("nyxc,nyx->yxc", around, weights) + 0.5
    return np.asarray(delivered, np.uint8).reshape(height, width, *ideal.shape[2:])
