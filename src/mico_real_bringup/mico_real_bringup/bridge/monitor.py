"""Compares what the arm does with what it was told: stalls, motion that nobody commanded, and collisions."""

import math
from collections import deque

import numpy as np

from mico_description.vectors import Array
from mico_real_bringup.driver import ARM, JOINTS

STALL_TRAVEL = math.radians(2.5)  # a joint that was asked this far...
STALL_SHARE = 0.25  # ...must go this share of it
STRAY = math.radians(1.5)  # beyond all that was commanded...
OVERSHOOT = 1.25  # ...times this
TORQUE_SAMPLES = 3  # a jump is measured over this many: gravity's share changes more slowly


class Monitor:
    def __init__(self, torque_jump: float) -> None:
        self._torque_limits = torque_jump * ARM.joint_effort[:JOINTS]
        self._torques: deque[Array] = deque(maxlen=TORQUE_SAMPLES)
        self.restart(np.zeros(JOINTS))

    def restart(self, joints: Array) -> None:
        """With the arm at rest."""
        self._anchor = self._previous = joints
        self._commanded, self._low, self._high, self._asked, self._moved = np.zeros((5, JOINTS))

    def forget_torques(self) -> None:
        self._torques.clear()

    def on_command(self, turn: Array) -> None:
        self._commanded = self._commanded + turn
        self._low = np.minimum(self._low, self._commanded)
        self._high = np.maximum(self._high, self._commanded)

    def check_torques(self, torques: Array) -> str | None:
        """Returns a reason to halt, as does `check_motion`."""
        jumps = np.abs(np.reshape(self._torques, (-1, JOINTS)) - torques).max(axis=0, initial=0)
        self._torques.append(torques)
        for joint in np.flatnonzero(jumps > self._torque_limits):
            return f"the torque on joint {joint + 1} jumped by {jumps[joint]:.1f} N m: the arm has met something"
        return None

    def check_motion(self, joints: Array, asked: Array) -> str | None:
        """`asked` is how far each joint should have turned since the previous sample."""
        travel = joints - self._anchor
        stray = np.maximum(OVERSHOOT * self._low - travel, travel - OVERSHOOT * self._high)
        for joint in np.flatnonzero(stray > STRAY):
            return f"joint {joint + 1} moved {math.degrees(stray[joint]):.1f}° without a command"
        self._asked = self._asked + np.abs(asked)
        self._moved = self._moved + np.abs(joints - self._previous)
        self._previous = joints
        is_due = self._asked >= STALL_TRAVEL
        for joint in np.flatnonzero(is_due & (self._moved < STALL_SHARE * self._asked)):
            moved, wanted = np.degrees((self._moved[joint], self._asked[joint]))
            return (
                f"joint {joint + 1} stalled: it moved {moved:.1f}° of {wanted:.1f}°. "
                "It is blocked, the driver was stopped, or the arm has not been homed"
            )
        self._asked[is_due] = self._moved[is_due] = 0
        return None
