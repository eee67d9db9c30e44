"""Refuses a cell in which the task cannot be learned, before any time is spent on it."""

from pathlib import Path

import numpy as np

from mico_env.cell import Cell
from mico_env.motion.oracle import Oracle
from mico_env.settings import InputError
from mico_env.specs import CLOSE_GRIP
from mico_env.task import Task
from mico_env.vision.pinhole import NEAREST_DEPTH, observation_pinhole, project

REACH_STEPS = 300  # of an episode's 400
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


def check_reach(cell: Cell) -> None:
    """The oracle must get from the start to each corner of the area, with steps left to lift."""
    oracle = Oracle(cell)
    corners = cell.area_corners
    start = Task(cell).draw_around_middle(np.random.default_rng(0), variety=0.0)
    joints = np.tile(start.joints, (len(corners), 1))
    reached = np.zeros(len(corners), bool)
    for _ in range(REACH_STEPS):
        best = oracle.scores(joints, np.zeros(len(corners), bool), corners).argmax(axis=1)
        joints += oracle.steps.increments[best]
        reached |= oracle.steps.grips[best] == CLOSE_GRIP
    for x, y, _ in corners[~reached]:
        raise InputError(f"object.area is out of reach: the hand cannot get from the start to grasp at ({x:g}, {y:g})")


def check_view(cell: Cell) -> None:
    """The observation must show a cube whole, and large enough, in each corner of the area."""
    if cell.camera.position[2] <= cell.rest_height:
        raise InputError("object.area is out of view: the camera is not above the table")
    pinhole = observation_pinhole(cell.camera)
    for x, y, z in cell.area_corners:
        column, row, depth = project(pinhole, (x, y, z))
        width = pinhole.focal * min(cell.object.size) / max(depth, NEAREST_DEPTH)
        if depth <= 0 or min(column, row) < width / 2 or max(column, row) > cell.camera.image.size - width / 2:
            raise InputError(f"object.area is out of view: the camera does not see a cube at ({x:g}, {y:g})")
        if width < MIN_OBJECT_PIXELS:
            raise InputError(
                f"a cube at ({x:g}, {y:g}) is {width:.1f} px wide, under {MIN_OBJECT_PIXELS}: "
                "move the camera closer or lower camera.crop.size"
            )
