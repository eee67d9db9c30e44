"""The part of a Robox image that stays still through an episode: table, walls and clutter, or the bench's photo."""

import base64
import math
from typing import Any

import numpy as np

from mico_description.compiled import compiled
from mico_description.vectors import Array, add, column, dot, scale
from mico_env.cell import Cell
from mico_env.robox.raster import f32, paint
from mico_env.vision.pinhole import Pinhole, project

TEXTURE_SIZE = 256
PHOTO_SHARE = 0.35  # of the episodes in a cell with a photo; the rest keep the policy from relying on it
PHOTO_BORDER = 5  # px by which the photo's edge is drawn out, to cover an episode's camera error
WALL_DISTANCE = 2.0  # m, taken for whatever the photo shows beyond the table


def make_texture() -> Array:
    """Smooth noise that tiles, with unit variance."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(TEXTURE_SIZE)] * 2))
    white = np.fft.fft2(np.random.default_rng(0).standard_normal(frequency.shape))
    texture = np.fft.ifft2(white * np.exp(-8 * frequency) / (frequency + 0.02)).real
    return np.asarray((texture - texture.mean()) / texture.std(), np.float32)


def read_photo(cell: Cell) -> Array:
    """The cell's photo in shades from 0 to 1. It has no rows if there is none."""
    pixels = np.frombuffer(base64.b64decode(cell.bench_photo), np.uint8)
    return pixels.reshape(-1, cell.camera.image.size).astype(np.float32) / 255


@compiled
def _texel(texture: Array, u: Any, v: Any) -> Any:
    return texture[np.uint8(np.int32(u)), np.uint8(np.int32(v))]


@compiled
def _paint_walls(canvas: Array, pinhole: Pinhole, look: Any, texture: Array, blur: float) -> None:
    height, width = canvas.shape
    grain = f32(max(look.wall_grain, 0.0))
    texels = f32(90 / height)
    u = f32(look.seed % 251)
    v = f32(look.seed % 241)
    for y in range(height):
        rise = pinhole.pose[2, 2] + pinhole.pose[2, 1] * (y - pinhole.center_y) / pinhole.focal
        shade = f32(look.wall[0] if rise > look.wall_horizon else look.wall[1])
        for x in range(width):
            canvas[y, x] = shade + shade * grain * _texel(texture, v + f32(y) * texels, u + f32(x) * texels)
    for patch in look.clutter:
        if patch[2] < 0.6:
            sine = math.sin(math.pi * patch[4])
            cosine = math.cos(math.pi * patch[4])
            long = 0.4 * patch[2] * height
            short = 0.12 * patch[3] * height
            center = (patch[0] * width, patch[1] * height)
            a = (long * cosine, long * sine)
            b = (-short * sine, short * cosine)
            paint(canvas, center, a, b, (0.0, 0.0), False, patch[5], 0.0, blur)


@compiled
def paint_backdrop(
    canvas: Array, pinhole: Pinhole, look: Any, texture: Array, table: Array, shade: float, blur: float
) -> None:
    """`table` is the middle of the cube's area, on the surface, then the area's radius."""
    _paint_walls(canvas, pinhole, look, texture, blur)
    height, width = canvas.shape
    pose = pinhole.pose
    sine = math.sin(look.table_yaw)
    cosine = math.cos(look.table_yaw)
    along = (cosine, sine, 0.0)
    across = (-sine, cosine, 0.0)
    eye = (pose[0, 3] - table[0], pose[1, 3] - table[1], pose[2, 3] - table[2])
    eye_u = f32(dot(eye, along))
    eye_v = f32(dot(eye, across))
    eye_z = f32(eye[2])
    right = column(pose, 0)
    down = column(pose, 1)
    forward = column(pose, 2)
    right_u = f32(dot(right, along))
    right_v = f32(dot(right, across))
    right_z = f32(right[2])
    low_u = f32(-look.table_edges[0] - table[3])
    high_u = f32(look.table_edges[1] + table[3])
    low_v = f32(-look.table_edges[2] - table[3])
    high_v = f32(look.table_edges[3] + table[3])
    texels_u = f32(math.exp(look.table_grain_scale[0]))
    texels_v = f32(math.exp(look.table_grain_scale[1]))
    grain = f32(max(look.table_grain, 0.0) * min(shade, look.table_contrast))
    base = f32(shade)
    phase = f32(4096 + look.seed % 239)
    sharpness = f32(0.5 * pinhole.focal / blur)
    for y in range(height):
        drop = (y + 0.5 - pinhole.center_y) / pinhole.focal
        ray = (forward[0] + drop * down[0], forward[1] + drop * down[1], forward[2] + drop * down[2])
        ray_u = f32(dot(ray, along))
        ray_v = f32(dot(ray, across))
        ray_z = f32(ray[2])
        for x in range(width):
            side = (f32(x) + f32(0.5 - pinhole.center_x)) * f32(1 / pinhole.focal)
            depth = eye_z / max(-ray_z - side * right_z, f32(1e-3))
            u = eye_u + depth * (ray_u + side * right_u)
            v = eye_v + depth * (ray_v + side * right_v)
            cover = min(max(min(u - low_u, high_u - u, v - low_v, high_v - v) * sharpness, f32(0)), f32(1))
            surface = base + grain * _texel(texture, phase + u * texels_u, phase + v * texels_v)
            canvas[y, x] += cover * (surface - canvas[y, x])


@compiled
def shows_photo(look: Any) -> bool:
    """Decided by the fraction of the look's seed, so that a photo changes no random draw."""
    return bool(look.seed % 1 < PHOTO_SHARE)


@compiled
def paint_photo(canvas: Array, pinhole: Pinhole, photo: Array, taken_by: Pinhole, table_height: float) -> None:
    """Paint the photo over the part of the canvas that it covers, as if it lay on the table."""
    pose = pinhole.pose
    for y in range(canvas.shape[0]):
        row_ray = add(column(pose, 2), scale(column(pose, 1), (y + 0.5 - pinhole.center_y) / pinhole.focal))
        for x in range(canvas.shape[1]):
            ray = add(row_ray, scale(column(pose, 0), (x + 0.5 - pinhole.center_x) / pinhole.focal))
            depth = min((pose[2, 3] - table_height) / max(-ray[2], 1e-3), WALL_DISTANCE)
            u, v, _ = project(taken_by, add(column(pose, 3), scale(ray, depth)))
            if min(u, v) > -PHOTO_BORDER and max(u, v) < len(photo) + PHOTO_BORDER:
                u = min(max(u - 0.5, 0.0), len(photo) - 1.001)
                v = min(max(v - 0.5, 0.0), len(photo) - 1.001)
                left = int(u)
                top = int(v)
                upper = photo[top, left] + (u - left) * (photo[top, left + 1] - photo[top, left])
                lower = photo[top + 1, left] + (u - left) * (photo[top + 1, left + 1] - photo[top + 1, left])
                canvas[y, x] = upper + (v - top) * (lower - upper)
