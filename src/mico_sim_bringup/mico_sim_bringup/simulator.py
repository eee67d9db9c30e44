"""What a simulator must do to stand behind the graph, the mock driver or an actor."""

import numpy as np

from mico_description.vectors import Array
from mico_env.task import Task


class Simulator:
    """One world, with the arm open at the cell's start. `positions` are those of its joints, then its fingers."""

    tick_seconds: float
    is_training = False  # set from outside, for a simulator that can vary its look

    def __init__(self, task: Task, world_file: str) -> None:
        """`world_file` is Gazebo's SDF, or empty."""
        self.task = task
        self.cell = task.cell

    def tick(self, targets: Array) -> None:
        """Advance while the positions head for `targets`."""
        raise NotImplementedError

    def teleport(self, positions: Array) -> None:
        """Only an actor needs this."""
        raise NotImplementedError

    def positions(self) -> Array:
        raise NotImplementedError

    def object_pose(self) -> Array:
        """x, y, z, then the quaternion w, x, y, z."""
        raise NotImplementedError

    def frame(self) -> Array:
        """The camera's, grey or RGB, without the lens's distortion."""
        raise NotImplementedError

    def place_object(self, pose: Array, appearance: int) -> None:
        """`appearance` may seed a new look."""
        raise NotImplementedError

    def place_props(self, poses: Array) -> None:
        raise NotImplementedError


def is_pose(pose: Array) -> bool:
    return bool(np.isfinite(pose).all() and abs(np.linalg.norm(pose[3:]) - 1) < 1e-3)
