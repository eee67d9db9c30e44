"""Trains on Robox and on every step of the graph, and tells the policy node when there are new weights."""

import time
from collections import deque
from pathlib import Path

import numpy as np

from mico_dqn_agent.data.replay import SUCCEEDED, TIMED_OUT
from mico_dqn_agent.learning.experience import TimeSteps
from mico_dqn_agent.learning.q_learner import QLearner
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.training.loop import Budget, Training, open_training
from mico_env.task import Truth
from mico_env.vision.keypoints import keypoints_of
from mico_env.vision.pinhole import observation_pinhole
from mico_interfaces.msg import Progress, TimeStep
from mico_nodes.messages import observation_array, seconds
from mico_nodes.node import BACKLOG, LATCHED, Node
from mico_nodes.simulated_object import ObjectTracker

STEPS_PER_ROUND = 16  # from the graph, when nothing else is learned from
LOG_PERIOD = 15.0  # s
UNTRAINED = "The policy is untrained: the time ran out before the first update of its weights. Give it more seconds."


class Learner(Node):
    def __init__(self) -> None:
        super().__init__("learner")
        self._budget = Budget(None, seconds=self.parameter("seconds", "How long to train, once it has started up"))
        self._resume = self.parameter("resume", "Continue the run from its checkpoint")
        self._graph_only = self.parameter("graph_only", "Learn from the graph's steps alone, with no Robox beside it")
        self._share_period = self.parameter("share_period", "Time between two saves of the policy")
        self._run = Run.plan(
            Path(self.parameter("run", "The run folder to write")),
            self._resume,
            self.parameter("recipe", "A recipe's name or file; empty for the default") or None,
            self.parameter("cell", "The cell file; empty for the default cell") or None,
            self.parameter("seed", "Of the training"),
        )
        self._pinhole = observation_pinhole(self._run.cell.camera)
        self._status = "starting"
        self._shared_at = -np.inf
        self._object = ObjectTracker(self)
        self._inbox: deque[TimeStep] = deque()
        self._expected = (0, 0)  # the episode and step that would follow the last one stored
        self._progress = self.create_publisher(Progress, "progress", LATCHED)
        self.create_subscription(TimeStep, "time_step", lambda step: self._inbox.append(step), BACKLOG)

    def health(self) -> tuple[bool, str]:
        return True, self._status

    def details(self) -> dict[str, object]:
        return {"run": self._run.folder, "seconds_to_train": self._budget.seconds}

    def work(self) -> None:
        self.get_logger().info("Starting Robox and the network.")
        with open_training(self._run, self._resume, self._budget) as training:
            assert isinstance(training.learner, QLearner)
            self._learner = training.learner
            if self._graph_only:
                self._learner.learn_from_graph_alone()
            training.train(lambda: self._between_rounds(training))
            self._collect()  # what came during the last round belongs in the checkpoint too
        if not training.has_learned:
            self.get_logger().warning(UNTRAINED)
        self.get_logger().info(f"saved {self._learner.steps:,} steps in {self._run.folder}")
        self._report(finished=True)
        self._inbox.clear()
        for subscription in list(self.subscriptions):
            self.destroy_subscription(subscription)
        super().work()

    def _between_rounds(self, training: Training) -> bool:
        """Whether to go on. With nothing but the graph to learn from, it waits for new steps."""
        if not (training.is_warm or self._graph_only):
            return not self.interrupt.is_set()  # with no report, the episode manager says that it waits for this round
        wanted = self._learner.graph.replay.written + STEPS_PER_ROUND * self._graph_only
        while not self.interrupt.is_set():
            if time.monotonic() - self._shared_at >= self._share_period:
                training.save_policy()
                self._report(finished=False)
                self._shared_at = time.monotonic()
            self.get_logger().info(self._status, throttle_duration_sec=LOG_PERIOD)
            self._collect()
            if self._learner.graph.replay.written >= wanted or training.out_of_time:
                return True
        return False

    def _collect(self) -> None:
        self.drain(0.02 if self._graph_only else 0.0)
        while self._inbox and seconds(self._inbox[0].image.header.stamp) <= self._object.latest_time:
            self._store(self._inbox.popleft())

    def _store(self, step: TimeStep) -> None:
        if (step.episode, step.step) != self._expected:
            self._learner.graph.cut_episodes()
        self._expected = (step.episode, step.step + 1)
        cell = self._run.cell
        joints = np.array(step.joints)
        position = self._object.position(seconds(step.image.header.stamp))
        row = TimeSteps(
            images=observation_array(step.image).reshape(1, *cell.camera.image.shape).copy(),
            truth=Truth(joints[None], np.array([step.gripper_closed]), position[None, None]),
            keypoints=keypoints_of(cell.arm.record, self._pinhole, joints, position)[None],
            action=np.array([max(step.action, 0)]),
            reward=np.array([step.reward]),
            status=np.array([SUCCEEDED * step.terminated + TIMED_OUT * step.truncated]),
        )
        self._learner.graph.record(row)

    def _report(self, finished: bool) -> None:
        learner = self._learner
        rate = learner.stats.mean().success
        from_graph = learner.graph.replay.written
        self._status = f"{learner.steps:,} steps, {from_graph:,} of them from the graph; success {rate:.0%}"
        self._progress.publish(
            Progress(steps=learner.steps, epsilon=learner.epsilon, success_rate=rate, finished=finished)
        )
