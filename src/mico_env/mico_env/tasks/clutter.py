"""Lift any one of five mixed objects, after Levine et al. (2016)."""

import math

import numpy as np

from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.robox.props import Furniture, Prop
from mico_env.settings import InputError
from mico_env.shapes import BOX, CYLINDER, SPHERE
from mico_env.task import TRIES, Start, Task, upright
from mico_env.tasks.lift import measure_lift

OTHERS = (  # beside the cell's object
    Prop(BOX, (0.035, 0.06, 0.04), 0.85, "loose"),
    Prop(CYLINDER, (0.04, 0.04, 0.06), 1.0, "loose"),
    Prop(CYLINDER, (0.055, 0.055, 0.04), 0.9, "loose"),
    Prop(SPHERE, (0.05, 0.05, 0.05), 0.95, "loose"),
)
MARGIN = 0.04  # m around the cube's area


class Clutter(Task):
    step_limits = {"discrete": 400, "continuous": 120}
    point_count = 1 + len(OTHERS)
    furniture = Furniture(OTHERS)

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.area = np.transpose([cell.object.area.x, cell.object.area.y]) + [[-MARGIN], [MARGIN]]  # two corners
        sizes = np.array([cell.object.size, *(prop.size for prop in OTHERS)])
        is_round = [cell.object.shape in ("cylinder", "sphere"), *(prop.shape != BOX for prop in OTHERS)]
        self._radii = np.where(is_round, sizes[:, 0], np.hypot(*sizes.T[:2])) / 2
        self._rest_heights = cell.table.height + sizes[:, 2] / 2

    def draw(self, rng: np.random.Generator) -> Start:
        centres = np.empty((TRIES, self.point_count, 3))
        centres[..., :2] = rng.uniform(self.area[0], self.area[1], (TRIES, self.point_count, 2))
        centres[..., 2] = self._rest_heights
        gaps = (
            np.linalg.norm(centres[:, :, None, :2] - centres[:, None, :, :2], axis=3)
            - self._radii
            - self._radii[:, None]
        )
        fits = (gaps + np.eye(self.point_count) > 0).all(axis=(1, 2)) & self.shows(centres).all(axis=1)
        if not fits.any():
            raise InputError("clutter: five objects do not fit in the camera's view of object.area; widen it")
        poses = np.array([upright(centre, rng.uniform(0, math.tau)) for centre in centres[fits.argmax()]])
        return Start(super().draw(rng).joints, poses[0], poses[1:])

    def measure(self, joints: Array, closed: Array, points: Array) -> tuple[Array, Array]:
        distances = np.linalg.norm(self.arm.grasp_points(joints)[:, None] - points, axis=2)
        potentials, lifted = measure_lift(distances, points[..., 2] - self._rest_heights)
        return potentials.max(axis=1), np.asarray(lifted.any(axis=1))
