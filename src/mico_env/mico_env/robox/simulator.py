"""A batch of worlds, each with an arm, a cube, any props and a look. It knows nothing of tasks."""

from typing import Any

import numpy as np

from mico_description.vectors import Array
from mico_env import shapes
from mico_env.actions import FINGER_OPEN
from mico_env.cell import Cell
from mico_env.limits import Limits
from mico_env.robox import motion
from mico_env.robox.appearance import LOOK, draw_looks
from mico_env.robox.contact import Contact, ContactModel
from mico_env.robox.props import Furniture
from mico_env.robox.shards import Shards


class Robox:
    """`worlds` and `looks` are its whole state."""

    def __init__(self, cell: Cell, count: int, threads: int = 1, furniture: Furniture | None = None) -> None:
        self.limits = Limits.of(cell)
        self.worlds = np.zeros(count, motion.WORLD)
        self.looks = np.zeros(count, LOOK)
        self.shards = Shards(count, threads)
        self._cell, self._furniture = cell, furniture or Furniture()
        self._models: list[dict[int, ContactModel]] = [{} for _ in self.shards.slices]  # by the object's shape
        self._blank = np.zeros(1, motion.WORLD)
        self._blank["fingers"], self._blank["object_half"] = FINGER_OPEN, np.divide(cell.object.size, 2)
        self._blank["object_shape"] = shapes.NAMES.index(cell.object.shape)
        blank = self._blank[0]
        for index, prop in enumerate(self._furniture.props):
            blank["prop_halves"][index], blank["prop_shapes"][index] = np.divide(prop.size, 2), prop.shape
            blank["prop_shades"][index], blank["props"] = prop.shade, index + 1

    def __getstate__(self) -> dict[str, Any]:
        """A copy builds its own contact models: they hold addresses, and no state between two ticks."""
        return {**vars(self), "_models": [{} for _ in self._models]}

    @property
    def rest_heights(self) -> Array:
        """The z of each object's centre when it stands on the table."""
        return np.asarray(self._cell.table.height + self.worlds["object_half"][:, 2])

    def _contact(self, shard: int, shape: int) -> Contact:
        if shape not in self._models[shard]:
            self._models[shard][shape] = ContactModel(self._cell, shape, self._furniture)
        return self._models[shard][shape].handle

    def reset(self, index: int, joints: Array, object_pose: Array, rng: np.random.Generator) -> None:
        """Put one world's arm at `joints` with its gripper open, give it the cell's object, and draw it a new look."""
        self.worlds[index], self.looks[index] = self._blank[0], draw_looks(rng, 1)[0]
        self.worlds["joints"][index], self.worlds["object_pose"][index] = joints, object_pose

    def place_object(self, index: int, pose: Array) -> None:
        world = self.worlds[index]
        world["object_pose"], world["object_moving"] = pose, True
        world["velocity"][8:] = 0

    def place_props(self, index: int, poses: Array) -> None:
        """At rest, with a pose for each. Those of a fixture are all its own, and it stands unturned and shut."""
        world, props = self.worlds[index], self._furniture.props
        joints = [poses[0, :3]] if self._furniture.has_fixture else []
        joints += [np.zeros(1)] * any(prop.mount == "hinged" for prop in props)
        for at, (prop, pose) in enumerate(zip(props, poses, strict=True)):
            world["prop_poses"][at] = pose + (*prop.offset, 0, 0, 0, 0)
            joints += [world["prop_poses"][at]] * (prop.mount == "loose")
        world["prop_joints"][: sum(map(len, joints))], world["prop_velocity"] = np.concatenate([[], *joints]), 0

    def step(self, increments: Array, grips: Array) -> None:
        """One joint step in every world, within the motion limits. It lasts until the fingers stop."""

        def step(shard: int, part: slice) -> None:
            worlds = self.worlds[part]
            for shape in set(worlds["object_shape"].tolist()):
                motion.step(self._contact(shard, shape), self.limits, worlds, increments[part], grips[part])

        self.shards.map(step)

    def tick(self, index: int, joints: Array, finger: float) -> None:
        """Follow a controller's targets for `motion.TICK` seconds. Like a real arm, this checks no limit."""
        world = self.worlds[index]
        motion.tick(self._contact(0, int(world["object_shape"])), world, joints, finger)

    def wait(self, index: int, seconds: float) -> None:
        world = self.worlds[index]
        motion.wait(self._contact(0, int(world["object_shape"])), world, round(seconds / motion.TICK), False)
