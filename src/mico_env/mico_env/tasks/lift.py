"""Lift the cube. `lift_env.py` adds the suites and the thesis's rewards."""

from mico_description.vectors import Array
from mico_env import lift
from mico_env.cell import Cell
from mico_env.oracle import Oracle
from mico_env.task import Task


class Lift(Task):
    default_actions = oracle_kind = "discrete"

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._oracle = Oracle(cell)

    def measure(self, joints: Array, closed: Array, points: Array) -> tuple[Array, Array]:
        return lift.measure(self.cell, joints, points[:, 0])

    def oracle(self, joints: Array, closed: Array, points: Array) -> Array:
        return self._oracle.scores(joints, closed, points[:, 0])
