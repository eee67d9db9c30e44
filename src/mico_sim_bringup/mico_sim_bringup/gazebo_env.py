"""The lift task's environment with Gazebo in Robox's place, for `mico train --gazebo-actors`. It starts no node."""

import tempfile
from pathlib import Path

import numpy as np

from mico_description.vectors import Array
from mico_env.actions import finger_angle
from mico_env.cell import Cell
from mico_env.keypoints import keypoints_of
from mico_env.lift_env import LiftVectorEnv
from mico_env.limits import ALLOWED, check_step, closed_after
from mico_env.observation import observe
from mico_env.robox.simulator import Robox
from mico_env.task_env import Observation
from mico_nodes.motion import FINGER_REST_ANGLE, GRIP_TIME
from mico_nodes.network import stay_on_localhost
from mico_sim_bringup.gazebo_backend import GazeboSimulator
from mico_sim_bringup.world import write_world

SETTLE_TICKS = 3


class _Gazebo(GazeboSimulator):
    def teleport(self, positions: Array) -> None:
        self._joints = []  # finding them again puts each at its target
        self.tick(positions)


class _World(Robox):
    """One world, whose record follows Gazebo."""

    def __init__(self, cell: Cell, gazebo: _Gazebo) -> None:
        super().__init__(cell, 1)
        self._gazebo, self._world = gazebo, self.worlds[0]

    def _targets(self, joints: Array) -> Array:
        return np.append(joints, [finger_angle(self._world["closed"])] * 2)

    def _advance(self, joints: Array, ticks: int) -> None:
        targets = self._targets(joints)
        for _ in range(ticks):
            self._gazebo.tick(targets)
        self._world["joints"], self._world["fingers"] = np.split(self._gazebo.positions(), [6])
        self._world["object_pose"] = self._gazebo.object_pose()

    def reset(self, index: int, joints: Array, object_pose: Array, rng: np.random.Generator) -> None:
        super().reset(index, joints, object_pose, rng)
        self._gazebo.teleport(self._targets(joints))
        for _ in range(2):  # a cube keeps its speed through the first jump
            self.place_object(index, object_pose)

    def place_object(self, index: int, pose: Array) -> None:
        self._gazebo.place_object(pose, appearance=0)
        self._advance(self._world["joints"], SETTLE_TICKS)

    def step(self, increments: Array, grips: Array) -> None:
        world = self._world
        was_closed, target = bool(world["closed"]), world["joints"] + increments[0]
        closed = closed_after(was_closed, grips[0])
        if check_step(self.limits, world["joints"], was_closed, target, closed) != ALLOWED:
            target, closed = world["joints"].copy(), was_closed
        world["closed"] = closed
        for _ in range(round(2 * GRIP_TIME / self._gazebo.tick_seconds)):
            fingers = world["fingers"].copy()
            self._advance(target, 1)
            if closed == was_closed or np.abs(world["fingers"] - fingers).max() < FINGER_REST_ANGLE:
                break

    def wait(self, index: int, seconds: float) -> None:
        self._advance(self._world["joints"], round(seconds / self._gazebo.tick_seconds))


class GazeboVectorEnv(LiftVectorEnv):
    """It has one world, and a process can hold only one of it."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(1, cell)
        stay_on_localhost()
        with tempfile.TemporaryDirectory(prefix="mico-") as folder:
            self._gazebo = _Gazebo(cell, str(write_world(Path(folder), cell, "plain", None)))
        self.robox = _World(cell, self._gazebo)
        self._ideal_camera = cell.camera.model_copy(update={"k1": 0.0})

    def observe(self) -> Observation:
        observation, world = super().observe(), self.robox.worlds[0]
        self.keypoints[0] = keypoints_of(self._pinhole, world["joints"], world["object_pose"])  # no camera error here
        return {**observation, "image": observe(self._gazebo.frame(), self._ideal_camera)[None, ..., None]}
