"""The back end on Kinova's driver. It holds the halt: while it is not armed, nothing that it is sent moves the arm."""

import math
import os
import time
from typing import Any

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Header, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from mico_description.arm import ARM_JOINTS, FINGER_JOINTS, JOINT_HIGH, JOINT_LOW, JOINT_SPEED, JOINTS
from mico_description.kinematics import nearest_turn
from mico_env.actions import FINGER_OPEN
from mico_interfaces.msg import ArmStatus
from mico_nodes import frames
from mico_nodes.messages import arrival, from_seconds, joint_positions, trajectory_arrays
from mico_nodes.node import BACKLOG, GraphError, Node, run_node
from mico_real_bringup.bridge.commanders import TRAJECTORY_TOPICS, second_commander
from mico_real_bringup.bridge.fingers import Fingers
from mico_real_bringup.bridge.follower import Follower
from mico_real_bringup.bridge.monitor import Monitor
from mico_real_bringup.bridge.watchdog import HALT_AFTER, HALT_FINGERS_AFTER, Watchdog
from mico_real_bringup.driver import PORT_HELP, RADIANS_PER_TURN, SLOT, joint_fields, port_named
from mico_real_bringup.reasons import BY_USER

PERIOD, LATENESS = SLOT * 1.002, 0.002  # s: a command may be this late, and still no second holds more than 100
IDLE_PERIOD = 0.03
SILENCE_NOTICE = 10.0  # s
VISIBLE_SPEED = math.radians(8)
MAX_CORRECTIONS = 10
NEVER_ARMED, DRY_RUN = "it has not been armed", "this is a dry run"


