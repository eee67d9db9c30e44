"""The only node that commands motion. It checks every goal against the motion limits first."""

import math
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from mico_description.vectors import Array
from mico_interfaces.action import JointStep, MoveTo
from mico_interfaces.msg import ArmStatus, StepResult
from mico_nodes.goals import Goals
from mico_nodes.messages import from_seconds, joint_positions, seconds, trajectory_message
from mico_nodes.motion import Motion, grip_time, leg_times, sweeps
from mico_nodes.node import BACKLOG, LATCHED, GraphError, Node
from mico_nodes.planner import Planner, RefusedError, Stage

LONG_MOVE = 0.1  # m
MAX_DURATION = 600  # s
BRIDGE_TIMEOUT = 1.0  # s of silence from a physical back end


@dataclass
class _Job:
    goal: Any
    stages: list[Stage]  # those not yet begun
    starts_at: float  # on the joint states' clock
    motion: Motion | None = None


class JointStepServer(Node):
    heartbeat_period = 0.04
    is_ready = False

    def __init__(self) -> None:
        super().__init__("joint_step_server")
        max_step = math.radians(self.parameter("max_step_deg", "The largest increment in a JointStep"))
        self._arm = arm = self.cell.arm
        self._actions = self.task.action_spec("discrete")
        self._planner = Planner(self.cell, max_step)
        self._speed = self.parameter("speed", "Share of each joint's top speed, above 0 and at most 1")
        self._tolerance = math.radians(self.parameter("tolerance_deg", "How near its target a joint has arrived"))
        self._settle_time = self.parameter("settle_time", "How long a late motion may make no headway before it fails")
        self._move_speed = self.parameter("move_speed", "Of a physical arm's fastest link in a MoveTo, in m/s")
        self._preview_time = self.parameter("preview_time", "How long rviz shows a physical arm's long move first")
        if not (0 < self._speed <= 1 and self._move_speed > 0):
            raise GraphError("speed must be above 0 and at most 1, and move_speed above 0")
        sweeps(arm, [self.cell.start_joints] * 2)  # compile now
        self._positions: Array | None = None  # of the joints and the fingers
        self._stamp = from_seconds(0)
        self._heard_at = 0.0
        self._status = ArmStatus(armed=not self.is_physical, reason="the bridge has not reported")
        self._rested_at = 0.0  # when the last motion ended
        self._job: _Job | None = None
        self._last_reason = ""
        self._outcomes = Counter[int]()
        self._goals = Goals(self)
        self._arm_controller = self.create_publisher(JointTrajectory, "arm_controller/joint_trajectory", 1)
        self._gripper_controller = self.create_publisher(JointTrajectory, "gripper_controller/joint_trajectory", 1)
        self._done = self.create_publisher(StepResult, "step_done", LATCHED)
        self.create_subscription(JointState, "joint_states", self._on_joint_state, qos_profile_sensor_data)
        if self.is_physical:
            self._preview = self.create_publisher(JointTrajectory, "planned_path", 1)
            self._halts = self.create_publisher(String, "halt_request", 1)
            self.create_subscription(ArmStatus, "arm_status", self._on_status, BACKLOG)

    def work(self) -> None:
        """Goals are taken only once the back end both reports and listens."""
        self.wait_for_start(self._connected, "the back end")
        self._goals.serve(JointStep, "joint_step", self._accept)
        self._goals.serve(MoveTo, "move_to", self._accept)
        self.is_ready = True
        try:
            while True:
                self.spin(0.1)
                if self.is_physical and time.monotonic() - self._heard_at > BRIDGE_TIMEOUT:
                    self._fail("the bridge is silent", halt=True)
        finally:
            self._fail("the server is shutting down", halt=True)

    @property
    def _fingers(self) -> Array:
        assert self._positions is not None
        return self._positions[self._arm.joint_count :]

    def _increments(self, step: JointStep.Goal) -> Array:
        return np.array(step.increments or np.zeros(self._arm.joint_count))

    def _connected(self) -> bool:
        listening = self._arm_controller.get_subscription_count() and self._gripper_controller.get_subscription_count()
        return self._positions is not None and bool(listening)

    def health(self) -> tuple[bool, str]:
        if not self._connected():
            return False, "waiting for joint_states and both controllers"
        return not self._last_reason, self._last_reason or "ready"

    def details(self) -> dict[str, object]:
        return {
            "moving": self._job is not None,
            "gripper_closed": self._planner.closed,
            "goals_done": self._outcomes[StepResult.DONE],
            "goals_refused": self._outcomes[StepResult.REFUSED],
            "goals_failed": self._outcomes[StepResult.FAILED],
        }

    def _on_joint_state(self, message: JointState) -> None:
        positions = joint_positions(message, self._arm)
        if np.isfinite(positions).all():
            if self._positions is None or not self._status.armed:  # people move a halted arm
                self._planner.restart(positions)
                self._rested_at = seconds(message.header.stamp)
            self._positions = positions
            self._stamp = message.header.stamp
            self._heard_at = time.monotonic()
            self._follow()

    def _on_status(self, status: ArmStatus) -> None:
        self._status = status
        if not status.armed:
            self._fail(f"halted: {status.reason}")
        self._follow()

    def _accept(self, goal: Any) -> None:
        try:
            stages = self._plan(goal.request)
        except RefusedError as refusal:
            self._finish(goal, StepResult.REFUSED, str(refusal))
            return
        self._job = _Job(goal, stages, seconds(self._stamp))
        path = stages[0].waypoints
        if self.is_physical and isinstance(goal.request, MoveTo.Goal) and sweeps(self._arm, path).sum() > LONG_MOVE:
            self._preview.publish(trajectory_message(self._arm.joint_names, path, [0.0] * len(path)))
            self._job.starts_at += self._preview_time
        else:
            self._begin(self._job)

    def _plan(self, request: Any) -> list[Stage]:
        assert self._positions is not None
        is_step = isinstance(request, JointStep.Goal)
        if not self._status.armed:
            raise RefusedError(f"not armed: {self._status.reason}")
        # A physical arm is some way past its last joint state, so no path can be checked from there.
        if (self._job or self._status.moving) and (is_step or self.is_physical):
            raise RefusedError("the arm is moving")
        if is_step:
            if 0 < seconds(request.observed) < self._rested_at:
                raise RefusedError("it answers a frame from before the last motion")
            return self._planner.step(self._positions, self._increments(request), request.gripper)
        if not 0 <= request.duration <= MAX_DURATION:
            raise RefusedError(f"a move lasts from 0 to {MAX_DURATION} s")
        stages = self._planner.move(self._positions, np.array(request.joints), request.gripper, request.regrip)
        self._fail("replaced by a MoveTo")
        return stages

    def _begin(self, job: _Job) -> None:
        assert self._positions is not None
        stage = job.stages.pop(0)
        request = job.goal.request
        self._planner.begin(stage)
        if stage.closed is None:
            is_move = isinstance(request, MoveTo.Goal)
            link_speed = self._move_speed if is_move and self.is_physical else None
            times = leg_times(self._arm, stage.waypoints, self._speed, link_speed, request.duration if is_move else 0.0)
            self._arm_controller.publish(trajectory_message(self._arm.joint_names, stage.waypoints[1:], times))
        else:
            points = [self._fingers, np.full_like(self._fingers, self._arm.finger_angle(stage.closed))]
            times = [1e-3, grip_time(self._arm)]
            self._gripper_controller.publish(trajectory_message(self._arm.finger_names, points, times))
        job.motion = Motion(stage, times[-1], seconds(self._stamp))

    def _follow(self) -> None:
        job = self._job
        now = seconds(self._stamp)
        if job is None or self._positions is None or (self.is_physical and self._status.stamp != self._stamp):
            return
        if job.goal.is_cancel_requested:
            self._fail("cancelled")
        elif job.motion is None:
            if now >= job.starts_at:
                self._begin(job)
        else:
            lag = job.motion.lag(self._planner.measured(self._positions), now)
            fingers_at_rest = job.motion.fingers_at_rest(self._fingers, now)
            overdue = now > job.motion.due + self._settle_time
            if self._status.moving:  # the bridge has its own, closer watch for stalls
                return
            if lag.max() > self._tolerance:
                if overdue:
                    self._fail(f"joint {lag.argmax() + 1} stalled {math.degrees(lag.max()):.1f}° short", halt=True)
            elif job.stages:
                self._begin(job)
            elif fingers_at_rest or overdue:
                self._job = None
                self._rested_at = now - self._status.rested_for
                self._finish(job.goal, StepResult.DONE)

    def _fail(self, reason: str, halt: bool = False) -> None:
        """End the motion under way, if any, and hold the arm where it is. With `halt`, a physical arm stays halted."""
        if self._job and self._positions is not None:
            goal = self._job.goal
            self._job = None
            self._rested_at = seconds(self._stamp)
            self._planner.target = self._planner.measured(self._positions)
            if halt and self.is_physical:
                self._halts.publish(String(data=reason))
            elif self._status.armed:
                self._arm_controller.publish(trajectory_message(self._arm.joint_names, [self._planner.target], [0.05]))
            self._finish(goal, StepResult.FAILED, reason)

    def _finish(self, goal: Any, outcome: int, reason: str = "") -> None:
        assert self._positions is not None
        stamp = from_seconds(self._rested_at) if outcome == StepResult.DONE else self._stamp
        result = StepResult(outcome=outcome, reason=reason, stamp=stamp, gripper_closed=self._planner.closed)
        result.joints = self._planner.measured(self._positions).tolist()
        self._last_reason = reason
        self._outcomes[outcome] += 1
        is_step = isinstance(goal.request, JointStep.Goal)
        if is_step:
            result.observed = goal.request.observed
            result.action = self._actions.index_of(self._increments(goal.request), goal.request.gripper)
            self._done.publish(result)
        self._goals.finish(goal, (JointStep if is_step else MoveTo).Result(step=result), outcome == StepResult.DONE)
