"""From a camera's frame to the image that the policy sees. The lens ends here: Robox and the policy are pinhole."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mico_description.compiled import compiled
from mico_description.vectors import Array
from mico_env.cell import Camera
from mico_env.settings import InputError
from mico_env.vision.lens import bend

MIN_SAMPLES = 4  # along each side of an undistorted pixel
LUMA = (0.299, 0.587, 0.114)  # ITU-R 601, as in Pillow and OpenCV
MAX_SHRINKING = 256  # rows of a frame to one of the image: they are summed in 16 bits


class _Square(NamedTuple):
    """In px of the frame."""

    left: float
    top: float
    side: float


def _crop_pixels(camera: Camera, width: int, height: int, shares: Array) -> Array:
    """(n, n, 2): the frame's pixel (x, y) at each of n shares of the way down and across the crop."""
    steps = camera.crop.size * (shares - 0.5)
    rays = (np.stack(np.meshgrid(steps, steps), axis=-1) + camera.crop.center) / camera.focal
    return np.asarray(bend(rays, camera.k1) * camera.focal * min(width, height) + (width / 2, height / 2))


@lru_cache(maxsize=4)
def lens_samples(camera: Camera, width: int, height: int) -> Array:
    """(size, size, n): the flat indices of the pixels that make each of the observation's."""
    size = camera.image.size
    span = _crop_box(camera, width, height).side
    corners = _crop_pixels(camera, width, height, np.arange(2))  # the lens moves these furthest
    if not ((corners >= 0) & (corners <= (width, height))).all():
        raise InputError(f"camera.crop reaches outside what a lens with k1 = {camera.k1:g} puts in the frame")
    samples = max(math.ceil(span / size), MIN_SAMPLES)
    pixels = _crop_pixels(camera, width, height, (np.arange(size * samples) + 0.5) / (size * samples))
    indices = pixels.astype(np.intp) @ (1, width)
    return np.asarray(indices.reshape(size, samples, size, samples).swapaxes(1, 2).reshape(size, size, -1), np.uint32)


@compiled
def _grey_level(red: float, green: float, blue: float, count: int) -> int:
    """Of the mean of `count` pixels, given their sums."""
    return int((LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue) / count + 0.5)


@compiled
def _sample_means(frame: Array, indices: Array) -> Array:
    values = frame.reshape(-1)
    channels = np.uint64(frame.shape[2])
    gap = np.uint64(channels > 1)  # between a pixel's colours
    image = np.empty(indices.shape[:2], np.uint8)
    for y in range(len(image)):
        for x in range(len(image)):
            red = green = blue = 0
            for index in indices[y, x]:
                at = index * channels
                red = red + values[at]
                green = green + values[at + gap]
                blue = blue + values[at + gap + gap]
            image[y, x] = _grey_level(red, green, blue, indices.shape[2])
    return image


@compiled
def _box_means(frame: Array, rows: Array, columns: Array) -> Array:
    """Between those edges of a colour frame. Adding up rows first takes one vectorised pass over the bytes."""
    lines = frame.reshape(len(frame), -1)
    channels = frame.shape[2]
    image = np.empty((len(rows) - 1, len(columns) - 1), np.uint8)
    band = np.empty((columns[-1] - columns[0]) * channels, np.uint16)
    for y in range(len(rows) - 1):
        band.fill(0)
        for row in range(rows[y], rows[y + 1]):
            line = lines[row, columns[0] * channels :]
            for index in range(len(band)):
                band[index] += line[index]
        at = 0
        for x in range(len(columns) - 1):
            red = green = blue = 0
            for _ in range(columns[x + 1] - columns[x]):
                red += band[np.uint64(at)]  # unsigned, to skip the check for a negative index
                green += band[np.uint64(at + 1)]
                blue += band[np.uint64(at + 2)]
                at += channels
            image[y, x] = _grey_level(red, green, blue, (rows[y + 1] - rows[y]) * (columns[x + 1] - columns[x]))
    return image


def _crop_box(camera: Camera, width: int, height: int) -> _Square:
    size = camera.image.size
    side = min(height, width)
    crop = camera.crop
    span = side * crop.size
    left = (width - span) / 2 + side * crop.center[0]
    top = (height - span) / 2 + side * crop.center[1]
    if span < size:
        raise InputError(f"a {width}x{height} frame is too small: its crop must be at least {size} px wide")
    if min(left, top) < 0 or left + span > width or top + span > height:
        raise InputError(f"camera.crop reaches outside the {width}x{height} frame")
    if span > (most := MAX_SHRINKING * size):
        raise InputError(f"a {width}x{height} frame is too large: its crop must be at most {most} px wide")
    return _Square(left, top, span)


@lru_cache(maxsize=4)
def box_edges(camera: Camera, width: int, height: int) -> tuple[Array, Array]:
    """The rows and the columns between the observation's pixels. A pixel belongs to the box that holds its centre."""
    left, top, span = _crop_box(camera, width, height)
    count = camera.image.size + 1
    rows, columns = ((np.linspace(start, start + span, count) + 0.5).astype(np.int64) for start in (top, left))
    return rows, columns


def observe(frame: NDArray[np.uint8], camera: Camera) -> NDArray[np.uint8]:
    """The undistorted crop of a grey, RGB or RGBA frame as a small grey image, each pixel the mean of its area."""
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
    return np.array(Image.fromarray(frame[..., 0]).resize(camera.image.shape[:2], Image.Resampling.BOX, box))
