"""What an episode manager does on every back end: pair each finished step with the first frame from after it."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from mico_description.vectors import Array
from mico_dqn_agent.evaluation.score import describe
from mico_dqn_agent.system.files import write_atomically
from mico_env.task import potential_reward
from mico_interfaces.msg import StepResult, TimeStep
from mico_nodes.messages import seconds
from mico_nodes.mover import Mover
from mico_nodes.node import BACKLOG, LATCHED, Node


class Episodes(Node):
    """A subclass resets the cell, and says how success is measured."""

    def __init__(self) -> None:
        super().__init__("episode_manager")
        self._goal: list[float] = []
        self._hold_seconds = self.task.hold_seconds
        self._episodes = self.parameter("episodes", "How many episodes to score before exiting")
        self._suite = self.parameter("suite", "How episodes are drawn: varied or static")
        self._seed = self.parameter("seed", "Of the episodes")
        self._score_file = self.parameter("score_file", "Where to write the score as JSON; empty for nowhere")
        self._episode_steps = self.parameter("episode_steps", "The most steps in a scored episode")
        self._start_timeout = self.parameter("start_timeout", "How long the other nodes may take to come up")
        self._timeout = self.parameter("step_timeout", "How long a step, a move or a frame may take")
        self._started_episodes = 0
        self._activity = "waiting for the graph"
        self._frame: Image | None = None
        self._result: StepResult | None = None
        self._loading_time: float | None = None  # s that the policy took over its very first answer
        self._mover = Mover(self, self._timeout)
        self._time_steps = self.create_publisher(TimeStep, "time_step", BACKLOG)
        self.create_subscription(Image, "camera/observation", lambda message: setattr(self, "_frame", message), 1)
        self.create_subscription(StepResult, "step_done", lambda message: setattr(self, "_result", message), LATCHED)

    def health(self) -> tuple[bool, str]:
        return self._started_episodes > 0, self._activity

    def details(self) -> dict[str, object]:
        return {"episodes_started": self._started_episodes, "episodes_to_score": self._episodes}

    def _report(self, score: dict[str, Any]) -> None:
        self.get_logger().info(describe(score))
        if self._score_file:
            write_atomically(Path(self._score_file), (json.dumps(score) + "\n").encode())

    def _measure(self, result: StepResult, after: float, now: float) -> tuple[Array, Array | bool]:
        """The reward's potential, and whether the task is done: as near `now` as is known, but not before `after`."""
        raise NotImplementedError

    def _hold(self, result: StepResult, until: float) -> None:
        """Keep the arm where it is, to see whether the success lasts."""
        raise NotImplementedError

    def _is_abandoned(self, is_answered: bool) -> bool:
        """Whether to leave the episode unfinished. Until `is_answered`, the policy's step may still come."""
        raise NotImplementedError

    def _play(self, result: StepResult, after: float, limit: int, scored: bool) -> Iterator[TimeStep]:
        """Publishes an episode's time steps, starting from `result` and the first frame exposed from `after` on."""
        self._started_episodes += 1
        progress = None
        for step in range(limit + 1):
            frame, new_progress, success = self._look(result, after)
            message = TimeStep(
                episode=self._started_episodes, step=step, scored=scored, image=frame, action=result.action
            )
            message.joints = result.joints
            message.gripper_closed = result.gripper_closed
            message.goal = self._goal
            message.reward = 0.0 if progress is None else float(potential_reward(progress, new_progress, success))
            message.terminated = success
            message.truncated = not success and step == limit
            self._time_steps.publish(message)
            yield message
            if message.terminated or message.truncated or (answer := self._next_result(frame)) is None:
                return
            result = answer
            after = seconds(answer.stamp)
            progress = new_progress

    def _frame_from(self, after: float) -> Image:
        def fresh() -> bool:
            return self._frame is not None and seconds(self._frame.header.stamp) >= after

        self.wait_until(fresh, self._timeout, "a new frame on camera/observation")
        return self._frame

    def _look(self, result: StepResult, after: float, held: bool = False) -> tuple[Image, Array, bool]:
        """The first frame exposed from `after` on, the reward's potential, and success."""
        frame = self._frame_from(after)
        now = seconds(frame.header.stamp)
        progress, is_done = self._measure(result, after, now)
        if is_done and (hold := self._hold_seconds) and not held:
            self._hold(result, now + hold)
            return self._look(result, now + hold, held=True)
        return frame, np.asarray(progress), bool(is_done)

    def _next_result(self, frame: Image) -> StepResult | None:
        """How the policy's answer to `frame` ended, or None if the episode is abandoned."""

        def answered() -> bool:
            return self._result is not None and bool(self._result.observed == frame.header.stamp)

        def is_over() -> bool:
            return answered() or self._is_abandoned(False)

        self._result = None
        asked_at = time.monotonic()
        if self._loading_time is None:
            self.wait_for_start(is_over, "the policy's first step", self._start_timeout)
            self._loading_time = time.monotonic() - asked_at
        self.wait_until(is_over, self._timeout, "the policy's step to finish")
        return None if self._is_abandoned(answered()) else self._result
