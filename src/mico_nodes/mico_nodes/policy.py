"""Answers each time step with a joint step. While training, it follows the learner's weights and explores."""

import math
import uuid

import numpy as np
import torch
from std_msgs.msg import Header
from unique_identifier_msgs.msg import UUID

from mico_dqn_agent.inference.policy import Policy
from mico_interfaces.action import JointStep
from mico_interfaces.msg import Decision, Progress, TimeStep
from mico_nodes.messages import WORLD_FRAME, observation_array, point_message
from mico_nodes.node import LATCHED, Node

SendGoal = JointStep.Impl.SendGoalService


class PolicyNode(Node):
    heartbeat_period = 0.25
    is_ready = False

    def __init__(self) -> None:
        super().__init__("policy")
        torch.set_num_threads(1)  # one image is too small to share out, and idle threads spin
        self._run = self.parameter("run", "A run folder or a shipped policy's name; empty for the default") or None
        self._argmax = self.parameter("argmax", "Turn the rule against oscillation off")
        self._training = self.parameter("train", "Wait for the learner, and reload the run whenever it reports")
        self._rng = np.random.default_rng(self.parameter("seed", "Of the exploration"))
        self._epsilon: float | None = None if self._training else 0.0
        self._policy: Policy | None = None
        # Only the action's goal service: the result comes back as the next time step, and a whole ActionClient
        # would spend a third of this node's time unpacking status lists.
        self._stepper = self.create_client(SendGoal, "joint_step/_action/send_goal")
        if self._training:
            self.create_subscription(Progress, "progress", self._on_progress, LATCHED)

    def health(self) -> tuple[bool, str]:
        return self.is_ready, "ready" if self.is_ready else "waiting for the learner or joint_step_server"

    def details(self) -> dict[str, object]:
        return {"run": self._run or "default", "epsilon": self._epsilon}

    def work(self) -> None:
        self.wait_until(lambda: self._epsilon is not None, math.inf, "the learner")
        self._policy = policy = Policy.load(self._run, self._argmax)
        blank = np.zeros(policy.cell.camera.image.shape, np.uint8)
        policy.act_on(blank, policy.cell.start_joints, False, np.zeros(3))  # compile now
        if policy.action_spec.is_discrete:
            self._decisions = self.create_publisher(Decision, "decision", 1)
        self.wait_until(self._stepper.service_is_ready, math.inf, "joint_step_server")
        self.create_subscription(TimeStep, "time_step", self._on_time_step, LATCHED)
        self.is_ready = True
        super().work()

    def _on_progress(self, progress: Progress) -> None:
        self._epsilon = progress.epsilon
        if self._policy:
            self._policy.reload()

    def _on_time_step(self, step: TimeStep) -> None:
        assert self._policy is not None and self._epsilon is not None
        if step.terminated or step.truncated:
            return
        if step.step == 0:
            self._policy.reset()
        action = self._policy.act_on(observation_array(step.image), step.joints, step.gripper_closed, step.goal)
        if not step.scored and self._rng.random() < self._epsilon:
            action = int(self._rng.integers(self._policy.action_spec.size))
        stamp = step.image.header.stamp
        (increments,), (grip,) = self._policy.action_spec.joint_steps(np.array([action]))
        goal = JointStep.Goal(increments=increments.tolist(), gripper=int(grip), observed=stamp)
        self._stepper.call_async(SendGoal.Request(goal_id=UUID(uuid=list(uuid.uuid4().bytes)), goal=goal))
        if self._policy.action_spec.is_discrete and self._decisions.get_subscription_count():
            decision = Decision(header=Header(stamp=stamp, frame_id=WORLD_FRAME), action=action)
            decision.q_values = self._policy.q_values.tolist()
            decision.object_position = point_message(self._policy.object_position)
            self._decisions.publish(decision)
