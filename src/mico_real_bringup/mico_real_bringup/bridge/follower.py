"""Follows a path with a velocity every 10 ms, corrected by joint angles that come only every 100 ms.

It pursues waypoints, not a timetable. So a pause leaves nothing to catch up on, and the arm keeps to the straight
lines that the step server checked.
"""

import math
from collections import deque

import numpy as np

from mico_description.kinematics import nearest_turn
from mico_description.vectors import Array
from mico_real_bringup.driver import SLOT

TOLERANCE = math.radians(0.1)
LAG_DOUBT = 0.05  # s by which the arm's real lag may differ from the assumed one
MIN_SPEED = math.radians(0.5)
CORRECTION_SPEED = math.radians(10)
GAP = 2.5 * SLOT  # between two commands: the driver's queue has run out
MEMORY = 100  # commands


class Follower:
    """Radians and seconds. `lag` is the time from a command to its effect in the feedback."""

    def __init__(self, max_speed: float, acceleration: float, lag: float) -> None:
        self._max_speed, self._acceleration, self._lag = max_speed, acceleration, lag
        self._sample, self._sample_at = np.zeros(6), -math.inf
        self._expected = np.zeros(6)  # where the arm ends up if nothing more is sent
        self._legs: deque[tuple[Array, float]] = deque()  # the end of each, and its fastest joint's speed
        self._sent: deque[tuple[float, Array]] = deque(maxlen=MEMORY)  # when, and how far it turns the joints
        self._speed = 0.0
        self.corrections = 0  # how often the arm has come to rest off this path's end
        self.rested_for = 0.0  # s before the latest sample, if that ended a path
        self._is_punctual = True  # no sample on this path has shown the arm behind its commands

    @property
    def is_moving(self) -> bool:
        return bool(self._legs)

    @property
    def has_commands(self) -> bool:
        return len(self._legs) > 1 or (self.is_moving and np.abs(self.error).max() > 1e-9)

    @property
    def error(self) -> Array:
        return np.asarray(self._legs[0][0] - self._expected)

    def follow(self, times: Array, points: Array) -> None:
        """`times` has one entry more than `points`: it starts at zero."""
        start, legs = self._expected, []
        for point, duration in zip(points, np.diff(times), strict=True):
            end = nearest_turn(point, start)
            legs.append((end, min(max(np.abs(end - start).max() / duration, MIN_SPEED), self._max_speed)))
            start = end
        if self.is_moving or any(np.abs(end - self._expected).max() > TOLERANCE for end, _ in legs):
            self._legs, self._speed, self.corrections = deque(legs), 0.0, 0
            self._is_punctual = True

    def pause(self) -> None:
        """The arm gets no command now, and so goes on by its braking distance."""
        if self._speed:
            distance = max(np.abs(self.error).max(), 1e-12)
            braking = self._speed**2 / (2 * self._acceleration)
            self._expected, self._speed = self._expected + self.error * min(braking / distance, 1.0), 0.0

    def stop(self) -> None:
        self._legs.clear()

    def command(self, now: float) -> Array:
        """The velocities to send now. Call once a slot while `has_commands`."""
        if self._speed and now - self._sent[-1][0] > GAP:
            self.pause()
        if len(self._legs) > 1 and np.abs(self.error).max() <= 1e-9:
            self._legs.popleft()
            self._speed = 0.0
        error, gain = self.error, self._acceleration * SLOT
        distance = max(np.abs(error).max(), 1e-12)
        braking = math.sqrt(2 * self._acceleration * distance + gain**2 / 4) - gain / 2
        self._speed = min(self._legs[0][1], self._speed + gain, max(braking, gain), distance / SLOT)
        turn = error * self._speed * SLOT / distance
        self._expected = self._expected + turn
        self._sent.append((now, turn))
        return np.asarray(turn / SLOT)

    def on_sample(self, joints: Array, now: float) -> Array:
        """Returns how far the commands should have turned each joint since the previous sample."""
        asked = self._turns(self._sample_at - self._lag, now - self._lag).sum(axis=0)
        is_still = np.abs(joints - self._sample).max() <= TOLERANCE
        self._sample, self._sample_at = joints, now
        in_flight = self._turns(now - self._lag, math.inf)
        self.rested_for = 0.0
        if not self.is_moving:
            self._expected = joints
            return np.asarray(asked)
        end = self._legs[-1][0]
        due = self._expected - in_flight.sum(axis=0)
        self._is_punctual &= np.abs(end - joints).max() <= np.abs(end - due).max() + TOLERANCE
        if self.has_commands:
            # A sample of a moving arm is only as exact as the lag is known, so that much surprise is let go.
            speeds = np.abs(self._turns(now - self._lag - LAG_DOUBT, math.inf)).max(axis=0, initial=0) / SLOT
            surprise, doubt = joints - due, speeds * LAG_DOUBT + TOLERANCE / 2
            shift = surprise - surprise.clip(-doubt, doubt)
            if len(self._legs) == 1:  # a late sample looks like a slow arm, and making up for it would overshoot
                shift *= shift * self.error > 0
            self._expected = self._expected + shift
        elif not len(in_flight):
            if np.abs(end - joints).max() <= TOLERANCE:
                self._legs.clear()
                self._expected = joints
                if self._is_punctual:  # then frames from before this sample will do, which saves a fifth of a step
                    self.rested_for = now - self._lag - self._sent[-1][0]
            elif is_still:
                self._legs[0] = end, max(self._legs[0][1], CORRECTION_SPEED)
                self._expected, self._speed = joints, 0.0
                self.corrections += 1
        return np.asarray(asked)

    def _turns(self, after: float, until: float) -> Array:
        return np.array([turn for sent_at, turn in self._sent if after < sent_at <= until]).reshape(-1, 6)
