"""Turns a goal into stages that the motion limits allow, or refuses it."""

import math
from typing import NamedTuple

import numpy as np

from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.motion.grip import Grip, Load, cube_in_hand, judge_grip
from mico_env.motion.limits import CAUSES, Limits, closed_after
from mico_env.motion.paths import Path, check_move, plan
from mico_env.motion.steps import STEP
from mico_env.specs import CLOSE_GRIP, MAX_ANGLE, OPEN_GRIP

OPEN_WITHIN = 0.1  # rad


class RefusedError(Exception):
    """The message is the reason that the goal's result gives."""


class Stage(NamedTuple):
    """The arm moves, or the fingers do: Kinova's driver cannot do both at once."""

    waypoints: list[Array]  # the start included
    closed: bool | None = None  # where the fingers go, if they move


class Planner:
    """`positions` are those of the joints and the fingers, as measured."""

    def __init__(self, cell: Cell, max_step: float) -> None:
        self._cell = cell
        self._arm = cell.arm
        self._count = cell.arm.joint_count
        self._limits = Limits.of(cell)
        self._max_step = max_step
        start = cell.start_joints
        holding = np.append(start, [cell.gripper.holding] * len(cell.arm.finger_names))
        self.restart(holding)
        plan(self._limits, start, True, 0 * start, False, self._load(holding))  # compile now, not in mid-motion
        closed_after(False, 0)

    def restart(self, positions: Array) -> None:
        """Forget what was commanded. Fingers that are found closed stay so: they may be holding something."""
        self.target = positions[: self._count]
        self.closed = judge_grip(self._cell, positions[self._count :]) != Grip.OPEN
        self._grip_is_done = False
        self._cube = cube_in_hand(self._cell, self.target)

    def measured(self, positions: Array) -> Array:
        return self._arm.nearest_turn(positions[: self._count], self.target)

    def begin(self, stage: Stage) -> None:
        self.target = stage.waypoints[-1]
        if stage.closed is not None:
            if stage.closed and not self.closed:
                self._cube = cube_in_hand(self._cell, self.target)
            self.closed = stage.closed
            self._grip_is_done = True

    def step(self, positions: Array, increments: Array, grip: int) -> list[Stage]:
        if len(increments) != self._count or not np.abs(increments).max() <= self._max_step or grip > CLOSE_GRIP:
            most = math.degrees(self._max_step)
            raise RefusedError(f"a step needs {self._count} increments of at most {most:g}°, and gripper 0 to 2")
        # Targets add up, so that error does not drift; but not from a pose that the arm has since left.
        displaced = np.abs(self.measured(positions) - self.target).max() > STEP / 2
        start = self.measured(positions) if displaced else self.target
        closed = bool(closed_after(self.closed, grip))
        cause = check_move(self._limits, start, self.closed, start + increments, closed, self._load(positions))
        return self._stages(Path([start, start + increments], cause), positions, grip)

    def move(self, positions: Array, joints: Array, grip: int, regrip: bool) -> list[Stage]:
        if len(joints) != self._count or not np.abs(joints).max() < MAX_ANGLE or grip > CLOSE_GRIP:
            raise RefusedError(f"a move needs {self._count} angles in radians and gripper 0 to 2")
        start = self.measured(positions)
        closed = bool(closed_after(self.closed, grip))
        path = plan(
            self._limits, start, self.closed, self._arm.nearest_turn(joints, start), closed, self._load(positions)
        )
        return self._stages(path, positions, grip, regrip)

    def _load(self, positions: Array) -> Load:
        is_holding = self.closed and judge_grip(self._cell, positions[self._count :]).may_hold
        return Load(self._arm, positions[self._count :], self._cube if is_holding else None, self._cell.object.size)

    def _stages(self, path: Path, positions: Array, grip: int, regrip: bool = False) -> list[Stage]:
        waypoints, cause = path
        if cause:
            raise RefusedError(f"blocked by {CAUSES[cause]}")
        if grip == OPEN_GRIP:
            moves_fingers = self.closed or np.abs(positions[self._count :] - self._arm.finger_open).max() > OPEN_WITHIN
        else:
            moves_fingers = grip == CLOSE_GRIP and (regrip or not (self.closed and self._grip_is_done))
        if not moves_fingers:
            return [Stage(waypoints)]
        fingers = Stage([waypoints[-1]] * 2, grip == CLOSE_GRIP)
        return [Stage(waypoints), fingers] if np.ptp(waypoints, axis=0).max() > STEP / 10 else [fingers]
