"""Trains on Robox and on every step of the graph, and tells the policy node when there are new weights."""

import time
from collections import deque
from pathlib import Path

import numpy as np

from mico_dqn_agent.experience import Experience, TimeSteps
from mico_dqn_agent.replay import SUCCEEDED, TIMED_OUT
from mico_dqn_agent.run import Run
from mico_dqn_agent.trainer import Trainer
from mico_dqn_agent.training import Budget, Training, training
from mico_env.camera import observation_pinhole
from mico_env.keypoints import keypoints_of
from mico_interfaces.msg import Progress, TimeStep
from mico_nodes.messages import observation_array, seconds
from mico_nodes.node import BACKLOG, LATCHED, Node, run_node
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
        self._pinhole, self._status = observation_pinhole(self._run.cell.camera), "starting"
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
        with training(self._run, self._resume, self._budget, use_robox=not self._graph_only) as sitting:
            self._train(sitting)
        if not sitting.trainer.has_learned:
            self.get_logger().warning(UNTRAINED)
        self.get_logger().info(f"saved {sitting.trainer.steps:,} steps in {self._run.folder}")
        self._report(sitting, finished=True)
        self._inbox.clear()
        for subscription in list(self.subscriptions):
            self.destroy_subscription(subscription)
        super().work()

    def _train(self, sitting: Training) -> None:
        assert isinstance(sitting.trainer, Trainer)
        graph = sitting.trainer.graph
        if not (self._graph_only or sitting.finished or self.interrupt.is_set()):
            sitting.advance()  # it compiles in silence; until the first report, the episode manager says that it waits
        shared_at, logged_at, trained_up_to = -np.inf, time.monotonic(), graph.replay.written
        while not (sitting.finished or self.interrupt.is_set()):
            if time.monotonic() - shared_at >= self._share_period:
                sitting.trainer.save_policy()
                self._report(sitting, finished=False)
                shared_at = time.monotonic()
            if time.monotonic() - logged_at >= LOG_PERIOD:
                self.get_logger().info(self._status)
                logged_at = time.monotonic()
            self._collect(graph)
            if not self._graph_only or graph.replay.written >= trained_up_to + STEPS_PER_ROUND or sitting.out_of_time:
                sitting.advance()
                trained_up_to = graph.replay.written
        self._collect(graph)  # what came during the last round belongs in the checkpoint too

    def _collect(self, graph: Experience) -> None:
        self.drain(0.02 if self._graph_only else 0.0)
        while self._inbox and seconds(self._inbox[0].image.header.stamp) <= self._object.latest_time:
            self._store(graph, self._inbox.popleft())

    def _store(self, graph: Experience, step: TimeStep) -> None:
        if (step.episode, step.step) != self._expected:
            graph.cut_episodes()
        self._expected = (step.episode, step.step + 1)
        joints, position = np.array(step.joints), self._object.position(seconds(step.image.header.stamp))
        status = SUCCEEDED * step.terminated + TIMED_OUT * step.truncated
        state = observation_array(step.image), joints, step.gripper_closed, max(step.action, 0), step.reward, status
        labels = position[None], keypoints_of(self._pinhole, joints, position)
        graph.record(TimeSteps(*(np.array([value]) for value in (*state, *labels))))

    def _report(self, sitting: Training, finished: bool) -> None:
        trainer, rate = sitting.trainer, sitting.success_rate
        assert isinstance(trainer, Trainer)
        self._status = (
            f"{trainer.steps:,} steps, {trainer.graph.replay.written:,} of them from the graph; success {rate:.0%}"
        )
        self._progress.publish(
            Progress(steps=trainer.steps, epsilon=trainer.epsilon, success_rate=rate, finished=finished)
        )


def main() -> None:
    run_node(Learner)


if __name__ == "__main__":
    main()
