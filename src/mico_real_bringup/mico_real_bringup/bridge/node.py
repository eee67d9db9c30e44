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

from mico_interfaces.msg import ArmStatus
from mico_nodes import frames
from mico_nodes.messages import arrival, from_seconds, read_trajectory
from mico_nodes.network import is_opted_out
from mico_nodes.node import BACKLOG, Node
from mico_real_bringup.bridge.commanders import TRAJECTORY_TOPICS
from mico_real_bringup.bridge.feedback import read_sample, steady_arrival
from mico_real_bringup.bridge.follower import Follower
from mico_real_bringup.bridge.link import Link
from mico_real_bringup.bridge.monitor import Monitor
from mico_real_bringup.bridge.tuning import Tuning
from mico_real_bringup.bridge.watchdog import HALT_AFTER, Watchdog
from mico_real_bringup.driver import ARM, JOINTS, RADIANS_PER_TURN, SLOT
from mico_real_bringup.reasons import BY_USER

IDLE_PERIOD = 0.03  # s
SILENCE_NOTICE = 10.0  # s
VISIBLE_SPEED = math.radians(8)  # per s: a slower joint may leave two frames equal
MAX_CORRECTIONS = 10
NEVER_ARMED = "it has not been armed"
DRY_RUN = "this is a dry run"
PULL = "The fingers were moving, for which the driver also sends the arm to its last commanded pose"


