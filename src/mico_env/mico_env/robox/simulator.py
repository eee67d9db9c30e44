"""A batch of worlds, each with an arm, an object, any props and a look. It knows nothing of tasks."""

from functools import cached_property
from typing import Any

import numpy as np

from mico_description.vectors import Array
from mico_env import shapes
from mico_env.cell import Cell
from mico_env.motion.limits import Limits
from mico_env.robox import dynamics
from mico_env.robox.appearance import Appearance
from mico_env.robox.contact import Contact, Simulation
from mico_env.robox.props import Furniture
from mico_env.robox.render import Frames, Renderer, pixels_of
from mico_env.robox.shards import Shards
from mico_env.specs import JointSteps
from mico_env.vision.pinhole import observation_pinhole


def rest_heights(cell: Cell, worlds: Array) -> Array:
    """The z of each object's centre when it stands on the table."""
    return np.asarray(cell.table.height + worlds["object_half"][:, 2])


def object_distances(cell: Cell, worlds: Array) -> Array:
    """From each grasp point."""
    return np.asarray(np.linalg.norm(cell.arm.grasp_points(worlds["joints"]) - worlds["object_pose"][:, :3], axis=1))


class Robox:
    """`worlds` and `looks` are its whole state."""

    def __init__(self, cell: Cell, count: int, threads: int = 1, furniture: Furniture | None = None) -> None:
        self.cell = cell
        self.limits = Limits.of(cell)
        self.appearance = Appearance(cell.arm)
        self.worlds = np.zeros(count, dynamics.world_layout(cell.arm))
        self.looks = np.zeros(count, self.appearance.layout)
        self._shards = Shards(count, threads)
        self._furniture = furniture or Furniture()
        self._pinhole = observation_pinhole(cell.camera)
        self._simulations: list[dict[int, Simulation]] = [{} for _ in self._shards.slices]  # by the object's shape
        self._blank = np.zeros(1, self.worlds.dtype)
        blank = self._blank[0]
        blank["object_half"] = np.divide(cell.object.size, 2)
        blank["object_shape"] = shapes.NAMES.index(cell.object.shape)
        blank["props"] = len(self._furniture.props)
        for index, prop in enumerate(self._furniture.props):
            blank["prop_halves"][index] = np.divide(prop.size, 2)
            blank["prop_shapes"][index] = prop.shape
            blank["prop_shades"][index] = prop.shade

    def __getstate__(self) -> dict[str, Any]:
        """A copy builds its own simulations: they hold addresses, and no state between two ticks."""
        return {**vars(self), "_simulations": [{} for _ in self._simulations]}

    def _contact(self, shard: int, shape: int) -> Contact:
        if shape not in self._simulations[shard]:
            self._simulations[shard][shape] = Simulation(self.cell, shape, self._furniture)
        return self._simulations[shard][shape].handle

    @cached_property
    def _renderers(self) -> list[Renderer]:
        size = self.cell.camera.image.size
        return [Renderer(self.cell, self._pinhole, part.stop - part.start, size, size) for part in self._shards.slices]

    def reset(
        self, index: int, joints: Array, object_pose: Array, rng: np.random.Generator, closed: bool = False
    ) -> None:
        """Put one world's arm at `joints`, give it the cell's object, and draw it a new look."""
        self.worlds[index] = self._blank[0]
        self.looks[index] = self.appearance.draw(rng, 1)[0]
        world = self.worlds[index]
        world["joints"] = joints
        world["fingers"] = self.cell.arm.finger_angle(closed)
        world["closed"] = closed
        world["object_pose"] = object_pose

    def place_object(self, index: int, pose: Array) -> None:
        world = self.worlds[index]
        world["object_pose"] = pose
        world["object_moving"] = True
        world["velocity"][-dynamics.TWIST :] = 0

    def place_props(self, index: int, poses: Array) -> None:
        """At rest, with a pose for each. Those of a fixture are all its own, and it stands unturned and shut."""
        world = self.worlds[index]
        joints = [*poses[0, :3], *[0.0] * self._furniture.has_hinge] if self._furniture.has_fixture else []
        for at, (prop, pose) in enumerate(zip(self._furniture.props, poses, strict=True)):
            world["prop_poses"][at] = pose + (*prop.offset, 0, 0, 0, 0)
            if prop.mount == "loose":
                joints.extend(world["prop_poses"][at])
        world["prop_joints"][: len(joints)] = joints
        world["prop_velocity"] = 0

    def step(self, steps: JointSteps) -> None:
        """One in every world, within the motion limits. It lasts until the fingers stop."""

        def step(shard: int, part: slice) -> None:
            worlds = self.worlds[part]
            for shape in set(worlds["object_shape"].tolist()):
                contact = self._contact(shard, shape)
                dynamics.step(contact, self.limits, worlds, steps.increments[part], steps.grips[part])

        self._shards.map(step)

    def tick(self, index: int, joints: Array, finger: float) -> None:
        """Follow a controller's targets for `dynamics.TICK` seconds. Like a real arm, this checks no limit."""
        world = self.worlds[index]
        dynamics.tick(self._contact(0, int(world["object_shape"])), world, joints, finger)

    def wait(self, index: int, seconds: float) -> None:
        world = self.worlds[index]
        dynamics.wait(self._contact(0, int(world["object_shape"])), world, round(seconds / dynamics.TICK), False)

    def observe(self) -> Frames:
        """What the policy's camera sees in each world."""
        renderers = self._renderers
        parts = self._shards.map(lambda shard, part: renderers[shard].render(self.worlds[part], self.looks[part]))
        return parts[0] if len(parts) == 1 else Frames(*map(np.concatenate, zip(*parts, strict=True)))

    def pixels_of(self, points: Array) -> Array:
        """(n, k, 2): where each world's k points show in that image."""
        return pixels_of(self._pinhole, self.looks, points.copy())
