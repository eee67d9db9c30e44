"""Works the fingers, one goal at a time. The driver aborts a good grasp, so only where they settle counts."""

import math
from typing import Any

import numpy as np
from rclpy.action import ActionClient

from mico_description.vectors import Array
from mico_env.motion.grip import CLOSED_BEYOND
from mico_nodes.node import Node
from mico_real_bringup.driver import CLOSED_TURNS, RADIANS_PER_TURN

STILL_WITHIN = 20 * RADIANS_PER_TURN
START_TIME = 0.5  # s
REST_TIME = 0.25  # s
TIMEOUT = 8.0  # s


class Fingers:
    def __init__(self, node: Node, driver: str, messages: Any, actions: Any) -> None:
        self._position = messages.FingerPosition
        self._goal = actions.SetFingersPosition.Goal
        self._client = ActionClient(node, actions.SetFingersPosition, f"{driver}/finger_positions")
        self.angles = np.full(2, np.nan)
        self.wanted: float | None = None  # the angle to send next
        self._target: float | None = None  # of the goal under way
        self._ending: Any = None  # its acceptance, then its result
        self._travel = 0.0  # between the last two samples
        self._sent_at = self._moved_at = self._sample_at = -math.inf

    def ready(self) -> bool:
        return bool(self._client.server_is_ready())

    @property
    def is_moving(self) -> bool:
        return self._target is not None

    @property
    def is_stalling(self) -> bool:
        """A goal is under way, and the samples show them at rest."""
        return self.is_moving and self._sample_at > max(self._sent_at, self._moved_at) + REST_TIME

    def request(self, angle: float) -> None:
        self.wanted = None if angle == self._target else angle

    def forget(self) -> None:
        """Never cancel a goal: the driver answers that by starting again, even after a stop."""
        self.wanted = self._target = self._ending = None

    def send(self, now: float) -> None:
        assert self.wanted is not None
        turns = min(max(self.wanted / RADIANS_PER_TURN, 0.0), float(CLOSED_TURNS))
        self._target = self.wanted
        self.wanted = None
        self._sent_at = now
        self._ending = self._client.send_goal_async(self._goal(fingers=self._position(finger1=turns, finger2=turns)))
        self._ending.add_done_callback(self._on_accepted)

    def _on_accepted(self, acceptance: Any) -> None:
        if acceptance is self._ending and acceptance.result().accepted:
            self._ending = acceptance.result().get_result_async()

    def on_sample(self, angles: Array, now: float) -> list[float]:
        """Returns times since the previous sample at which they were moving."""
        previous = self._sample_at
        earlier_travel = self._travel
        self._travel = float(np.abs(angles - self.angles).max())
        self._sample_at = now
        self.angles = angles
        if not self._travel > STILL_WITHIN:
            return []
        self._moved_at = now
        if not earlier_travel > STILL_WITHIN:  # they may only just have started
            return []
        share = min(self._travel / earlier_travel, 1.0)  # until they stopped
        return [previous + quarter / 4 * share * (now - previous) for quarter in range(4)]

    def settle(self, now: float) -> str | None:
        """Ends a goal that is over. Returns a reason to halt, if it went wrong."""
        if self._target is None:
            return None
        is_still = self._sample_at > max(self._sent_at + START_TIME, self._moved_at + REST_TIME)
        if not (is_still and self._ending.done()):  # a goal that ends by stalling erases the velocities sent before
            return "the fingers never came to rest" if now > self._sent_at + TIMEOUT else None
        closing = self._target > CLOSED_BEYOND
        self._target = None
        if closing != (self.angles.max() > CLOSED_BEYOND):
            turns = " and ".join(f"{angle / RADIANS_PER_TURN:.0f}" for angle in self.angles)
            return f"the fingers did not {'close' if closing else 'open'}: they stopped at {turns} turns"
        return None