class Bridge(Node):
    def __init__(self) -> None:
        super().__init__("bridge")
        cell = self.cell
        self._is_dry = self.parameter("dry_run", "Only listen to the driver")
        tuning = Tuning.of(self)
        self._link = Link(self)
        self._fingers = self._link.fingers
        self._frames = self.resolve_topic_name(frames.TOPIC)
        nodes = self.parameter("watched", "The nodes whose death halts the arm")
        feedback = self._link.joint_topic, self._link.finger_topic
        self._watchdog = Watchdog(feedback, self._frames, nodes, cell.camera.latency, self._is_in_graph)
        self._follower = Follower(tuning.max_speed, tuning.acceleration, tuning.lag)
        self._monitor = Monitor(tuning.torque_jump)
        self._start_pose = self._joints = cell.start_joints
        self._status = ArmStatus(reason=DRY_RUN if self._is_dry else NEVER_ARMED)
        self._halts = 0
        self._is_releasing = False
        self._flaw: str | None = None  # what is wrong with the latest joint state

        self._joint_states = self.create_publisher(JointState, "joint_states", 5)
        self._statuses = self.create_publisher(ArmStatus, "arm_status", BACKLOG)
        self.create_subscription(JointState, self._link.joint_topic, self._on_joints, qos_profile_sensor_data)
        self.create_subscription(self._link.messages.FingerPosition, self._link.finger_topic, self._on_fingers, 1)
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

    def details(self) -> dict[str, object]:
        silences = self._watchdog.silences(time.monotonic())
        return {
            "armed": self._status.armed,
            "moving": self._status.moving,
            "halts": self._halts,
            "feedback_flaw": self._flaw or "none",
            "corrections": self._follower.corrections,
            **{f"silence_s {source}": round(s, 2) if s < math.inf else "never heard" for source, s in silences.items()},
        }

    @property
    def _is_live(self) -> bool:
        """Whether the bridge has the driver started, so that the arm can move and must be watched."""
        return bool(self._status.armed or self._is_releasing)

    def _is_in_graph(self, node: str) -> bool:
        return (node, self.get_namespace()) in self.get_node_names_and_namespaces()

    def work(self) -> None:
        checked_at = time.monotonic()
        try:
            while True:
                wait = self._link.due - time.monotonic() if self._follower.has_commands else IDLE_PERIOD
                self.spin(min(max(wait, 0.0), IDLE_PERIOD))
                now = time.monotonic()
                if self._is_live and now - checked_at > HALT_AFTER:
                    self._halt(
                        f"the bridge did not run for {now - checked_at:.1f} s, as on a computer that is too busy"
                    )
                self._tick(now)
                checked_at = now
        finally:
            if self._is_live:
                self._halt("the bridge is shutting down")
                time.sleep(0.1)  # for the stop to leave this process

    def _report_silence(self) -> None:
        topics = [source for source in self._watchdog.never_heard() if source.startswith("/")]
        reach = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
        where = f"within the discovery range {reach}" if is_opted_out() else "on this computer"
        notice = (
            f"nothing has arrived on {' or '.join(topics)}. Is its node running in "
            f"ROS domain {self.context.get_domain_id()}, {where}?"
        )
        if topics:
            self.get_logger().error(notice)
        if not (self._status.armed or self._halts):
            self._status.reason = notice if topics else DRY_RUN if self._is_dry else NEVER_ARMED
            self._publish_status()

    def _tick(self, now: float) -> None:
        if self._silence(now):
            self.drain(0.0)  # the silence may be this process's own
        if not self._is_live:
            return
        if problem := self._silence(now) or self._fingers.settle(now):
            self._halt(problem)
        elif self._is_releasing:
            if not self._fingers.is_moving:
                self._halt("the grip was released")
        elif self._fingers.is_moving:  # a finger goal erases the driver's queue
            return
        elif self._follower.has_commands:
            if now >= self._link.due:
                self._command(now, self._watchdog.should_pause(now))
        elif self._fingers.wanted is not None and not self._follower.is_moving and not self._watchdog.should_pause(now):
            self._fingers.send(now)

    def _silence(self, now: float) -> str | None:
        if self._is_releasing:
            return self._watchdog.feedback_problem(now, self._fingers.is_stalling)
        if self._status.armed:
            return self._watchdog.problem(now, self._fingers.is_moving, self._fingers.is_stalling)
        return None

    def _command(self, now: float, is_paused: bool) -> None:
        velocities = np.zeros(JOINTS) if is_paused else self._follower.command(now)
        self._link.send(velocities)
        self._monitor.on_command(velocities * SLOT)
        if is_paused:
            self._follower.pause()
        elif np.abs(velocities).max() > VISIBLE_SPEED:
            self._watchdog.on_motion(now)

    def _on_joints(self, message: JointState, info: dict[str, Any]) -> None:
        angles, torques, self._flaw = read_sample(message, self._link.joint_topic)
        now = steady_arrival(info)
        self._halt_for(self._flaw)
        if angles is None:
            return
        self._watchdog.hear(self._link.joint_topic, now)
        # The driver's angles may be several turns on, or jump by one.
        self._joints = ARM.nearest_turn(angles, self._joints if self._is_live else self._start_pose)
        was_moving = self._follower.is_moving
        asked = self._follower.on_sample(self._joints, now)
        collision = None if torques is None else self._monitor.check_torques(torques)
        if problem := collision or self._monitor.check_motion(self._joints, asked):
            self._halt_for(f"{problem}. {PULL}" if self._fingers.is_moving else problem)
        if self._follower.is_moving and self._follower.corrections > MAX_CORRECTIONS:
            self._halt(f"joint {np.abs(self._follower.error).argmax() + 1} does not settle on its target")
        if not self._is_live or (was_moving and not self._follower.is_moving):
            self._monitor.restart(self._joints)
        if np.isfinite(self._fingers.angles).all():
            self._status.stamp = from_seconds(arrival(info))
            self._status.rested_for = self._follower.rested_for
            positions = [*self._joints, *self._fingers.angles]
            self._joint_states.publish(
                JointState(header=Header(stamp=self._status.stamp), name=ARM.position_names, position=positions)
            )
            self._publish_status()

    def _on_fingers(self, message: Any, info: dict[str, Any]) -> None:
        angles = RADIANS_PER_TURN * np.array([message.finger1, message.finger2])
        if not np.isfinite(angles).all():
            self._halt_for(f"{self._link.finger_topic} holds NaN")
            return
        now = steady_arrival(info)
        self._watchdog.hear(self._link.finger_topic, now)
        self._follower.on_poll(now)  # this is the last thing that a status poll publishes
        for moved_at in self._fingers.on_sample(angles, now):
            if self._fingers.is_moving:
                self._watchdog.on_motion(moved_at)

    def _on_frame(self, changed: Bool, info: dict[str, Any]) -> None:
        self._watchdog.hear(self._frames, steady_arrival(info))
        self._watchdog.on_frame(steady_arrival(info), changed.data)

    def _on_heartbeat(self, message: String, info: dict[str, Any]) -> None:
        self._watchdog.hear(message.data, steady_arrival(info))

    def _on_trajectory(self, message: JointTrajectory) -> None:
        if any(self.count_publishers(topic) > 1 for topic in TRAJECTORY_TOPICS):
            self._check_commanders()
        if not self._status.armed:
            return
        course = read_trajectory(message, ARM)
        names = tuple(message.joint_names)
        low = np.minimum(ARM.joint_low, self._joints)
        high = np.maximum(ARM.joint_high, self._joints)
        if course is None or names not in (ARM.joint_names, ARM.finger_names):
            self._halt("a trajectory was malformed or held NaN")
        elif names == ARM.finger_names:
            self._fingers.request(course.points[-1, 0])
        elif (course.points != course.points.clip(low, high)).any():
            self._halt("a trajectory left the joints' range")
        else:
            self._follower.follow(*course)

    def _check_commanders(self) -> None:
        if self._is_live:
            self._halt_for(self._link.second_commander())

    async def _start_driver(self, silence: str | None) -> str | None:
        """Undo the driver's own stop, unless `silence` or something else stands against it, which is returned."""
        if self._is_dry:
            return DRY_RUN
        if problem := self._flaw or silence or self._link.obstacle():
            return problem
        halts = self._halts
        await self._link.start()
        if self._halts != halts:
            self._halt(self._status.reason)  # the start may have overtaken that halt's stop
            return str(self._status.reason)
        if not self._is_live:
            self._monitor.forget_torques()  # a person may just have let go
        return None

    async def _on_arm(self, _: Any, response: Any) -> Any:
        if not self._is_live:
            self._watchdog.forget_motions()  # a camera that is still frozen halts the next motion
            if problem := await self._start_driver(self._watchdog.obstacle(time.monotonic())):
                response.message = f"cannot arm: {problem}"
                return response
        if self._is_releasing:
            response.message = "cannot arm: the fingers are opening"
            return response
        if not self._status.armed:
            self._status.armed = True
            self._status.reason = ""
            self.get_logger().info("Armed.")
            self._publish_status()
        response.success = True
        response.message = "armed"
        return response

    async def _on_release(self, _: Any, response: Any) -> Any:
        """A finger goal may move the arm too, so this is watched like any motion."""
        silence = self._watchdog.feedback_problem(time.monotonic())
        if not self._is_live and (problem := await self._start_driver(silence)):
            response.message = f"cannot release: {problem}"
            return response
        if self._status.armed:
            self._halt(BY_USER)
            response.message = "halted first: ask again to open the fingers"
            return response
        if not self._is_releasing:
            self._fingers.request(ARM.finger_open)
            self._fingers.send(time.monotonic())
        self._is_releasing = True
        response.success = True
        response.message = "opening the fingers"
        return response

    def _on_halt(self, _: Any, response: Any) -> Any:
        self._halt(BY_USER)
        response.success = True
        response.message = "halted"
        return response

    def _halt_for(self, reason: str | None) -> None:
        if reason and self._is_live:
            self._halt(reason)

    def _halt(self, reason: str) -> None:
        """The first reason stays on show: what follows it is usually its consequence."""
        if self._is_dry:
            return
        self._link.stop()
        self._follower.stop()
        if self._is_live:
            self._status.reason = reason
            self.get_logger().warning(f"Halted: {reason}.")
        self._status.armed = False
        self._is_releasing = False
        self._halts += 1
        self._publish_status()

    def _publish_status(self) -> None:
        self._status.moving = self._follower.is_moving or self._fingers.is_moving or self._fingers.wanted is not None
        self._statuses.publish(self._status)
