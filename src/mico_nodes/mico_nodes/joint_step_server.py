"""The only node that commands motion. It checks every goal against the motion limits first."""

import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from rclpy.action import ActionServer, CancelResponse
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from mico_description.arm import ARM_JOINTS, FINGER_JOINTS, JOINTS
from mico_description.kinematics import nearest_turn
from mico_description.vectors import Array
from mico_env import actions
from mico_env.limits import CAUSES, Limits, closed_after
from mico_env.paths import check_move, plan
from mico_interfaces.action import JointStep, MoveTo
from mico_interfaces.msg import StepResult
from mico_nodes.messages import from_seconds, seconds
from mico_nodes.motion import GRIP_TIME, Motion
from mico_nodes.node import LATCHED, GraphError, Node, run_node

CLOSED_BEYOND = 0.5  # rad: fingers found past this at start-up may be holding something


def _trajectory(names: tuple[str, ...], points: list[Array], times: list[float]) -> JointTrajectory:
    """Stamped zero, which controllers read as 'now'."""
    return JointTrajectory(
        joint_names=names,
        points=[
            JointTrajectoryPoint(positions=point.tolist(), time_from_start=from_seconds(time, Duration))
            for point, time in zip(points, times, strict=True)
        ],
    )


class JointStepServer(Node):
    def __init__(self) -> None:
        super().__init__("joint_step_server")
        self._limits = Limits.of(self.cell_parameter())
        self._speed = self.parameter("speed", "Share of each joint's top speed, above 0 and at most 1")
        self._max_step = math.radians(self.parameter("max_step_deg", "The largest increment in a JointStep"))
        self._tolerance = math.radians(self.parameter("tolerance_deg", "How near its target a joint has arrived"))
        self._settle_time = self.parameter("settle_time", "How long a late motion may make no headway before it fails")
        if not 0 < self._speed <= 1:
            raise GraphError(f"speed must be above 0 and at most 1, got {self._speed}")
        self._positions: Array | None = None  # of all eight joints
        self._stamp = from_seconds(0)
        self._target, self._closed = np.zeros(6), False
        self._rested_at = 0.0  # when the last motion ended
        self._active: tuple[Any, Motion] | None = None
        self._results: dict[bytes, StepResult] = {}
        self._last_reason = ""
        plan(self._limits, np.full(6, np.pi), False, np.zeros(6), False)  # compile now, not in mid-motion
        closed_after(False, 0)
        self._arm = self.create_publisher(JointTrajectory, "arm_controller/joint_trajectory", 1)
        self._gripper = self.create_publisher(JointTrajectory, "gripper_controller/joint_trajectory", 1)
        self._done = self.create_publisher(StepResult, "step_done", LATCHED)
        self.create_subscription(JointState, "joint_states", self._on_joint_state, qos_profile_sensor_data)

    def work(self) -> None:
        """Goals are taken only once the back end both reports and listens."""
        self.wait_until(self._connected, math.inf, "the back end")
        for kind, name, start in ((JointStep, "joint_step", self._start_step), (MoveTo, "move_to", self._start_move)):
            ActionServer(
                self,
                kind,
                name,
                lambda goal, kind=kind: kind.Result(step=self._conclude(goal)),
                handle_accepted_callback=start,
                cancel_callback=lambda _: CancelResponse.ACCEPT,
                result_timeout=1,  # every status message lists all the goals that are kept
            )
        try:
            super().work()
        finally:
            self._halt("the server is shutting down")

    def _connected(self) -> bool:
        listening = self._arm.get_subscription_count() and self._gripper.get_subscription_count()
        return self._positions is not None and bool(listening)

    def health(self) -> tuple[bool, str]:
        if not self._connected():
            return False, "waiting for joint_states and both controllers"
        return not self._last_reason, self._last_reason or "ready"

    def _measured(self) -> Array:
        assert self._positions is not None
        return nearest_turn(self._positions[:6], self._target)

    def _on_joint_state(self, message: JointState) -> None:
        by_name = dict(zip(message.name, message.position, strict=False))
        positions = np.array([by_name.get(name, math.nan) for name in JOINTS])
        if not np.isfinite(positions).all():
            return
        if self._positions is None:
            self._target, self._closed = positions[:6], bool(positions[6:].max() > CLOSED_BEYOND)
        self._positions, self._stamp = positions, message.header.stamp
        if self._active is None:
            return
        (goal, motion), now = self._active, seconds(self._stamp)
        lag, fingers_at_rest = motion.lag(self._measured(), now), motion.fingers_at_rest(positions[6:], now)
        overdue = now > motion.due + self._settle_time
        if goal.is_cancel_requested:
            self._halt("cancelled")
        elif lag.max() <= self._tolerance and (fingers_at_rest or overdue):
            self._active, self._rested_at = None, now
            self._finish(goal, StepResult.DONE)
        elif overdue:
            self._halt(f"joint {lag.argmax() + 1} stalled {math.degrees(lag.max()):.1f}° short")

    def _start_step(self, goal: Any) -> None:
        request, increments = goal.request, np.array(goal.request.increments)
        if self._active:
            self._finish(goal, StepResult.REFUSED, "the arm is moving")
        elif not np.abs(increments).max() <= self._max_step or request.gripper > actions.CLOSE_GRIP:
            self._finish(
                goal, StepResult.REFUSED, f"a step is at most {math.degrees(self._max_step):g}° with gripper 0 to 2"
            )
        elif 0 < seconds(request.observed) < self._rested_at:
            self._finish(goal, StepResult.REFUSED, "it answers a frame from before the last motion")
        else:
            # Targets add up, so that error does not drift; but not from a pose that the arm has since left.
            displaced = np.abs(self._measured() - self._target).max() > actions.STEP / 2
            start = self._measured() if displaced else self._target
            closed = bool(closed_after(self._closed, request.gripper))
            cause = check_move(self._limits, start, self._closed, start + increments, closed)
            self._begin(goal, [start, start + increments], cause, closed)

    def _start_move(self, goal: Any) -> None:
        request = goal.request
        if not (
            np.abs(request.joints).max() < 100
            and request.gripper <= actions.CLOSE_GRIP
            and 0 <= request.duration <= 600
        ):
            self._finish(
                goal, StepResult.REFUSED, "a move needs six angles in radians, gripper 0 to 2, and at most 600 s"
            )
            return
        self._halt("replaced by a MoveTo")
        start, closed = self._measured(), bool(closed_after(self._closed, request.gripper))
        target = nearest_turn(np.array(request.joints), start)
        self._begin(goal, *plan(self._limits, start, self._closed, target, closed), closed, request.duration)

    def _begin(self, goal: Any, waypoints: list[Array], cause: int, closed: bool, duration: float = 0.0) -> None:
        if cause:
            self._finish(goal, StepResult.REFUSED, f"blocked by {CAUSES[cause]}")
            return
        assert self._positions is not None
        # Fingers that a simulator started shut, or whose opening was cut short, must open too.
        moves_fingers = closed != self._closed or (not closed and self._positions[6:].max() > CLOSED_BEYOND)
        motion = Motion(waypoints, moves_fingers, self._speed, duration, seconds(self._stamp))
        self._active, self._target, self._closed = (goal, motion), waypoints[-1], closed
        if moves_fingers:
            points = [self._positions[6:], np.full(2, actions.finger_angle(closed))]
            times = [motion.finger_delay + 1e-3, motion.finger_delay + GRIP_TIME]
            self._gripper.publish(_trajectory(FINGER_JOINTS, points, times))
        self._arm.publish(_trajectory(ARM_JOINTS, motion.waypoints, motion.times))

    def _halt(self, reason: str) -> None:
        """Fail the motion under way, if any, and hold the arm where it is."""
        if self._active:
            goal, self._active = self._active[0], None
            self._target, self._rested_at = self._measured(), seconds(self._stamp)
            self._arm.publish(_trajectory(ARM_JOINTS, [self._target], [0.05]))
            self._finish(goal, StepResult.FAILED, reason)

    def _finish(self, goal: Any, outcome: int, reason: str = "") -> None:
        result = StepResult(outcome=outcome, reason=reason, stamp=self._stamp, joints=self._measured())
        result.gripper_closed, self._last_reason = self._closed, reason
        if isinstance(goal.request, JointStep.Goal):
            result.observed = goal.request.observed
            result.action = actions.action_of(goal.request.increments, goal.request.gripper)
            self._done.publish(result)
        self._results[bytes(goal.goal_id.uuid)] = result
        goal.execute()  # only now, so that no callback has to wait for the arm

    def _conclude(self, goal: Any) -> StepResult:
        result = self._results.pop(bytes(goal.goal_id.uuid))
        if goal.is_cancel_requested:
            goal.canceled()
        elif result.outcome == StepResult.DONE:
            goal.succeed()
        else:
            goal.abort()
        return result


def main() -> None:
    run_node(JointStepServer)


if __name__ == "__main__":
    main()
