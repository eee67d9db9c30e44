"""The arm's controller as the driver sees it: a queue of velocities, two finger motors and a stop latch.

It checks nothing, like the real one, but records what a real arm would have suffered. Times are on the system clock,
which stamps the messages: so it plays them back exactly, however late this process gets to them.
"""

import math
from collections import Counter, deque

import numpy as np

from mico_description.arm import JOINT_HIGH, JOINT_LOW, JOINT_SPEED
from mico_description.vectors import Array
from mico_real_bringup.driver import HOME, RADIANS_PER_TURN, SLOT
from mico_real_bringup.mock.faults import Faults

QUEUE_SIZE = 2000
HISTORY = 1000  # slots
POSE_SPEED, POSE_GAIN = math.radians(20), 8.0  # of the joint action and of homing


class Firmware:
    def __init__(self, faults: Faults, now: float) -> None:
        self.faults, self.time = faults, now
        self.joints, self.velocities = HOME.copy(), np.zeros(6)
        self.pose_goal: Array | None = None
        self.fingers, self.finger_goal = np.zeros(2), math.nan  # rad; NaN while the motors are off
        self.finger_reach = np.full(2, np.inf)  # how far what they hold lets the motors go
        self.is_stopped = False
        self.history = deque([(now, self.joints)], maxlen=HISTORY)
        self.violations: Counter[str] = Counter()
        self.commands = self.max_rate = self.max_queue = 0
        self.moved_at = self.fingers_moved_at = 0.0
        self._queue: deque[tuple[float, Array]] = deque()  # when each takes effect, if the queue is empty
        self._last_second: deque[float] = deque()
        self._finger_orders: deque[tuple[float, float]] = deque()

    def push(self, velocities: Array, sent_at: float) -> None:
        self._last_second.append(sent_at)
        while self._last_second[0] <= sent_at - 1:
            self._last_second.popleft()
        self.commands, self.max_rate = self.commands + 1, max(self.max_rate, len(self._last_second))
        if not (np.abs(velocities) <= JOINT_SPEED[:6] * 1.001).all():
            self.violations["speed or NaN"] += 1
        if not self.is_stopped and len(self._queue) < QUEUE_SIZE:
            self._queue.append((sent_at + self.faults.latency, np.nan_to_num(velocities)))

    def move_fingers(self, goal: float) -> None:
        """NaN turns their motors off. Like every order, it erases the queue once it has arrived."""
        self._finger_orders.append((self.time + self.faults.latency, goal))

    def stop(self) -> None:
        self.is_stopped, self.pose_goal = True, None
        self.move_fingers(math.nan)

    def advance(self, now: float) -> None:
        while self.time + SLOT <= now:
            self.time += SLOT
            self._move_fingers()
            self._move_arm()
            self.history.append((self.time, self.joints))

    def _move_fingers(self) -> None:
        while self._finger_orders and self._finger_orders[0][0] <= self.time:
            self.finger_goal = self._finger_orders.popleft()[1]
            self._queue = deque(entry for entry in self._queue if entry[0] > self.time)
        if not math.isnan(self.finger_goal):
            goals = np.minimum(self.finger_goal, RADIANS_PER_TURN * np.array(self.faults.finger_stops))
            goals = np.minimum(goals, np.maximum(self.finger_reach, self.fingers))
            reach = self.faults.finger_speed * SLOT
            if (change := (goals - self.fingers).clip(-reach, reach)).any():
                self.fingers, self.fingers_moved_at = self.fingers + change, self.time

    def _wanted(self) -> Array:
        waiting = next((n for n, (due, _) in enumerate(self._queue) if due > self.time), len(self._queue))
        self.max_queue = max(self.max_queue, waiting)
        if waiting:
            wanted = self._queue.popleft()[1]
            return np.asarray(
                self.faults.speed_share * wanted * (np.abs(wanted) >= math.radians(self.faults.min_speed_deg))
            )
        if self.pose_goal is None:
            return np.zeros(6)
        return np.asarray((POSE_GAIN * (self.pose_goal - self.joints)).clip(-POSE_SPEED, POSE_SPEED))

    def _move_arm(self) -> None:
        if not (self._queue or self.pose_goal is not None or self.velocities.any() or any(self.faults.joystick_deg)):
            return
        wanted = (self._wanted() + np.radians(self.faults.joystick_deg)).clip(-JOINT_SPEED[:6], JOINT_SPEED[:6])
        gain = math.radians(self.faults.acceleration_deg) * SLOT
        self.velocities = wanted.clip(self.velocities - gain, self.velocities + gain)
        if self.velocities.any():
            self.joints, self.moved_at = self.joints + self.velocities * SLOT, self.time
            if ((self.joints < JOINT_LOW[:6]) | (self.joints > JOINT_HIGH[:6])).any():
                self.violations["a joint's range"] += 1
