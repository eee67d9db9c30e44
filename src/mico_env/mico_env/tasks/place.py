"""Put the cube in a marked area, and let go."""

import math

import numpy as np

from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.motion.steering import Steering
from mico_env.robox.props import Furniture, Prop
from mico_env.settings import InputError
from mico_env.shapes import CYLINDER
from mico_env.task import TRIES, Start, Task, upright

# A white ring around a black disc shows on any table.
MARK = Prop(CYLINDER, (0.12, 0.12, 0.001), 0.9, "drawn"), Prop(CYLINDER, (0.085, 0.085, 0.002), 0.02, "drawn")
SPAN = (0.14, 0.08)  # m either side of the middle of the cube's area
NEAREST_START = 0.12  # m from the cube
RESTING = 0.005  # m from the height at which the cube rests there


class Place(Task):
    """Its points are the cube, and the middle of the mark."""

    point_count = 2
    oracle_kind = "continuous"
    within = 0.028  # m between the centres: the whole of a 45 mm cube is then inside the ring

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.furniture = Furniture(MARK)
        self._steering = Steering(cell)
        self._goal_height = cell.table.height  # of the second point, as it is placed
        self._rise = (0, 0, cell.object.size[2] / 2)  # from there to the cube's centre, at the end

    def draw(self, rng: np.random.Generator) -> Start:
        joints, cube, _ = super().draw(rng)
        places = self.cell.area_center + rng.uniform(-1, 1, (TRIES, 3)) * (*SPAN, 0)
        fits = (np.linalg.norm(places - cube[:3], axis=1) >= NEAREST_START) & self.shows(places)
        if not fits.any():
            raise InputError("the camera sees no room for a goal beside object.area")
        goal = upright((*places[fits.argmax(), :2], self._goal_height), rng.uniform(0, math.tau))
        return Start(joints, cube, np.tile(goal, (len(self.furniture.props), 1)))

    def measure(self, joints: Array, closed: Array, points: Array) -> tuple[Array, Array]:
        way = points[:, 1] + self._rise - points[:, 0]
        to_cube = np.linalg.norm(points[:, 0] - self.arm.grasp_points(joints), axis=1)
        is_there = (np.hypot(*way.T[:2]) < self.within) & (np.abs(way[:, 2]) < RESTING)
        return -to_cube - np.linalg.norm(way, axis=1), is_there & ~closed

    def oracle(self, joints: Array, closed: Array, points: Array) -> Array:
        return self._steering.pick_and_place(joints, closed, points[:, 0], points[:, 1] + self._rise)
