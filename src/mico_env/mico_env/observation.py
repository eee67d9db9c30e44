"""From a camera's frame to the image that the policy sees. The lens ends here: Robox and the policy are pinhole.

A ray (x, y) is a direction (x, y, 1) along the camera's axes: right, down and forward.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mico_description.vectors import Array
from mico_env.cell import OBSERVATION_SIZE, Camera
from mico_env.settings import InputError

SIZE = OBSERVATION_SIZE
MIN_SAMPLES = 4  # along each side of an undistorted pixel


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
def _undistortion(camera: Camera, width: int, height: int) -> Array | None:
    """(SIZE, SIZE, n): the flat indices of the pixels that make each of the observation's. None if any is missing."""
    corners = _crop_pixels(camera, width, height, np.arange(2))  # the lens moves these furthest
    if not ((corners >= 0) & (corners <= (width, height))).all():
        return None
    samples = max(math.ceil(min(width, height) * camera.crop.size / SIZE), MIN_SAMPLES)
    pixels = _crop_pixels(camera, width, height, (np.arange(SIZE * samples) + 0.5) / (SIZE * samples))
    indices = pixels.astype(np.intp) @ (1, width)
    return np.asarray(indices.reshape(SIZE, samples, SIZE, samples).swapaxes(1, 2).reshape(SIZE, SIZE, -1))


def observe(frame: NDArray[np.uint8], camera: Camera) -> NDArray[np.uint8]:
    """The undistorted crop of a grey, RGB or RGBA frame as a 64x64 grey image, each pixel the mean of its area."""
    frame, crop = np.asarray(frame), camera.crop
    if frame.dtype != np.uint8 or frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"expected a uint8 frame, HxW or HxWx1, 3 or 4; got {frame.dtype} of shape {frame.shape}")
    height, width = frame.shape[:2]
    side = min(height, width)
    span = side * crop.size
    left, top = (width - span) / 2 + side * crop.center[0], (height - span) / 2 + side * crop.center[1]
    if span < SIZE:
        raise InputError(f"a {width}x{height} frame is too small: its crop must be at least {SIZE} px wide")
    if min(left, top) < 0 or left + span > width or top + span > height:
        raise InputError(f"camera.crop reaches outside the {width}x{height} frame")
    grey = Image.fromarray(frame[..., 0] if frame.shape[2:] == (1,) else frame).convert("L")
    if camera.k1 == 0:
        return np.array(grey.resize((SIZE, SIZE), Image.Resampling.BOX, (left, top, left + span, top + span)))
    indices = _undistortion(camera, width, height)
    if indices is None:
        raise InputError(f"camera.crop reaches outside what a lens with k1 = {camera.k1:g} puts in the frame")
    return np.asarray(np.asarray(grey).take(indices).mean(axis=-1, dtype=np.float32) + 0.5, np.uint8)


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
