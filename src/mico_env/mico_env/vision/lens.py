"""Radial distortion. A ray (x, y) is the direction (x, y, 1) along the camera's axes: right, down and forward."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mico_description.vectors import Array
from mico_env.cell import Camera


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


@lru_cache(maxsize=4)
def _distortion(camera: Camera, width: int, height: int, margin: int) -> tuple[Array, Array]:
    """(4, height, width) each: the flat indices of the ideal pixels around each delivered one, and their weights."""
    focal = camera.focal * min(width, height)
    ideal = np.array([width, height]) + 2 * margin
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
    height = ideal.shape[0] - 2 * margin
    width = ideal.shape[1] - 2 * margin
    if camera.k1 == 0:
        return ideal[margin : margin + height, margin : margin + width]
    indices, weights = _distortion(camera, width, height, margin)
    around = ideal.reshape(ideal.shape[0] * ideal.shape[1], -1).take(indices, axis=0)
    delivered = np.einsum("nyxc,nyx->yxc", around, weights) + 0.5
    return np.asarray(delivered, np.uint8).reshape(height, width, *ideal.shape[2:])
