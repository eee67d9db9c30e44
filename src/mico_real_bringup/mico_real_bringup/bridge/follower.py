"""Follows a path with a velocity every 10 ms, corrected by joint angles that come only every 100 ms.

It pursues waypoints, not a timetable. So a pause leaves nothing to catch up on, and the arm keeps to the straight
lines that the step server checked.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from mico_description.vectors import Array
from mico_real_bringup.bridge.predictor import Predictor
from mico_real_bringup.driver import ARM, GAP, JOINTS, SLOT

TOLERANCE = math.radians(0.1)
LAG_DOUBT = 0.05  # s by which the arm's real lag may differ from the assumed one
MIN_SPEED = math.radians(0.5)
CORRECTION_SPEED = math.radians(10)  # per s
SMALL_CORRECTION = math.radians(0.3)  # a larger one keeps to its leg's speed
LOOKAHEAD = 0.25  # s: how far along its leg the arm aims
MIN_LOOKAHEAD = math.radians(1.5)
MEMORY = 100  # commands


class Leg(NamedTuple):
    start: Array
    end: Array
    speed: float  # of its fastest joint

    def along(self, offset: Array) -> Array:
        """The part of `offset` that is parallel to the leg."""
        span = self.end - self.start
        return np.asarray(span * (offset @ span) / max(span @ span, 1e-18))

    def aim(self, joints: Array) -> Array:
        """A point of the leg ahead of `joints`, so that an arm beside it comes back to it."""
        left = self.along(self.end - joints)
        lookahead = max(self.speed * LOOKAHEAD, MIN_LOOKAHEAD)
        return np.asarray(self.end - _beyond(left, lookahead))


def _beyond(offset: Array, allowance: float) -> Array:
    """`offset`, shortened until its largest joint is `allowance` less."""
    return np.asarray(offset * max(1 - allowance / max(np.abs(offset).max(), 1e-12), 0.0))


class Follower:
    """Radians and seconds. `lag` is the time from a command to its effect in the feedback."""

    def __init__(self, max_speed: float, acceleration: float, lag: float) -> None:
        self._max_speed = max_speed
        self._acceleration = acceleration
        self._lag = lag
        self._gain = acceleration * SLOT  # the most that a velocity differs from the one before
        self._sample = np.zeros(JOINTS)
        self._sample_at = -math.inf
        self._expected = np.zeros(JOINTS)  # where the arm ends up if nothing more is sent
        self._legs: deque[Leg] = deque()
        self._sent: deque[tuple[float, Array]] = deque(maxlen=MEMORY)  # when, and how far it turns the joints
        self._velocity = np.zeros(JOINTS)  # the last one sent
        self._predictor = Predictor()
        self.corrections = 0  # how often the arm has come to rest off this path's end
        self.rested_for = 0.0  # s before the latest sample, if that ended a path
        self._is_punctual = True  # no sample on this path has shown the arm behind its commands

    @property
    def is_moving(self) -> bool:
        return bool(self._legs)

    @property
    def has_commands(self) -> bool:
        return len(self._legs) > 1 or (self.is_moving and bool(self._velocity.any() or not self._is_at_waypoint))

    @property
    def _is_at_waypoint(self) -> bool:
        """And slow enough to stop there."""
        return bool(np.abs(self.error).max() <= 1e-9 and np.abs(self._velocity).max() <= self._gain * 1.0001)

    @property
    def error(self) -> Array:
        return np.asarray(self._legs[0].end - self._expected)

    def follow(self, times: Array, points: Array) -> None:
        """`times` has one entry more than `points`: it starts at zero."""
        start = self._expected
        legs = []
        for point, duration in zip(points, np.diff(times), strict=True):
            end = ARM.nearest_turn(point, start)
            legs.append(Leg(start, end, min(max(np.abs(end - start).max() / duration, MIN_SPEED), self._max_speed)))
            start = end
        if self.is_moving or any(np.abs(leg.end - self._expected).max() > TOLERANCE for leg in legs):
            self._predictor.begin(None if self.is_moving else self._sample)
            self._legs = deque(legs)
            self.corrections = 0
            self._is_punctual = True

    def pause(self) -> None:
        """The arm gets zeros or no command now, and so goes on by its braking distance."""
        if speed := np.abs(self._velocity).max():
            distance = max(np.abs(self.error).max(), 1e-12)
            braking = speed**2 / (2 * self._acceleration)
            self._expected = self._expected + self.error * min(braking / distance, 1.0)
            self._velocity = np.zeros(JOINTS)
            self._predictor.begin(None)

    def stop(self) -> None:
        self._legs.clear()
        self._velocity = np.zeros(JOINTS)

    def command(self, now: float) -> Array:
        """The velocities to send now. Call once a slot while `has_commands`. Zeros end each run of them."""
        if self._velocity.any() and now - self._sent[-1][0] > GAP:
            self.pause()
            return self._velocity
        if self._is_at_waypoint:
            if len(self._legs) == 1:
                self._velocity = np.zeros(JOINTS)
                self._predictor.on_command(self._velocity, now)
                return self._velocity
            self._legs.popleft()
        heading = self._legs[0].aim(self._expected) - self._expected
        speed = min(self._legs[0].speed, self._landing_speed(np.abs(self.error).max()))
        change = heading * speed / max(np.abs(heading).max(), 1e-12) - self._velocity
        self._velocity = self._velocity + change * min(self._gain / max(np.abs(change).max(), 1e-12), 1.0)
        turn = self._predictor.on_command(self._velocity, now)
        self._expected = self._expected + turn
        self._sent.append((now, turn))
        return np.asarray(self._velocity)

    def _landing_speed(self, distance: float) -> float:
        """The speed from which braking in whole slots covers just `distance`."""
        units = distance / (self._gain * SLOT)
        slots = math.floor((math.sqrt(1 + 8 * units) - 1) / 2)
        return self._gain * (units / (slots + 1) + slots / 2)

    def on_poll(self, ended_at: float) -> None:
        """The driver has polled the arm, and dropped commands meanwhile. The next ones make up for them."""
        loss = self._predictor.on_poll(ended_at)
        if self.is_moving and loss.any() and (self.has_commands or np.abs(loss).max() > TOLERANCE / 2):
            sent_at, turn = self._sent[-1]
            self._expected = self._expected - loss
            self._sent[-1] = (sent_at, turn - loss)

    def on_sample(self, joints: Array, now: float) -> Array:
        """Returns how far the commands should have turned each joint since the previous sample."""
        asked = self._turns(self._sample_at - self._lag, now - self._lag).sum(axis=0)
        is_still = np.abs(joints - self._sample).max() <= TOLERANCE
        self._sample = joints
        self._sample_at = now
        in_flight = self._turns(now - self._lag, math.inf)
        self.rested_for = 0.0
        if not self.is_moving:
            self._expected = joints
            return np.asarray(asked)
        end = self._legs[-1].end
        due = self._expected - in_flight.sum(axis=0)
        self._is_punctual &= np.abs(end - joints).max() <= np.abs(end - due).max() + TOLERANCE
        if self.has_commands:
            self._expected = self._expected + self._shift(joints - due, now)
        elif not len(in_flight):
            if np.abs(end - joints).max() <= TOLERANCE:
                self._predictor.end(joints)
                self.stop()
                self._expected = joints
                if self._is_punctual:  # then frames from before this sample will do, which saves a fifth of a step
                    self.rested_for = now - self._lag - self._sent[-1][0]
            elif is_still:
                if np.abs(end - joints).max() < SMALL_CORRECTION:
                    self._legs[0] = Leg(joints, end, max(self._legs[0].speed, CORRECTION_SPEED))
                self._predictor.end(joints)
                self._expected = joints
                self.corrections += 1
        return np.asarray(asked)

    def _shift(self, surprise: Array, now: float) -> Array:
        """How much of a moving arm's `surprise` to believe.

        Along the leg, a sample is only as exact as the lag is known. Across it, no lag is to blame: dropped commands
        cost slow joints a larger share than fast ones.
        """
        along = self._legs[0].along(surprise)
        speed = np.abs(self._turns(now - self._lag - LAG_DOUBT, math.inf)).max(initial=0) / SLOT
        across = _beyond(surprise - along, TOLERANCE / 2)
        if len(self._legs) == 1 and along @ self.error < 0:
            return across  # a late sample looks like a slow arm, and making up for it would overshoot
        return np.asarray(across + _beyond(along, speed * LAG_DOUBT + TOLERANCE / 2))

    def _turns(self, after: float, until: float) -> Array:
        return np.array([turn for sent_at, turn in self._sent if after < sent_at <= until]).reshape(-1, JOINTS)
