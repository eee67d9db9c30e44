"""What a policy is given, and what it answers. Environments, networks and replays take their sizes from these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium import spaces

from mico_description.vectors import Array

ActionKind = Literal["discrete", "continuous"]
ObservationKind = Literal["pixels", "state"]
Observation = Any  # for pixels, a dict of arrays; for the state, one array

KEEP_GRIP, OPEN_GRIP, CLOSE_GRIP = range(3)  # a joint step's gripper command
MAX_ANGLE = 100  # rad: endless joints are not wrapped
MAX_STATE = 1000


class ImageSpec(NamedTuple):
    size: int  # px along each side
    channels: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.size, self.size, self.channels


class ObservationSpec(NamedTuple):
    """Either a state, or an image and joints. What is not given is None or zero."""

    image: ImageSpec | None = None
    frames: int = 1  # stacked along the channels, the newest last
    joints: int = 0  # angles, which come with the gripper's state
    state: int = 0  # numbers

    def space(self) -> spaces.Space[Observation]:
        if self.image is None:
            return spaces.Box(-MAX_STATE, MAX_STATE, (self.state,))
        return spaces.Dict(
            image=spaces.Box(0, 255, (self.image.size, self.image.size, self.frames * self.image.channels), np.uint8),
            joints=spaces.Box(-MAX_ANGLE, MAX_ANGLE, (self.joints,), np.float32),
            gripper_closed=spaces.Box(0, 1, (1,), np.float32),
        )


class JointSteps(NamedTuple):
    """What every back end takes: a row for each step."""

    increments: Array  # rad
    grips: Array


@dataclass(frozen=True, eq=False)
class ActionSpec:
    """A discrete action is a row of `table`.

    A continuous one has a number from -1 to 1 for each moving joint. If the fingers move, a last one closes them if
    it is positive.
    """

    kind: ActionKind
    table: JointSteps
    moving_joints: tuple[int, ...]
    step: float  # rad: the furthest that an action turns a joint

    @property
    def is_discrete(self) -> bool:
        return self.kind == "discrete"

    @cached_property
    def moves_fingers(self) -> bool:
        return bool(self.table.grips.any())

    @property
    def size(self) -> int:
        """How many discrete actions there are, or how many numbers a continuous one has."""
        return len(self.table.grips) if self.is_discrete else len(self.moving_joints) + self.moves_fingers

    def space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.size) if self.is_discrete else spaces.Box(-1, 1, (self.size,))

    def joint_steps(self, actions: Array) -> JointSteps:
        if self.is_discrete:
            return JointSteps(self.table.increments[actions], self.table.grips[actions])
        increments = np.zeros((len(actions), self.table.increments.shape[1]))
        increments[:, self.moving_joints] = self.step * actions[:, : len(self.moving_joints)].clip(-1, 1)
        return JointSteps(increments, np.where(actions[:, -1] > 0, CLOSE_GRIP, OPEN_GRIP) * self.moves_fingers)

    def index_of(self, increments: Array, grip: int) -> int:
        """The discrete action that equals a joint step, or -1."""
        if len(increments) != self.table.increments.shape[1]:
            return -1
        matches = (np.abs(self.table.increments - increments).max(axis=1) < 1e-9) & (grip == self.table.grips)
        return int(matches.argmax()) if matches.any() else -1

    def name_of(self, action: int) -> str:
        """Of a discrete one, such as `j2+` or `close`."""
        increments = self.table.increments[action]
        turns = [f"j{joint + 1}{'+' if increments[joint] > 0 else '-'}" for joint in np.flatnonzero(increments)]
        return " ".join(turns) or ("hold", "open", "close")[self.table.grips[action]]
