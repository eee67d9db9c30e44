"""The rule against oscillation: an action is worth less each time it is tried again from the same pose.

A greedy policy without memory can step back and forth between two poses for ever.
"""

import numpy as np

from mico_description.kinematics import nearest_turn
from mico_description.vectors import Array
from mico_dqn_agent.networks import ADVANTAGE_SCALE
from mico_env import actions

PENALTY = 2 * ADVANTAGE_SCALE


class Revisits:
    """One episode's memory. Poses are counted in whole steps from the last one, so encoder noise rounds away."""

    def __init__(self, enabled: bool) -> None:
        self._penalty = PENALTY if enabled else 0.0
        self._joints: Array | None = None
        self._pose = np.zeros(6, np.int64)
        self._tries: dict[tuple[bytes, bool], Array] = {}

    def choose(self, q: Array, joints: Array, closed: bool) -> int:
        if self._joints is not None:
            joints = nearest_turn(joints, self._joints)
            self._pose += np.rint((joints - self._joints) / actions.STEP).astype(np.int64)
        self._joints = joints.copy()
        tries = self._tries.setdefault((self._pose.tobytes(), closed), np.zeros(actions.COUNT))
        action = int((q - self._penalty * tries).argmax())
        tries[action] += 1
        return action


class ReckonedRevisits(Revisits):
    """For a policy that is told nothing about the arm: the pose is the sum of its own actions."""

    def __init__(self, enabled: bool) -> None:
        super().__init__(enabled)
        self._moved, self._closed = np.zeros(6), False

    def choose(self, q: Array, joints: object = None, closed: object = None) -> int:
        action = super().choose(q, self._moved, self._closed)
        self._moved += actions.INCREMENTS[action]
        self._closed = {actions.OPEN: False, actions.CLOSE: True}.get(action, self._closed)
        return action
