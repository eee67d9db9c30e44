"""The episode manager of a physical arm: it resets by putting the cube back, and scores by fingers and hand height."""

import math
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent.evaluation.trial_results import Results
from mico_dqn_agent.inference.policy import Policy
from mico_env.episode import Episode, episode_rng
from mico_env.motion.grip import Grip
from mico_env.specs import CLOSE_GRIP, OPEN_GRIP
from mico_interfaces.msg import Decision, StepResult, TimeStep
from mico_nodes.episodes import Episodes
from mico_nodes.messages import observation_array, seconds
from mico_nodes.node import GraphError
from mico_nodes.session import dated
from mico_real_bringup.driver import JOINTS
from mico_real_bringup.scripted_moves import ScriptedMoves
from mico_real_bringup.supervised import HaltedError, Supervised
from mico_real_bringup.trials.scene import Look, Scene

MAX_TURN = math.radians(45)  # of the cube between two trials: a quarter turn is the same cube again
DRY_PERIOD = 1.0  # s
DRY_RUN = "a dry run"


class Trials(Episodes, Supervised):
    def __init__(self) -> None:
        super().__init__()
        torch.set_num_threads(1)
        run = self.parameter("run", "The policy whose eye checks the scene")
        self._is_dry = self.parameter("dry_run", "Only show what the policy would do")
        folder = self.parameter("results", "The folder for the score and each trial's frames")
        self._results = Results(Path(folder or dated("trials")), run)
        self._scene = Scene(Policy.load(run or None))
        self._moves = ScriptedMoves(self, self._mover, self.cell)
        self._grasp: Array | None = None  # the joints at which the fingers last closed
        self._decisions: dict[float, Decision] = {}
        self.create_subscription(Decision, "decision", self._on_decision, 5)

    def health(self) -> tuple[bool, str]:
        return self._is_running or self._activity == DRY_RUN, self._activity

    def details(self) -> dict[str, object]:
        return {
            **super().details(),
            "trials_done": len(self._results.trials),
            "lifted": sum(trial["outcome"] == "lifted" for trial in self._results.trials),
            "episode_steps": self._episode_steps,
            "order": self._order or "none",
            "results": self._results.folder,
        }

    def _compile(self) -> None:
        """Runs what a trial will, so that an arm that was told to start does not stand still and then move."""
        episode = self.task.draw_for(self._suite, np.random.default_rng(0))
        self._scene.sees_it_held(np.zeros(self.cell.camera.image.shape, np.uint8), episode.joints)

    def _on_decision(self, decision: Decision) -> None:
        self._decisions[seconds(decision.header.stamp)] = decision

    def work(self) -> None:
        self._compile()
        self.wait_for_start(self._mover.ready, "the driver and joint_step_server")
        self.wait_for_start(lambda: self._frame, "the camera")
        self.wait_for_start(self._time_steps.get_subscription_count, "the policy")
        while self._is_dry:
            self._activity = DRY_RUN
            self._show_decision()
        self.take_orders("start", "park")
        while not self._work_until_halted():
            pass

    def _work_until_halted(self) -> bool:
        """Whether all is done, the arm parked included."""
        done = self._results.trials
        self._activity = "waiting for the user to arm and start"
        try:
            with self.ordered(f"{len(done)} of {self._episodes} trials are done. P parks the arm."):
                while len(done) < self._episodes and self._order != "park":
                    self._run_trial()
                if len(done) == self._episodes:
                    self._report(self._results.score())
                self._empty_hand(np.array(self.cell.area_center[:2]), 0.0)
                self._moves.rest()
                if len(done) < self._episodes:
                    raise HaltedError("it is parked")
        except (HaltedError, GraphError) as error:
            self._results.add_intervention(str(error))
            self._grasp = None  # people may change the grip of a halted arm
            return False
        return True

    def _run_trial(self) -> None:
        index = len(self._results.trials)
        self._activity = f"episode {index + 1} of {self._episodes}"
        rng = episode_rng(self._seed, index, held_out=True)
        episode = self.task.draw_for(self._suite, rng)
        observation = observation_array(self._frame_from(time.time()))
        if problem := self._scene.picture_problem(observation, self.positions[:JOINTS]):
            raise HaltedError(problem)
        self._empty_hand(episode.object_pose[:2], rng.uniform(-MAX_TURN, MAX_TURN) * (self._suite != "static"))
        self._moves.rise()
        if problem := self._scene.problem(self._looks(episode.joints)):
            raise HaltedError(problem)
        start = self._moves.go(episode.joints)
        if self._order == "park":
            return
        steps: list[TimeStep] = []
        self._decisions.clear()
        try:
            for step in self._play(start, seconds(start.stamp), self._episode_steps, scored=True):
                steps.append(step)
        finally:  # a trial that is cut short counts as a failure
            if steps:
                outcome = "lifted" if steps[-1].terminated else "timed out" if steps[-1].truncated else "halted"
                trial = self._results.add_trial(self._episode_of(steps), outcome)
                self.get_logger().info(
                    f"{self._activity}: {outcome} after {trial['steps']} steps, {trial['seconds']:.0f} s"
                )

    def _episode_of(self, steps: list[TimeStep]) -> Episode:
        times = [seconds(step.image.header.stamp) for step in steps]
        unanswered = Decision(q_values=[math.nan] * len(self.task.grips))
        return Episode(
            images=np.array([observation_array(step.image) for step in steps]),
            joints=np.array([step.joints for step in steps]),
            gripper_closed=np.array([step.gripper_closed for step in steps]),
            actions=np.array([step.action for step in steps[1:]], int),
            times=np.array(times),
            q_values=np.array([self._decisions.get(at, unanswered).q_values for at in times]),
        )

    def _empty_hand(self, place: Array, turn: float) -> None:
        if self._moves.grip.may_hold:
            self._moves.set_down(place, turn, self._grasp)
        self._grasp = None

    def _looks(self, start: Array) -> Iterator[Look]:
        def look(result: StepResult) -> Look:
            return Look(observation_array(self._frame_from(seconds(result.stamp))), np.array(result.joints))

        yield look(self._moves.go(start, OPEN_GRIP))
        for joints in self._scene.second_looks:
            yield look(self._moves.attempt(joints))

    def _is_abandoned(self, is_answered: bool) -> bool:
        return is_answered and self._order == "park"

    def _measure(self, result: StepResult, after: float, now: float) -> tuple[Array, bool]:
        if not result.gripper_closed:
            self._grasp = None
        elif self._grasp is None:
            self._grasp = np.array(result.joints)
        look = partial(self._scene.sees_it_held, observation_array(self._frame), np.array(result.joints))
        return np.zeros(()), self._grasp is not None and self.task.verdict(self._grasp, self.positions, look)

    def _hold(self, result: StepResult, until: float) -> None:
        self._frame_from(until - self.cell.camera.latency)
        self._moves.go(np.array(result.joints), CLOSE_GRIP, regrip=True)

    def _show_decision(self) -> None:
        """The bridge cannot be armed, so the step server refuses the policy's answer."""
        frame = self._frame_from(time.time())
        joints = self.positions[:JOINTS]
        self._decisions.clear()
        self._time_steps.publish(
            TimeStep(scored=True, image=frame, joints=joints.tolist(), gripper_closed=self._moves.grip != Grip.OPEN)
        )
        self._frame_from(time.time() + DRY_PERIOD)
        scene = self._scene.problem([Look(observation_array(frame), joints)]) or "the camera and the cube are in place"
        for decision in self._decisions.values():
            action = self.task.action_spec("discrete").name_of(decision.action)
            cube = decision.object_position
            self.get_logger().info(
                f"Dry run: it would take {action}, for a cube at ({cube.x:.2f}, {cube.y:.2f}); {scene}"
            )
