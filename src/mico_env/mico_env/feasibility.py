"""Refuses a cell in which the task cannot be learned, before any time is spent on it."""

import itertools
from pathlib import Path

import numpy as np

from mico_description.vectors import Array
from mico_env import actions, lift
from mico_env.camera import observation_pinhole, project
from mico_env.cell import Cell
from mico_env.limits import Limits
from mico_env.observation import SIZE
from mico_env.oracle import Oracle
from mico_env.settings import InputError

MIN_OBJECT_PIXELS = 3


def load_cell(path: Path | str | None) -> Cell:
    """The checked cell in a file, or the default one."""
    if path is None:
        return Cell()
    cell = Cell.read(path)
    try:
        check_reach(cell)
        check_view(cell)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return cell


def area_corners(cell: Cell) -> Array:
    """(4, 3): the centre of a cube that lies in each corner of its area."""
    return np.array([(x, y, cell.rest_height) for x, y in itertools.product(cell.object.area.x, cell.object.area.y)])


def check_reach(cell: Cell) -> None:
    """The oracle must get from the start to each corner of the area, with steps left to lift."""
    limits, oracle, corners = Limits.of(cell), Oracle(cell), area_corners(cell)
    start = lift.draw_episode(cell, limits, "static", np.random.default_rng(0)).joints
    joints, reached = np.tile(start, (len(corners), 1)), np.zeros(len(corners), bool)
    for _ in range(lift.MAX_STEPS * 3 // 4):
        best = oracle.scores(joints, np.zeros(len(corners), bool), corners).argmax(axis=1)
        joints += actions.INCREMENTS[best]
        reached |= best == actions.CLOSE
    for x, y, _ in corners[~reached]:
        raise InputError(f"object.area is out of reach: the hand cannot get from the start to grasp at ({x:g}, {y:g})")


def check_view(cell: Cell) -> None:
    """The observation must show a cube whole, and large enough, in each corner of the area."""
    if cell.camera.position[2] <= cell.rest_height:
        raise InputError("object.area is out of view: the camera is not above the table")
    pinhole = observation_pinhole(cell.camera)
    for x, y, z in area_corners(cell):
        column, row, depth = project(pinhole, (x, y, z))
        width = pinhole.focal * min(cell.object.size) / max(depth, 1e-3)
        if depth <= 0 or min(column, row) < width / 2 or max(column, row) > SIZE - width / 2:
            raise InputError(f"object.area is out of view: the camera does not see a cube at ({x:g}, {y:g})")
        if width < MIN_OBJECT_PIXELS:
            raise InputError(
                f"a cube at ({x:g}, {y:g}) is {width:.1f} px wide, under {MIN_OBJECT_PIXELS}: "
                "move the camera closer or lower camera.crop.size"
            )