class Bridge(Node):
    def __init__(self) -> None:
        super().__init__("bridge")
        cell, port = self.cell_parameter(), port_named(self.parameter("port", PORT_HELP))
        self._driver = self.resolve_topic_name(self.parameter("driver", "The prefix of the driver's names"))
        self._is_dry = self.parameter("dry_run", "Only listen to the driver")
        max_speed = math.radians(self.parameter("max_speed_deg", "Of any joint, per second"))
        acceleration = math.radians(self.parameter("acceleration_deg", "Of the commands, per second squared"))
        lag = self.parameter("lag", "From a velocity command to its effect in the feedback")
        torque_jump = self.parameter("torque_jump", "The share of a joint's rated torque that counts as a collision")
        if not (0 < max_speed <= JOINT_SPEED[0] and acceleration > 0 and 0 <= lag <= 0.5 and torque_jump > 0):
            raise GraphError(
                "max_speed_deg must be up to 36, lag up to 0.5, and acceleration_deg and torque_jump over 0"
            )
        self._feedback = f"{self._driver}/{port.joint_states}"
        self._finger_feedback = f"{self._driver}/out/finger_position"
        self._frames = self.resolve_topic_name(frames.TOPIC)
        nodes = self.parameter("watched", "The nodes whose death halts the arm")
        self._watchdog = Watchdog((self._feedback, self._finger_feedback, self._frames), nodes, cell.camera.latency)
        self._follower, self._monitor = Follower(max_speed, acceleration, lag), Monitor(torque_jump)
        self._start_pose = self._joints = np.radians(cell.start.joints_deg)
        self._status = ArmStatus(reason=DRY_RUN if self._is_dry else NEVER_ARMED)
        self._halts, self._is_releasing = 0, False
        self._nonsense: str | None = None  # what is wrong with the latest joint state
        self._due = 0.0  # when the next velocity may go, on the steady clock

        messages, services, actions = port.interfaces()
        self._fingers = Fingers(self, self._driver, messages, actions)
        self._velocity = messages.JointVelocity
        self._velocities = self.create_publisher(self._velocity, f"{self._driver}/in/joint_velocity", 1)
        self._stop = self.create_client(services.Stop, f"{self._driver}/in/stop")
        self._start = self.create_client(services.Start, f"{self._driver}/in/start")
        self._joint_states = self.create_publisher(JointState, "joint_states", 5)
        self._statuses = self.create_publisher(ArmStatus, "arm_status", BACKLOG)
        self.create_subscription(JointState, self._feedback, self._on_joints, qos_profile_sensor_data)
        self.create_subscription(messages.FingerPosition, self._finger_feedback, self._on_fingers, 1)
        self.create_subscription(Bool, "camera/changed", self._on_frame, 5)
        self.create_subscription(String, "heartbeat", self._on_heartbeat, 20)
        self.create_subscription(String, "halt_request", lambda message: self._halt(message.data), 5)
        for topic in TRAJECTORY_TOPICS:
            self.create_subscription(JointTrajectory, topic, self._on_trajectory, 1)
        waiting = ReentrantCallbackGroup()  # these two wait for the driver
        self.create_service(Trigger, "arm", self._on_arm, callback_group=waiting)
        self.create_service(Trigger, "release", self._on_release, callback_group=waiting)
        self.create_service(Trigger, "halt", self._on_halt)
        self.every(1.0, self._check_commanders)
        self.every(SILENCE_NOTICE, self._report_silence)
        self._publish_status()

    def health(self) -> tuple[bool, str]:
        return self._status.armed, "armed" if self._status.armed else f"halted: {self._status.reason}"

    def work(self) -> None:
        checked_at = time.monotonic()
        try:
            while True:
                wait = self._due - time.monotonic() if self._follower.has_commands else IDLE_PERIOD
                self.spin(min(max(wait, 0.0), IDLE_PERIOD))
                now = time.monotonic()
                if self._status.armed and now - checked_at > HALT_AFTER:
                    self._halt("the bridge was frozen: this computer is too busy")
                self._tick(now)
                checked_at = now
        finally:
            if self._status.armed or self._is_releasing:
                self._halt("the bridge is shutting down")
                time.sleep(0.1)  # for the stop to leave this process

    def _report_silence(self) -> None:
        topics = [source for source in self._watchdog.never_heard() if source.startswith("/")]
        reach = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
        notice = (
            f"nothing has arrived on {' or '.join(topics)}. Is its node running in "
            f"ROS domain {self.context.get_domain_id()}, within the discovery range {reach}?"
        )
        if topics:
            self.get_logger().error(notice)
        if not (self._status.armed or self._halts):
            self._status.reason = notice if topics else DRY_RUN if self._is_dry else NEVER_ARMED
            self._publish_status()

    def _tick(self, now: float) -> None:
        if self._is_releasing:
            problem = self._fingers.settle(now)
            if problem or not self._fingers.is_moving:
                self._halt(problem or "the grip was released")
        if not self._status.armed:
            return
        if self._watchdog.problem(now, self._fingers.is_moving):
            self.drain(0.0)  # the silence may be this process's own
        if problem := self._watchdog.problem(now, self._fingers.is_moving) or self._fingers.settle(now):
            self._halt(problem)
        elif self._fingers.is_moving:  # a finger goal erases the driver's queue
            return
        elif self._follower.has_commands:
            if now >= self._due:
                self._command(now, self._watchdog.should_pause(now))
        elif self._fingers.wanted is not None and not self._follower.is_moving and not self._watchdog.should_pause(now):
            self._fingers.send(now)

    def _command(self, now: float, is_paused: bool) -> None:
        velocities = np.zeros(6) if is_paused else self._follower.command(now)
        self._velocities.publish(self._velocity(**joint_fields(velocities)))
        self._due = max(self._due, time.monotonic() - LATENESS) + PERIOD
        self._monitor.on_command(velocities * SLOT)
        if is_paused:
            self._follower.pause()
        elif np.abs(velocities).max() > VISIBLE_SPEED:
            self._watchdog.on_motion(now)

    def _on_joints(self, message: JointState, info: dict[str, Any]) -> None:
        angles, torques, now = joint_positions(message)[:6], np.array(message.effort[:6] or [0.0] * 6), _steady(info)
        is_sane = len(torques) == 6 and np.isfinite([angles, torques]).all()
        self._nonsense = None if is_sane else f"{self._feedback} holds NaN, or not the joints of an m1n6s200"
        if self._nonsense:
            self._halt_if_armed(self._nonsense)
            return
        self._watchdog.hear(self._feedback, now)
        # The driver's angles may be several turns on, or jump by one.
        self._joints = nearest_turn(angles, self._joints if self._status.armed else self._start_pose)
        was_moving, asked = self._follower.is_moving, self._follower.on_sample(self._joints, now)
        self._halt_if_armed(self._monitor.check_torques(torques) or self._monitor.check_motion(self._joints, asked))
        if self._follower.is_moving and self._follower.corrections > MAX_CORRECTIONS:
            self._halt(f"joint {np.abs(self._follower.error).argmax() + 1} does not settle on its target")
        if not self._status.armed or (was_moving and not self._follower.is_moving):
            self._monitor.restart(self._joints)
        if np.isfinite(self._fingers.angles).all():
            self._status.stamp, self._status.rested_for = from_seconds(arrival(info)), self._follower.rested_for
            positions = [*self._joints, *self._fingers.angles]
            self._joint_states.publish(
                JointState(header=Header(stamp=self._status.stamp), name=JOINTS, position=positions)
            )
            self._publish_status()

    def _on_fingers(self, message: Any, info: dict[str, Any]) -> None:
        angles = RADIANS_PER_TURN * np.array([message.finger1, message.finger2])
        if not np.isfinite(angles).all():
            self._halt_if_armed(f"{self._finger_feedback} holds NaN")
            return
        self._watchdog.hear(self._finger_feedback, _steady(info))
        for moved_at in self._fingers.on_sample(angles, _steady(info)):
            if self._fingers.is_moving:
                self._watchdog.on_motion(moved_at)

    def _on_frame(self, changed: Bool, info: dict[str, Any]) -> None:
        self._watchdog.hear(self._frames, _steady(info))
        self._watchdog.on_frame(_steady(info), changed.data)

    def _on_heartbeat(self, message: String, info: dict[str, Any]) -> None:
        self._watchdog.hear(message.data, _steady(info))

    def _on_trajectory(self, message: JointTrajectory) -> None:
        if any(self.count_publishers(topic) > 1 for topic in TRAJECTORY_TOPICS):
            self._check_commanders()
        if not self._status.armed:
            return
        course, names = trajectory_arrays(message), tuple(message.joint_names)
        low, high = np.minimum(JOINT_LOW[:6], self._joints), np.maximum(JOINT_HIGH[:6], self._joints)
        if course is None or names not in (ARM_JOINTS, FINGER_JOINTS):
            self._halt("a trajectory was malformed or held NaN")
        elif names == FINGER_JOINTS:
            self._fingers.request(course[1][-1, 0])
        elif (course[1] != course[1].clip(low, high)).any():
            self._halt("a trajectory left the joints' range")
        else:
            self._follower.follow(*course)

    def _check_commanders(self) -> None:
        if self._status.armed:
            self._halt_if_armed(second_commander(self, self._driver, self._feedback))

    def _obstacle(self) -> str | None:
        """What stands against arming."""
        silence, problem = self._watchdog.worst(time.monotonic())
        if self._nonsense:
            return self._nonsense
        if silence > HALT_FINGERS_AFTER:
            return problem
        if self._is_releasing:
            return "the fingers are opening"
        return second_commander(self, self._driver, self._feedback)

    async def _start_driver(self) -> str | None:
        """Undo the driver's own stop. Returns what went wrong, if anything."""
        if self._is_dry:
            return DRY_RUN
        if not (self._start.service_is_ready() and self._stop.service_is_ready() and self._fingers.ready()):
            return f"{self._driver} does not offer in/start, in/stop and finger_positions"
        halts = self._halts
        await self._start.call_async(self._start.srv_type.Request())
        if self._halts == halts:
            return None
        self._halt(self._status.reason)  # the start may have overtaken that halt's stop
        return str(self._status.reason)

    async def _on_arm(self, _: Any, response: Any) -> Any:
        if not self._status.armed:
            self._watchdog.forget_motions()  # a camera that is still frozen halts the next motion
            if problem := self._obstacle() or await self._start_driver():
                response.message = f"cannot arm: {problem}"
                return response
            self._status.armed, self._status.reason = True, ""
            self._monitor.forget_torques()  # a person may just have let go
            self.get_logger().info("Armed.")
            self._publish_status()
        response.success, response.message = True, "armed"
        return response

    async def _on_release(self, _: Any, response: Any) -> Any:
        if self._status.armed:
            self._halt(BY_USER)
            response.message = "halted first: ask again to open the fingers"
            return response
        if problem := await self._start_driver():
            response.message = f"cannot release: {problem}"
            return response
        self._fingers.request(FINGER_OPEN)
        if self._fingers.wanted is not None:
            self._fingers.send(time.monotonic())
        self._is_releasing, response.success, response.message = True, True, "opening the fingers"
        return response

    def _on_halt(self, _: Any, response: Any) -> Any:
        self._halt(BY_USER)
        response.success, response.message = True, "halted"
        return response

    def _halt_if_armed(self, reason: str | None) -> None:
        if reason and self._status.armed:
            self._halt(reason)

    def _halt(self, reason: str) -> None:
        """The first reason stays on show: what follows it is usually its consequence."""
        if self._is_dry:
            return
        self._stop.call_async(self._stop.srv_type.Request())  # erases its queue, and stops the fingers
        self._follower.stop()
        self._fingers.forget()
        if self._status.armed or self._is_releasing:
            self._status.reason = reason
            self.get_logger().warning(f"Halted: {reason}.")
        self._status.armed, self._is_releasing, self._halts = False, False, self._halts + 1
        self._publish_status()

    def _publish_status(self) -> None:
        self._status.moving = self._follower.is_moving or self._fingers.is_moving or self._fingers.wanted is not None
        self._statuses.publish(self._status)


def _steady(info: dict[str, Any]) -> float:
    """A message's arrival on the steady clock."""
    return time.monotonic() - min(max(time.time() - arrival(info), 0.0), HALT_AFTER)


def main() -> None:
    run_node(Bridge)


if __name__ == "__main__":
    main()
