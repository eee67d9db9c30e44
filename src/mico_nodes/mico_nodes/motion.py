"""One stage of a commanded motion: its timing, and judging from joint states when it is over."""

import math
from itertools import pairwise

import numpy as np

from mico_description.arm import Arm
from mico_description.vectors import Array
from mico_env.motion.paths import line
from mico_nodes.planner import Stage

HEADWAY = math.radians(0.5)
FINGER_START_TIME = 0.3  # s that fingers may take to get going
FINGER_REST_TIME = 0.1  # s: they are at rest after this long...
FINGER_REST_ANGLE = 0.01  # rad: ...within this angle


def grip_time(arm: Arm) -> float:
    """The seconds that free fingers take to close."""
    return float((arm.finger_closed - arm.finger_open) / arm.joint_speed[-1])


def sweeps(arm: Arm, waypoints: list[Array]) -> Array:
    """For each leg, the metres that the fastest link would cover if it kept its top speed throughout."""
    legs = (line(start, end) for start, end in pairwise(waypoints))
    tracks = ([arm.shape_poses(arm.positions(joints, closed=False))[:, :, 3] for joints in leg] for leg in legs)
    return np.array([np.linalg.norm(np.diff(track, axis=0), axis=2).max() * (len(track) - 1) for track in tracks])


def leg_times(arm: Arm, waypoints: list[Array], speed: float, link_speed: float | None, duration: float) -> list[float]:
    """When each leg ends. `speed` is a share of the joints' top speeds, and `link_speed` in m/s."""
    legs = (np.abs(np.diff(waypoints, axis=0)) / (speed * arm.joint_speed[: arm.joint_count])).max(axis=1)
    times = np.cumsum(np.maximum(legs, sweeps(arm, waypoints) / link_speed if link_speed else 0).clip(1e-3))
    return list((times * max(duration / times[-1], 1)).tolist())


class Motion:
    """Times are those of the joint states' stamps."""

    def __init__(self, stage: Stage, duration: float, now: float) -> None:
        self._target = stage.waypoints[-1]
        self.due = now + duration
        self._nearest = math.inf
        self._fingers = np.array(math.inf)
        self._fingers_moved_at = None if stage.closed is None else now + FINGER_START_TIME

    def lag(self, joints: Array, now: float) -> Array:
        """How far each joint has to go. An arm that is late but still closing in is not yet due."""
        lag = np.abs(joints - self._target)
        if lag.max() < self._nearest - HEADWAY:
            self._nearest = lag.max()
            self.due = max(self.due, now)
        return np.asarray(lag)

    def fingers_at_rest(self, fingers: Array, now: float) -> bool:
        """Call with every joint state. Where they stop depends on what they hold, so only stopping counts."""
        if self._fingers_moved_at is None:
            return True
        if np.abs(fingers - self._fingers).max() > FINGER_REST_ANGLE:
            self._fingers = fingers
            self._fingers_moved_at = max(now, self._fingers_moved_at)
        return now - self._fingers_moved_at >= FINGER_REST_TIME
