"""A batch of worlds, each with an arm, a cube and a look. It knows nothing of tasks."""

import numpy as np

from mico_description.vectors import Array
from mico_env.actions import FINGER_OPEN
from mico_env.cell import Cell
from mico_env.limits import Limits
from mico_env.robox import motion
from mico_env.robox.appearance import LOOK, draw_looks
from mico_env.robox.contact import ContactModel
from mico_env.robox.shards import Shards


class Robox:
    """`worlds` and `looks` are its whole state."""

    def __init__(self, cell: Cell, count: int, threads: int = 1) -> None:
        self.limits = Limits.of(cell)
        self.worlds = np.zeros(count, motion.WORLD)
        self.looks = np.zeros(count, LOOK)
        self.shards = Shards(count, threads)
        self._contacts = [ContactModel(cell) for _ in self.shards.slices]
        self._object_size = cell.object.size

    def reset(self, index: int, joints: Array, object_pose: Array, rng: np.random.Generator) -> None:
        """Put one world's arm at `joints` with its gripper open, and draw it a new look."""
        self.worlds[index] = (joints, FINGER_OPEN, object_pose, 0, 0, 0, False, False)
        self.looks[index] = draw_looks(rng, 1)[0]

    def place_object(self, index: int, pose: Array) -> None:
        world = self.worlds[index]
        world["object_pose"], world["object_moving"] = pose, True
        world["velocity"][8:] = 0

    def step(self, increments: Array, grips: Array) -> None:
        """One joint step in every world, within the motion limits. It lasts until the fingers stop."""

        def step(shard: int, part: slice) -> None:
            contact = self._contacts[shard].handle
            motion.step(contact, self._object_size, self.limits, self.worlds[part], increments[part], grips[part])

        self.shards.map(step)

    def tick(self, index: int, joints: Array, finger: float) -> None:
        """Follow a controller's targets for `motion.TICK` seconds. Like a real arm, this checks no limit."""
        motion.tick(self._contacts[0].handle, self._object_size, self.worlds[index], joints, finger)

    def wait(self, index: int, seconds: float) -> None:
        motion.wait(
            self._contacts[0].handle, self._object_size, self.worlds[index], round(seconds / motion.TICK), False
        )
