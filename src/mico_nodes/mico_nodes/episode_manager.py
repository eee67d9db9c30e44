"""The episode manager of a simulator: it resets by placing the cube, and scores by the cube's true pose."""

import time
from typing import Any, NamedTuple

import numpy as np
from std_srvs.srv import Trigger

from mico_description.vectors import Array
from mico_dqn_agent.evaluation.score import score
from mico_env.episode import episode_rng
from mico_env.specs import KEEP_GRIP, OPEN_GRIP
from mico_env.task import OUT_OF_SIGHT, upright
from mico_interfaces.msg import Progress, StepResult
from mico_nodes.episodes import Episodes
from mico_nodes.messages import seconds
from mico_nodes.node import LATCHED, GraphError
from mico_nodes.simulated_object import SimulatedObject

TRAINING_OFFSET = 2**32  # keeps the graph's training episodes apart from those of the learner's own Robox


class _Outcome(NamedTuple):
    success: bool
    steps: int
    seconds: float  # the reset included


class EpisodeManager(Episodes):
    def __init__(self) -> None:
        super().__init__()
        self._training = self.parameter("train", "Play training episodes until the learner finishes, then score")
        self._props = np.zeros((0, 3))  # where this episode's are
        self._training_steps = self.parameter("training_steps", "The most steps in a training episode")
        self._progress: Progress | None = None
        self._reset_wanted = False
        self._object = SimulatedObject(self)
        self.create_subscription(Progress, "progress", lambda message: setattr(self, "_progress", message), LATCHED)
        self.create_service(Trigger, "reset", self._on_reset)

    def _on_reset(self, _: Any, response: Any) -> Any:
        self._reset_wanted = response.success = True
        return response

    def work(self) -> None:
        self.wait_for_start(
            self._object.ready, "the simulator to offer object/pose and object/place", self._start_timeout
        )
        self.wait_for_start(lambda: self._frame, "a frame on camera/observation", self._start_timeout)
        self.wait_for_start(self._mover.ready, "joint_step_server and the arm's controllers", self._start_timeout)
        if self._training:
            self.wait_for_start(lambda: self._progress, "the learner", self._start_timeout)
            while not self._training_finished():
                self._run_episode(TRAINING_OFFSET + self._started_episodes)
            self._training = False
        outcomes: list[_Outcome] = []
        while len(outcomes) < self._episodes:
            outcomes += self._run_episode(len(outcomes))
        successes, steps, durations = zip(*outcomes, strict=True)
        self._report(score(successes, steps, sum(steps) / sum(durations)) | {"task": self.get_parameter("task").value})

    def _training_finished(self) -> bool:
        return self._progress is not None and bool(self._progress.finished)

    def _is_abandoned(self, is_answered: bool) -> bool:
        return self._reset_wanted or (is_answered and self._training and self._training_finished())

    def _run_episode(self, index: int) -> list[_Outcome]:
        """Nothing, if it was abandoned."""
        scored = not self._training
        is_first = self._loading_time is None
        self._activity = f"episode {index + 1} of {self._episodes}" if scored else "training episode"
        self._reset_wanted = False
        started = time.monotonic()
        start = self._reset(episode_rng(self._seed, index, held_out=scored))
        *_, last = self._play(*start, self._episode_steps if scored else self._training_steps, scored)
        if not (last.terminated or last.truncated):
            return []
        outcome = "succeeded in" if last.terminated else "no success after"
        self.get_logger().info(f"{self._activity}: {outcome} {last.step} steps")
        duration = time.monotonic() - started - is_first * (self._loading_time or 0.0)
        return [_Outcome(last.terminated, last.step, duration)]

    def _reset(self, rng: np.random.Generator) -> tuple[StepResult, float]:
        """The arm's state, and the time from which frames show the new episode."""
        episode = self.task.draw_for(self._suite, rng)
        appearance = int(rng.integers(2**32))
        self._props = episode.prop_poses[:, :3]
        parked = upright((*OUT_OF_SIGHT, self.cell.rest_height))
        self._object.place(parked, appearance, self._timeout, episode.prop_poses)
        result = self._mover.move(episode.joints, OPEN_GRIP)
        if result.outcome == StepResult.REFUSED:  # a wandering policy can end up where no straight line leads back
            self._mover.move(self.cell.start_joints, OPEN_GRIP)
            result = self._mover.move(episode.joints, OPEN_GRIP)
        if result.outcome != StepResult.DONE:
            raise GraphError(f"cannot move to the episode's start: {result.reason}")
        if not self.task.furniture.is_object_solid:
            self._goal = episode.object_pose[:3].tolist()
            return result, seconds(result.stamp)
        return result, max(seconds(result.stamp), self._object.place(episode.object_pose, appearance, self._timeout))

    def _measure(self, result: StepResult, after: float, now: float) -> tuple[Array, Array]:
        self.wait_until(lambda: self._object.latest_time >= after, self._timeout, "object/pose")
        points = np.vstack((self._goal or self._object.position(now), self._props))[: self.task.point_count]
        (progress,), (is_done,) = self.task.measure(
            np.array([result.joints]), np.array([result.gripper_closed]), points[None]
        )
        return progress, is_done

    def _hold(self, result: StepResult, until: float) -> None:
        # A simulator runs a commanded wait at full speed.
        self._mover.move(result.joints, KEEP_GRIP, self._hold_seconds)
