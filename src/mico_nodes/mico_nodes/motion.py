"""One commanded motion: its timing, and judging from joint states when it is over."""

import math

import numpy as np

from mico_description.arm import JOINT_SPEED
from mico_description.vectors import Array
from mico_env.actions import FINGER_CLOSED, FINGER_OPEN

GRIP_TIME = (FINGER_CLOSED - FINGER_OPEN) / JOINT_SPEED[6]
HEADWAY = math.radians(0.5)
FINGER_START_TIME = 0.3  # s that fingers may take to get going
FINGER_REST_TIME, FINGER_REST_ANGLE = 0.1, 0.01  # they are at rest after this long (s) within this angle (rad)


class Motion:
    """Times are those of the joint states' stamps."""

    def __init__(self, waypoints: list[Array], moves_fingers: bool, speed: float, duration: float, now: float) -> None:
        legs = (np.abs(np.diff(waypoints, axis=0)) / (speed * JOINT_SPEED[:6])).max(axis=1)
        times = np.cumsum(np.maximum(legs, 1e-3))
        self.waypoints, self.times = waypoints[1:], (times * max(duration / times[-1], 1)).tolist()
        self.finger_delay = self.times[-2] if len(self.times) > 1 else 0.0  # they move on the last leg
        self.due = now + max(self.times[-1], self.finger_delay + GRIP_TIME if moves_fingers else 0.0)
        self._nearest = math.inf
        self._fingers = np.full(2, math.inf)
        self._fingers_moved_at = now + self.finger_delay + FINGER_START_TIME if moves_fingers else None

    def lag(self, joints: Array, now: float) -> Array:
        """How far each joint has to go. An arm that is late but still closing in is not yet due."""
        lag = np.abs(joints - self.waypoints[-1])
        if lag.max() < self._nearest - HEADWAY:
            self._nearest, self.due = lag.max(), max(self.due, now)
        return np.asarray(lag)

    def fingers_at_rest(self, fingers: Array, now: float) -> bool:
        """Call with every joint state. Where they stop depends on what they hold, so only stopping counts."""
        if self._fingers_moved_at is None:
            return True
        if np.abs(fingers - self._fingers).max() > FINGER_REST_ANGLE:
            self._fingers, self._fingers_moved_at = fingers, max(now, self._fingers_moved_at)
        return now - self._fingers_moved_at >= FINGER_REST_TIME
