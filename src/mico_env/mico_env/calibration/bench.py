"""The photo of the empty bench, and whether the cube stands out on it."""

import cv2
import numpy as np

from mico_description.vectors import Array
from mico_env.calibration.frames import background, evenly_exposed, size_of
from mico_env.calibration.recording import Recording
from mico_env.calibration.silhouette import silhouettes
from mico_env.calibration.view import View
from mico_env.cell import Camera, Cell
from mico_env.settings import InputError
from mico_env.vision.observation import observe
from mico_env.vision.pinhole import observation_pinhole, project_all

UNSHADOWED = 0.8  # a quantile over the frames, above those in which the arm's shadow falls on a pixel
MIN_CONTRAST = 30  # grey levels; Robox's faintest cube has about as many
MIN_MARK = 8  # grey levels from the table's own, for something to lie there
GRAIN_FACTOR = 6  # and this many times the table's median grain, for it to count as a cube
CUBE_AREA = (0.25, 2.5)  # in squared cube widths: from its top face alone to all three with blur
ASIDE = 4  # cube widths around its area, within which a cube that was put aside is found too


def photograph(recording: Recording, view: View, camera: Camera) -> Array:
    """An observation of the bench without the arm."""
    frames = evenly_exposed(recording.frames)
    bench = background(frames, silhouettes(view, recording.posed_arm, size_of(frames)), UNSHADOWED)
    zoom = max(
        2 * camera.image.size / (camera.crop.size * min(bench.shape)), 1
    )  # the frames were shrunk; a crop may be small
    # Rounded up from the camera's own proportions, since the crop may touch the frame's edge.
    size = np.ceil(np.multiply(recording.size, round(zoom * min(bench.shape))) / min(recording.size)).astype(int)
    return observe(np.asarray(cv2.resize(bench, size.tolist()), np.uint8), camera)


def _widened(mask: Array, radius: float) -> Array:
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
    return cv2.dilate(mask.astype(np.uint8), kernel).astype(bool)


def _cube_like(marks: Array, zone: Array, width: float, least: float) -> Array:
    """The mask of the strongest mark in the zone, if it has a cube's size; otherwise an empty one."""
    peak = np.unravel_index((marks * zone).argmax(), marks.shape)
    if marks[peak] < least or not zone[peak]:
        return np.zeros_like(zone)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats((marks > marks[peak] / 2).view(np.uint8))
    _, _, across, down, area = statistics[labels[peak]]
    is_cube = CUBE_AREA[0] < area / width**2 < CUBE_AREA[1] and max(across, down) < 2 * width + 1
    return np.asarray((labels == labels[peak]) & is_cube)


def _check_contrast(contrast: float, cube: str, is_lighter: bool) -> None:
    if contrast < MIN_CONTRAST:
        raise InputError(
            f"the cube is too faint: {cube} {contrast:.0f} grey levels {'lighter' if is_lighter else 'darker'} "
            f"than the table, under {MIN_CONTRAST}; change the cube or cover the table, and set object.shade"
        )


def area_mask(cell: Cell) -> Array:
    """The observation's pixels on which the centre of a cube in its area may show."""
    hull = cv2.convexHull(project_all(observation_pinhole(cell.camera), cell.area_corners)[:, :2].astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(cell.camera.image.shape[:2], np.uint8), hull, (1,)).astype(bool)


def without_cube(photo: Array, cell: Cell) -> tuple[Array, float]:
    """The photo with the cube's area cleared, and the grey levels by which a cube stands out there.

    A cube that lay there is measured. Otherwise only `object.shade` tells how one would look.
    """
    pinhole = observation_pinhole(cell.camera)
    corners = project_all(pinhole, cell.area_corners)
    width = pinhole.focal * max(cell.object.size) / corners[:, 2].mean()
    area = area_mask(cell)
    table = cv2.medianBlur(photo, 2 * round(1.5 * width) + 1)
    expected = 255 * cell.object.shade - float(np.median(table[area]))
    contrast = abs(expected)
    _check_contrast(contrast, f"one of object.shade {cell.object.shade:g} would be", expected > 0)

    marks = np.copysign(1, expected) * (photo.astype(float) - table)  # positive in the cube's direction
    zone = _widened(area, width)
    least = max(MIN_MARK, GRAIN_FACTOR * float(np.median(np.abs(marks[zone]))))
    cube = _cube_like(marks, zone, width, least)
    if not cube.any():  # of a cube that matches the table, only the shaded side shows
        cube = _cube_like(-marks, zone, width, least)
    if cube.any():
        contrast = max(marks[_widened(cube, width)].max(), 0)
        _check_contrast(contrast, "the one in the frames is", expected > 0)

    aside = _cube_like(marks, _widened(area, ASIDE * width) & ~zone, width, MIN_CONTRAST)
    cubes = _widened(cube | aside, width / 2)
    remains = (zone | _widened(cubes, width)) & (np.abs(marks) > least)  # shadows, and a cube that was moved about
    return np.where(cubes | _widened(remains, 1), table, photo), contrast
