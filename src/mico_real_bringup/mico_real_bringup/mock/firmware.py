"""The arm's controller as the driver sees it: a queue of velocities, two finger motors and a stop latch.

It checks nothing, like the real one, but records what a real arm would have suffered. Times are on the system clock,
which stamps the messages: so it plays them back exactly, however late this process gets to them.
"""

import math
from collections import Counter, deque

import numpy as np

from mico_description.vectors import Array
from mico_real_bringup.driver import ARM, GAP, HOME, JOINTS, MAX_ACCELERATION, RADIANS_PER_TURN, SLOT
from mico_real_bringup.mock.faults import Faults

QUEUE_SIZE = 2000
HISTORY = 1000  # slots
POSE_SPEED = math.radians(20)  # per s, of the joint action, of homing and of a finger goal's pull
POSE_GAIN = 8.0  # per s
IDLE = 0.1  # s without a velocity that end a motion
ARRIVED = math.radians(0.01)


class Firmware:
    def __init__(self, faults: Faults, now: float) -> None:
        self.faults = faults
        self.time = now
        self.joints = HOME.copy()
        self.velocities = np.zeros(JOINTS)
        self.pose_goal: Array | None = None
        self.fingers = np.zeros(2)  # rad
        self.finger_goal = math.nan  # while the motors are off
        self.finger_reach = np.full(2, np.inf)  # how far what they hold lets the motors go
        self.shortfall = np.zeros(JOINTS)  # by which the bench's obstacles have kept the arm behind `joints`
        self.is_stopped = False
        self.busy_until = 0.0  # the driver gives no feedback before
        self.history = deque([(now, self.joints)], maxlen=HISTORY)
        self.violations: Counter[str] = Counter()
        self.commands = self.dropped = self.grips = self.max_rate = self.max_queue = 0
        self.moved_at = self.fingers_moved_at = 0.0
        self._queue: deque[tuple[float, Array]] = deque()  # when each takes effect, if the queue is empty
        self._last_second: deque[float] = deque()
        self._finger_orders: deque[tuple[float, float, bool]] = deque()
        self._previous = -math.inf, np.zeros(JOINTS)  # the last velocity message, and when it was sent
        self._lead = np.zeros(JOINTS)  # of the last commanded pose over `joints`
        self._is_pulling = False  # towards that pose
        self._played_at = -math.inf  # the last velocity

    @property
    def is_at_pose(self) -> bool:
        return self.pose_goal is None or bool(np.abs(self.pose_goal - self.joints).max() <= ARRIVED)

    def push(self, velocities: Array, sent_at: float) -> None:
        self._last_second.append(sent_at)
        while self._last_second[0] <= sent_at - 1:
            self._last_second.popleft()
        self.commands += 1
        self.max_rate = max(self.max_rate, len(self._last_second))
        if not (np.abs(velocities) <= ARM.joint_speed[:JOINTS] * 1.001).all():
            self.violations["speed or NaN"] += 1
        self._check_acceleration(velocities, sent_at)
        if not self.is_stopped and len(self._queue) < QUEUE_SIZE:
            self._queue.append((sent_at + self.faults.latency, np.nan_to_num(velocities)))

    def _check_acceleration(self, velocities: Array, sent_at: float) -> None:
        """Of the commands as they were sent. Zeros or a gap are a stop, for which the arm brakes as it can."""
        previous_at, previous = self._previous
        self._previous = (sent_at, velocities)
        change = np.abs(velocities - previous).max()
        if sent_at - previous_at > GAP:
            change = min(change, np.abs(velocities).max())
        if velocities.any() and change > MAX_ACCELERATION * SLOT * 1.001:
            self.violations["acceleration"] += 1

    def end_poll(self, now: float) -> None:
        """The driver's subscription holds one message: of those sent during a status poll, it gets the last, now."""
        due = now + self.faults.latency
        missed = []
        while self._queue and self._queue[-1][0] > due - self.faults.poll_time:
            missed.append(self._queue.pop())
        during = [velocities for at, velocities in missed if at <= due]
        self._queue.extend([(due, velocities) for velocities in during[:1]])
        self._queue.extend(entry for entry in reversed(missed) if entry[0] > due)
        self.dropped += len(during[1:])

    def move_fingers(self, goal: float, pulls_arm: bool = True) -> None:
        """The driver sends the last commanded pose along, so an arm that was kept from that pose makes for it."""
        self._finger_orders.append((self.time + self.faults.latency, goal, pulls_arm))

    def interrupt(self) -> None:
        """Turns the fingers' motors off. Like every order, it erases the queue once it has arrived."""
        self.move_fingers(math.nan, pulls_arm=False)

    def stop(self) -> None:
        self.is_stopped = True
        self.pose_goal = None
        self.interrupt()

    def advance(self, now: float) -> None:
        while self.time + SLOT <= now:
            self.time += SLOT
            self._move_fingers()
            self._move_arm()
            self.history.append((self.time, self.joints))

    def _move_fingers(self) -> None:
        while self._finger_orders and self._finger_orders[0][0] <= self.time:
            _, self.finger_goal, self._is_pulling = self._finger_orders.popleft()
            self.grips += not math.isnan(self.finger_goal)
            self._queue = deque(entry for entry in self._queue if entry[0] > self.time)
        if not math.isnan(self.finger_goal):
            goals = np.minimum(self.finger_goal, RADIANS_PER_TURN * np.array(self.faults.finger_stops))
            goals = np.minimum(goals, np.maximum(self.finger_reach, self.fingers))
            reach = self.faults.finger_speed * SLOT
            if (change := (goals - self.fingers).clip(-reach, reach)).any():
                self.fingers = self.fingers + change
                self.fingers_moved_at = self.time

    def _wanted(self) -> Array:
        waiting = next((n for n, (due, _) in enumerate(self._queue) if due > self.time), len(self._queue))
        self.max_queue = max(self.max_queue, waiting)
        if waiting or self.pose_goal is not None or any(self.faults.joystick_deg):
            self._is_pulling = False
        if waiting:
            if self.time - self._played_at > IDLE:
                self._lead = -self.shortfall  # a new motion starts from where the arm is
            self._played_at = self.time
            wanted = self._queue.popleft()[1]
            return np.asarray(
                self.faults.speed_share * wanted * (np.abs(wanted) >= math.radians(self.faults.min_speed_deg))
            )
        if self.pose_goal is not None:
            self._lead = -self.shortfall  # a pose replaces what was commanded before
            return _towards(self.pose_goal - self.joints)
        return _towards(self._lead + self.shortfall) if self._is_pulling else np.zeros(JOINTS)

    def _move_arm(self) -> None:
        is_driven = self._queue or self.pose_goal is not None or self._is_pulling or any(self.faults.joystick_deg)
        if not (is_driven or self.velocities.any()):
            return
        wanted = (self._wanted() + np.radians(self.faults.joystick_deg)).clip(
            -ARM.joint_speed[:JOINTS], ARM.joint_speed[:JOINTS]
        )
        gain = math.radians(self.faults.acceleration_deg) * SLOT
        self.velocities = wanted.clip(self.velocities - gain, self.velocities + gain)
        turn = self.velocities * SLOT
        if not self._is_pulling:
            self._lead = self._lead + turn
        if turn.any() and not self.faults.block_arm:
            self.joints = self.joints + turn
            self._lead = self._lead - turn
            self.moved_at = self.time
            if ((self.joints < ARM.joint_low) | (self.joints > ARM.joint_high)).any():
                self.violations["a joint's range"] += 1


def _towards(error: Array) -> Array:
    """The velocities of position control."""
    return np.asarray((POSE_GAIN * error * (np.abs(error) > ARRIVED)).clip(-POSE_SPEED, POSE_SPEED))
