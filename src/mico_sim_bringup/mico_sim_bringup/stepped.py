"""Another simulator in Robox's place inside an environment, for `mico train --gazebo-actors`. It starts no node."""

import tempfile
from pathlib import Path

import numpy as np

from mico_description.vectors import Array
from mico_env.motion.limits import ALLOWED, check_step, closed_after
from mico_env.robox.render import Frames
from mico_env.robox.simulator import Robox
from mico_env.specs import JointSteps
from mico_env.task import Task
from mico_env.vision.keypoints import keypoints_of
from mico_env.vision.observation import observe
from mico_nodes.motion import FINGER_REST_ANGLE, grip_time
from mico_nodes.network import stay_on_localhost
from mico_sim_bringup import simulators
from mico_sim_bringup.gazebo.world import write_world
from mico_sim_bringup.simulator import Simulator

SETTLE_TICKS = 3


class SteppedWorld(Robox):
    """One world, whose record follows the simulator."""

    def __init__(self, simulator: Simulator) -> None:
        super().__init__(simulator.cell, 1)
        self._simulator = simulator
        self._world = self.worlds[0]
        self._ideal_camera = self.cell.camera.model_copy(update={"k1": 0.0})

    def _advance(self, joints: Array, ticks: int) -> None:
        targets = self.cell.arm.positions(joints, self._world["closed"])
        for _ in range(ticks):
            self._simulator.tick(targets)
        self._world["joints"], self._world["fingers"] = np.split(self._simulator.positions(), [len(joints)])
        self._world["object_pose"] = self._simulator.object_pose()

    def reset(
        self, index: int, joints: Array, object_pose: Array, rng: np.random.Generator, closed: bool = False
    ) -> None:
        super().reset(index, joints, object_pose, rng, closed)
        self._simulator.teleport(self.cell.arm.positions(joints, closed))
        for _ in range(2):  # in Gazebo, a cube keeps its speed through the first jump
            self.place_object(index, object_pose)

    def place_object(self, index: int, pose: Array) -> None:
        self._simulator.place_object(pose, appearance=0)
        self._advance(self._world["joints"], SETTLE_TICKS)

    def step(self, steps: JointSteps) -> None:
        world = self._world
        was_closed = bool(world["closed"])
        target = world["joints"] + steps.increments[0]
        closed = closed_after(was_closed, steps.grips[0])
        if check_step(self.limits, world["joints"], was_closed, target, closed) != ALLOWED:
            target = world["joints"].copy()
            closed = was_closed
        world["closed"] = closed
        for _ in range(round(2 * grip_time(self.cell.arm) / self._simulator.tick_seconds)):
            fingers = world["fingers"].copy()
            self._advance(target, 1)
            if closed == was_closed or np.abs(world["fingers"] - fingers).max() < FINGER_REST_ANGLE:
                break

    def wait(self, index: int, seconds: float) -> None:
        self._advance(self._world["joints"], round(seconds / self._simulator.tick_seconds))

    def observe(self) -> Frames:
        """The camera is exactly where the cell says."""
        keypoints = keypoints_of(self.cell.arm.record, self._pinhole, self._world["joints"], self._world["object_pose"])
        return Frames(observe(self._simulator.frame(), self._ideal_camera)[None], keypoints[None])


def in_gazebo(task: Task) -> SteppedWorld:
    """A process can hold only one."""
    stay_on_localhost()
    with tempfile.TemporaryDirectory(prefix="mico-") as folder:
        return SteppedWorld(simulators.named("gazebo")(task, str(write_world(Path(folder), task.cell, "plain", None))))
