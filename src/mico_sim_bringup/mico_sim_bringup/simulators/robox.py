"""One Robox world."""

import numpy as np

from mico_description.vectors import Array
from mico_env.robox.dynamics import TICK
from mico_env.robox.props import Furniture
from mico_env.robox.render import Renderer
from mico_env.robox.simulator import Robox
from mico_env.task import Task, upright
from mico_env.vision.pinhole import frame_pinhole
from mico_sim_bringup import simulator
from mico_sim_bringup.frames import frame_size


class Simulator(simulator.Simulator):
    tick_seconds = TICK

    def __init__(self, task: Task, world_file: str) -> None:
        super().__init__(task, world_file)
        cell = self.cell
        self.robox = Robox(cell, 1, furniture=Furniture(task.furniture.props))
        self.robox.reset(0, cell.start_joints, upright(cell.area_center), np.random.default_rng(0))
        size = frame_size(cell.camera)
        self._renderer = Renderer(cell, frame_pinhole(cell.camera, *size), 1, *size)
        self._world = self.robox.worlds[0]
        self._rng = np.random.default_rng(0)

    def tick(self, targets: Array) -> None:
        count = self.cell.arm.joint_count
        self.robox.tick(0, targets[:count], targets[count])

    def positions(self) -> Array:
        return np.concatenate((self._world["joints"], self._world["fingers"]))

    def object_pose(self) -> Array:
        return np.array(self._world["object_pose"])

    def frame(self) -> Array:
        if self.is_training:  # a few dozen episodes' looks cannot teach the eye
            self.robox.appearance.redraw(self.robox.looks, np.array([True]), self._rng)
        return np.asarray(self._renderer.render(self.robox.worlds, self.robox.looks).images[0])

    def place_object(self, pose: Array, appearance: int) -> None:
        self.robox.place_object(0, pose)
        self.robox.looks[:] = self.robox.appearance.draw(np.random.default_rng(appearance), 1)

    def place_props(self, poses: Array) -> None:
        self.robox.place_props(0, poses)
