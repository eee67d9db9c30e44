"""Resets the cell, pairs each finished step with the first frame from after it, and keeps the score."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.action import ActionClient
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from mico_description.vectors import Array
from mico_dqn_agent.files import write_atomically
from mico_dqn_agent.score import describe, score
from mico_env import actions, lift
from mico_env.limits import Limits
from mico_interfaces.action import MoveTo
from mico_interfaces.msg import Progress, StepResult, TimeStep
from mico_nodes.messages import seconds
from mico_nodes.node import BACKLOG, LATCHED, GraphError, Node, run_node
from mico_nodes.simulated_object import SimulatedObject

PARKING = (0.0, 3.0)  # x, y: out of the arm's way while it resets
TRAINING_OFFSET = 2**32  # keeps the graph's training episodes apart from those of the learner's own Robox


class EpisodeManager(Node):
    def __init__(self) -> None:
        super().__init__("episode_manager")
        self._cell = self.cell_parameter()
        self._episodes = self.parameter("episodes", "How many episodes to score before exiting")
        self._suite = self.parameter("suite", "How episodes are drawn: varied or static")
        self._seed = self.parameter("seed", "Of the episodes")
        self._score_file = self.parameter("score_file", "Where to write the score as JSON; empty for nowhere")
        self._training = self.parameter("train", "Play training episodes until the learner finishes, then score")
        self._training_steps = self.parameter("training_steps", "The most steps in a training episode")
        self._start_timeout = self.parameter("start_timeout", "How long the other nodes may take to come up")
        self._timeout = self.parameter("step_timeout", "How long a step, a move or a frame may take")
        self._limits, self._started_episodes, self._status = Limits.of(self._cell), 0, "waiting for the graph"
        self._frame: Image | None = None
        self._result: StepResult | None = None
        self._progress: Progress | None = None
        self._abandon = self._answered = False
        self._object, self._mover = SimulatedObject(self), ActionClient(self, MoveTo, "move_to")
        self._time_steps = self.create_publisher(TimeStep, "time_step", BACKLOG)
        self.create_subscription(Image, "camera/observation", lambda message: setattr(self, "_frame", message), 1)
        self.create_subscription(StepResult, "step_done", self._on_step_done, LATCHED)
        self.create_subscription(Progress, "progress", lambda message: setattr(self, "_progress", message), LATCHED)
        self.create_service(Trigger, "reset", self._on_reset)

    def health(self) -> tuple[bool, str]:
        return self._started_episodes > 0, self._status

    def _on_step_done(self, result: StepResult) -> None:
        self._result = result

    def _on_reset(self, _: Any, response: Any) -> Any:
        self._abandon = response.success = True
        return response

    def work(self) -> None:
        self.wait_until(self._object.ready, self._start_timeout, "object/pose and object/place from the back end")
        self.wait_until(lambda: self._frame, self._start_timeout, "a frame on camera/observation")
        self.wait_until(self._mover.server_is_ready, self._start_timeout, "joint_step_server and the arm's controllers")
        if self._training:
            self.wait_until(lambda: self._progress, self._start_timeout, "the learner")
            while not self._training_finished():
                self._play(TRAINING_OFFSET + self._started_episodes, scored=False)
        outcomes: list[tuple[bool, int, float]] = []
        while len(outcomes) < self._episodes:
            outcomes += self._play(len(outcomes), scored=True)
        successes, steps, durations = zip(*outcomes, strict=True)
        result = score(successes, steps, sum(steps) / sum(durations))
        self.get_logger().info(describe(result))
        if self._score_file:
            write_atomically(Path(self._score_file), (json.dumps(result) + "\n").encode())

    def _training_finished(self) -> bool:
        return self._progress is not None and bool(self._progress.finished)

    def _play(self, index: int, scored: bool) -> list[tuple[bool, int, float]]:
        """The episode's success, steps and seconds, reset included; or nothing, if it was abandoned."""
        self._status = name = f"episode {index + 1} of {self._episodes}" if scored else "training episode"
        self._abandon, started = False, time.monotonic()
        result, after = self._reset(lift.episode_rng(self._seed, index, held_out=scored))
        self._started_episodes += 1
        progress, limit = None, lift.MAX_STEPS if scored else self._training_steps
        for step in range(limit + 1):
            frame, new_progress, success = self._look(result.joints, after)
            message = TimeStep(
                episode=self._started_episodes, step=step, scored=scored, image=frame, action=result.action
            )
            message.joints, message.gripper_closed = result.joints, result.gripper_closed
            message.reward = 0.0 if progress is None else float(lift.reward(progress, new_progress, success))
            message.terminated, message.truncated = success, not success and step == limit
            self._time_steps.publish(message)
            if message.terminated or message.truncated:
                break
            waiting_since = time.monotonic()
            answer = self._next_result(frame)
            if answer is None or (not scored and self._training_finished()):
                return []
            if not self._answered:  # the policy was still loading
                self._answered, started = True, started + time.monotonic() - waiting_since
            result, after, progress = answer, seconds(answer.stamp), new_progress
        self.get_logger().info(f"{name}: {'lifted in' if success else 'no lift after'} {step} steps")
        return [(success, step, time.monotonic() - started)]

    def _reset(self, rng: np.random.Generator) -> tuple[StepResult, float]:
        """The arm's state, and the time from which frames show the new episode."""
        episode = lift.draw_episode(self._cell, self._limits, self._suite, rng)
        appearance = int(rng.integers(2**32))
        self._object.place(np.array([*PARKING, self._cell.rest_height, 1, 0, 0, 0]), appearance, self._timeout)
        result = self._move(episode.joints)
        if result.outcome == StepResult.REFUSED:  # a wandering policy can end up where no straight line leads back
            self._move(np.radians(self._cell.start.joints_deg))
            result = self._move(episode.joints)
        if result.outcome != StepResult.DONE:
            raise GraphError(f"cannot move to the episode's start: {result.reason}")
        return result, max(seconds(result.stamp), self._object.place(episode.object_pose, appearance, self._timeout))

    def _move(self, joints: Array, grip: int = actions.OPEN_GRIP, duration: float = 0.0) -> StepResult:
        goal = self._mover.send_goal_async(MoveTo.Goal(joints=joints, gripper=grip, duration=duration))
        self.wait_until(goal.done, self._timeout, "joint_step_server to accept a move")
        outcome = goal.result().get_result_async()
        self.wait_until(outcome.done, 4 * self._timeout, "the arm to reach the episode's start")
        return outcome.result().result.step

    def _look(self, joints: Array, after: float, held: bool = False) -> tuple[Image, Array, bool]:
        """The first frame exposed from `after` on, the reward's potential, and success."""

        def fresh() -> bool:
            return self._frame is not None and min(seconds(self._frame.header.stamp), self._object.latest_time) >= after

        self.wait_until(fresh, self._timeout, "a new frame on camera/observation, with object/pose")
        assert self._frame is not None
        now = seconds(self._frame.header.stamp)
        progress, lifted = lift.measure(self._cell, np.array(joints), self._object.position(max(now, after)))
        if lifted and not held:
            self._move(joints, actions.KEEP_GRIP, lift.HOLD_SECONDS)  # a simulator runs a commanded wait at full speed
            return self._look(joints, now + lift.HOLD_SECONDS, held=True)
        return self._frame, progress, bool(lifted)

    def _next_result(self, frame: Image) -> StepResult | None:
        """How the policy's answer to `frame` ended, or None after a call to `reset`."""

        def answered() -> bool:
            return self._result is not None and bool(self._result.observed == frame.header.stamp)

        self._result = None
        timeout = self._timeout if self._answered else self._start_timeout
        self.wait_until(lambda: self._abandon or answered(), timeout, "the policy's step to finish")
        return None if self._abandon else self._result


def main() -> None:
    run_node(EpisodeManager)


if __name__ == "__main__":
    main()
