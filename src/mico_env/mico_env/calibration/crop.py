"""Chooses the square of the frame that the policy sees."""

import math

import numpy as np

from mico_description.vectors import Array
from mico_env.calibration.view import Size
from mico_env.cell import Cell, Crop
from mico_env.feasibility import MIN_OBJECT_PIXELS
from mico_env.settings import InputError
from mico_env.vision.observation import observe
from mico_env.vision.pinhole import NEAREST_DEPTH, Pinhole, camera_pose, project_all

MIN_CROP = 0.1
CUBE_ROOM = 0.8  # cube widths from its centre to the crop's edge
CUBE_PIXELS = 1.15 * MIN_OBJECT_PIXELS  # a small cube tightens the crop until it is this wide
DECIMALS = 3  # of the numbers in the cell


def _aim(cell: Cell) -> Array:
    """Where the default camera looks, relative to the cube's area: above it, and towards the arm's base."""
    default = Cell()
    _, inwards, up = np.subtract(default.camera.look_at, default.area_center)
    x, y, z = cell.area_center
    share = 1 - inwards / max(math.hypot(x, y), inwards)
    return np.array([x * share, y * share, z + up])


def choose_crop(cell: Cell, size: Size) -> Crop:
    """Frame as much of the bench as the default cell does, as far as a frame of `size` and the cube allow."""
    camera = cell.camera
    default = Cell().camera
    projected = project_all(
        Pinhole(camera_pose(camera), camera.focal, 0.0, 0.0), np.vstack([_aim(cell), cell.area_corners])
    )
    aim = projected[0, :2]
    corners = projected[1:, :2]
    scales = camera.focal / np.maximum(projected[:, 2], NEAREST_DEPTH)
    cubes = max(cell.object.size) * scales[1:, None]
    low = (corners - CUBE_ROOM * cubes).min(axis=0)
    high = (corners + CUBE_ROOM * cubes).max(axis=0)
    usual = scales[0] * math.dist(default.position, default.look_at) / default.focal
    smallest = max(camera.image.size / min(size), MIN_CROP)
    side = max(min(usual, cubes.min() * camera.image.size / CUBE_PIXELS), (high - low).max())
    blank = np.zeros(size[::-1], np.uint8)
    for usable in np.arange(1, 0.3, -0.02):  # a distorted frame ends sooner than the pinhole's
        room = usable * np.divide(size, min(size))
        side = math.ceil(max(min(side, room.min()), smallest) * 10**DECIMALS) / 10**DECIMALS
        center = np.clip(aim, high - side / 2, low + side / 2)
        slack = np.maximum((room - side) / 2 - 10**-DECIMALS, 0)
        crop = Crop(center=np.clip(center, -slack, slack).round(DECIMALS), size=side)
        try:
            observe(blank, camera.model_copy(update={"crop": crop}))
        except InputError:
            continue
        return crop
    raise InputError(f"no crop of {camera.image.size} px fits in a {size[0]}x{size[1]} frame with k1 = {camera.k1:g}")
