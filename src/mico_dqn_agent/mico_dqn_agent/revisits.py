"""The rule against oscillation: an action is worth less each time it is tried again from the same pose, or in a stall.

A greedy policy without memory can step back and forth between two poses for ever, or circle in a slightly wrong place.
"""

import numpy as np

from mico_description.kinematics import nearest_turn
from mico_description.vectors import Array
from mico_dqn_agent.networks import ADVANTAGE_SCALE
from mico_env.limits import closed_after
from mico_env.task import Task

PENALTY = 2 * ADVANTAGE_SCALE
PATIENCE, PROGRESS = 15, ADVANTAGE_SCALE / 2  # it stalls when its best value has not risen this much in so many steps
UNDER_WAY = 0.6  # unless this share of those steps was not undone by others: rough values do not rise steadily
STALL_SHARE = 0.25  # of the penalty, for each use of an action since then


class Revisits:
    """One episode's memory. Poses are counted in whole steps from the last one, so encoder noise rounds away."""

    def __init__(self, task: type[Task] = Task) -> None:
        self._task, self._step = task, task.increments.max()
        self._moves = np.sign(task.increments)
        self._joints: Array | None = None
        self._pose = np.zeros(6, np.int64)
        self._tries: dict[tuple[bytes, bool], Array] = {}
        self._best, self._was_closed, self._since_progress = -np.inf, False, np.zeros(len(task.grips))

    def choose(self, q: Array, joints: Array, closed: bool) -> int:
        if self._joints is not None:
            joints = nearest_turn(joints, self._joints)
            self._pose += np.rint((joints - self._joints) / self._step).astype(np.int64)
        self._joints = joints.copy()
        tries = self._tries.setdefault((self._pose.tobytes(), closed), np.zeros(len(q)))
        best, uses = q.max(), self._since_progress
        is_late = (count := uses.sum()) >= PATIENCE
        is_under_way = is_late and np.abs(uses @ self._moves).sum() > UNDER_WAY * count
        if best > self._best + PROGRESS or closed != self._was_closed or is_under_way:
            self._best, self._was_closed, uses[:] = best, closed, 0
        action = int((q - PENALTY * (tries + is_late * STALL_SHARE * uses)).argmax())
        tries[action] += 1
        self._since_progress[action] += 1
        return action


class ReckonedRevisits(Revisits):
    """For a policy that is told nothing about the arm: the pose is the sum of its own actions."""

    def __init__(self, task: type[Task] = Task) -> None:
        super().__init__(task)
        self._moved, self._closed = np.zeros(6), False

    def choose(self, q: Array, joints: object = None, closed: object = None) -> int:
        action = super().choose(q, self._moved, self._closed)
        self._moved += self._task.increments[action]
        self._closed = closed_after(self._closed, self._task.grips[action])
        return action
