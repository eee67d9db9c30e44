"""Predicts how far the commands turn the joints, although the driver drops some at each status poll.

A step is over before feedback can show such a loss. The loss depends on how long a poll takes and on how fast the
motors brake and speed up again, and neither is known. So a bank of models, one for each pair, follows every motion, and
each counts by how well it has fitted. At first those that lose nothing count most, since they cause no overshoot.
"""

import itertools
from collections import deque
from typing import NamedTuple

import numpy as np

from mico_description.vectors import Array
from mico_real_bringup.driver import JOINTS, SLOT

# Columns with a row for each model: s, and rad/s²
POLL_TIMES, ACCELERATIONS = np.transpose(
    [*itertools.product(np.arange(9) * 0.005, np.radians([200, 250, 320, 400, 500, 700, 1000, 2400]))]
)[..., None]
MEMORY = 0.95  # of a motion's weight that is left after the next
WORST_MISFIT = 0.3  # of a motion's length: a collision must not outweigh many sound steps
NOISE = 0.05  # of a motion's length: the misfit that even the right model has
HANDICAP = 0.02  # the squared misfit that a model with losses starts with
SHORT = np.radians(1)  # shorter motions count for less, since the encoders blur them


class _Slot(NamedTuple):
    sent_at: float
    command: Array
    before: Array  # each model's velocities
    after: Array


class Predictor:
    def __init__(self) -> None:
        self._weigh(HANDICAP * (POLL_TIMES[:, 0] > 0))
        self._slots: deque[_Slot] = deque(maxlen=round(POLL_TIMES.max() / SLOT) + 2)
        self.begin(None)

    def begin(self, joints: Array | None) -> None:
        """A motion from rest at `joints`; None for one that was disturbed, and so teaches nothing."""
        self._start = joints
        self._length = 0.0
        self._velocities = np.zeros((len(POLL_TIMES), JOINTS))
        self._travels = np.zeros((len(POLL_TIMES), JOINTS))
        self._slots.clear()

    def on_command(self, command: Array, now: float) -> Array:
        """Returns how far it turns the joints, unless it is dropped."""
        before = self._velocities
        self._length = self._length + np.abs(command).max() * SLOT
        self._play(command)
        self._slots.append(_Slot(now, command, before, self._velocities))
        return np.asarray(self._weights @ self._velocities * SLOT)

    def _play(self, commands: Array) -> None:
        gains = ACCELERATIONS * SLOT
        self._velocities = self._velocities + (commands - self._velocities).clip(-gains, gains)
        self._travels = self._travels + self._velocities * SLOT

    def on_poll(self, ended_at: float) -> Array:
        """Of what was sent during a poll, the driver got only the last. Returns by how much less the joints turn."""
        slots = [slot for slot in self._slots if slot.sent_at > ended_at - POLL_TIMES.max()]
        travel = self._travels
        if slots:
            self._velocities = slots[0].before
            self._travels = travel - sum(slot.after for slot in slots) * SLOT
            for slot, following in itertools.zip_longest(slots, slots[1:]):
                is_replaced = following is not None and following.sent_at <= ended_at
                self._play(np.where(is_replaced & (slot.sent_at > ended_at - POLL_TIMES), 0.0, slot.command))
        self._slots.clear()
        return np.asarray(self._weights @ (travel - self._travels))

    def end(self, joints: Array) -> None:
        """With the arm at rest again."""
        if self._start is not None:
            misfits = np.abs(self._start + self._travels - joints).max(axis=1) / max(self._length, SHORT)
            self._weigh(MEMORY * self._misfits + np.minimum(misfits, WORST_MISFIT) ** 2)
        self.begin(None)

    def _weigh(self, misfits: Array) -> None:
        likelihoods = np.exp((misfits.min() - misfits) / (2 * NOISE**2))
        self._misfits = misfits
        self._weights = likelihoods / likelihoods.sum()
