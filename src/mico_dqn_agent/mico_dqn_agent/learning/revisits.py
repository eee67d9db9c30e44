"""The rule against oscillation: an action is worth less each time it is tried again from the same pose, or in a stall.

A greedy policy without memory can step back and forth between two poses for ever, or circle in a slightly wrong place.
"""

import numpy as np

from mico_description.arm import Arm
from mico_description.vectors import Array
from mico_dqn_agent.networks.q_network import ADVANTAGE_SCALE
from mico_env.motion.limits import closed_after
from mico_env.specs import ActionSpec

PENALTY = 2 * ADVANTAGE_SCALE
PATIENCE = 15  # steps
PROGRESS = ADVANTAGE_SCALE / 2  # it stalls when its best value has not risen this much in that time...
UNDER_WAY = 0.6  # ...unless this share of the steps was not undone by others: rough values do not rise steadily
STALL_SHARE = 0.25  # of the penalty, for each use of an action since then


class Revisits:
    """One episode's memory. Poses are counted in whole steps from the last one, so encoder noise rounds away."""

    def __init__(self, arm: Arm, actions: ActionSpec) -> None:
        self._arm = arm
        self._actions = actions
        self._moves = np.sign(actions.table.increments)
        self._joints: Array | None = None
        self._pose = np.zeros(arm.joint_count, np.int64)
        self._tries: dict[tuple[bytes, bool], Array] = {}
        self._best = -np.inf
        self._was_closed = False
        self._since_progress = np.zeros(actions.size)

    def choose(self, q: Array, joints: Array, closed: bool) -> int:
        if self._joints is not None:
            joints = self._arm.nearest_turn(joints, self._joints)
            self._pose += np.rint((joints - self._joints) / self._actions.step).astype(np.int64)
        self._joints = joints.copy()
        tries = self._tries.setdefault((self._pose.tobytes(), closed), np.zeros(len(q)))
        best = q.max()
        uses = self._since_progress
        is_late = (count := uses.sum()) >= PATIENCE
        is_under_way = is_late and np.abs(uses @ self._moves).sum() > UNDER_WAY * count
        if best > self._best + PROGRESS or closed != self._was_closed or is_under_way:
            self._best = best
            self._was_closed = closed
            uses[:] = 0
        action = int((q - PENALTY * (tries + is_late * STALL_SHARE * uses)).argmax())
        tries[action] += 1
        self._since_progress[action] += 1
        return action


class ReckonedRevisits(Revisits):
    """For a policy that is told nothing about the arm: the pose is the sum of its own actions."""

    def __init__(self, arm: Arm, actions: ActionSpec) -> None:
        super().__init__(arm, actions)
        self._moved = np.zeros(arm.joint_count)
        self._closed = False

    def choose(self, q: Array, joints: object = None, closed: object = None) -> int:
        action = super().choose(q, self._moved, self._closed)
        self._moved += self._actions.table.increments[action]
        self._closed = closed_after(self._closed, self._actions.table.grips[action])
        return action
