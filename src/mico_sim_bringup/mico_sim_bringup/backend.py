"""The back end's topics around a simulator that this process steps.

While a trajectory is under way, time runs as fast as it can and only the last frame is published.
Otherwise it runs at the speed of the wall clock, as on a real arm.
"""

import time
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory

from mico_interfaces.msg import Progress
from mico_interfaces.srv import PlaceObject
from mico_nodes.messages import (
    CAMERA_FRAME,
    WORLD_FRAME,
    Trajectory,
    from_seconds,
    image_message,
    pose_array,
    pose_message,
    read_trajectory,
)
from mico_nodes.node import LATCHED, Node
from mico_sim_bringup import simulators
from mico_sim_bringup.simulator import is_pose


class Backend(Node):
    def __init__(self) -> None:
        super().__init__("backend")
        self._real_time = self.parameter("real_time", "Move at the real arm's speed, publishing every frame")
        kind = simulators.named(self.parameter("simulator", "A file of simulators/"))
        self._simulator = kind(self.task, self.parameter("world", "The SDF file that gazebo/world.py wrote"))
        self._names = self.cell.arm.position_names
        self._ticks = 1  # a stamp of zero would mean "none"
        self._due = 0.0  # when the next tick is, on the steady clock
        self._targets = self._simulator.positions()
        self._courses: dict[int, Trajectory] = {}  # of each moving joint
        self._joint_states = self.create_publisher(JointState, "joint_states", 5)
        self._frames = self.create_publisher(Image, "camera/image_raw", 5)
        self._poses = self.create_publisher(PoseStamped, "object/pose", 200)
        self._clock_topic = self.create_publisher(Clock, "clock", 1)
        for controller in ("gripper_controller", "arm_controller"):
            self.create_subscription(JointTrajectory, f"{controller}/joint_trajectory", self._on_trajectory, 1)
        self.create_service(PlaceObject, "object/place", self._on_place)
        self.create_subscription(Progress, "progress", self._on_progress, LATCHED)

    def _on_progress(self, progress: Progress) -> None:
        self._simulator.is_training = not progress.finished

    @property
    def _now(self) -> float:
        return self._ticks * self._simulator.tick_seconds

    def _on_trajectory(self, message: JointTrajectory) -> None:
        if (course := read_trajectory(message, self.cell.arm)) is None:
            self.get_logger().error("rejected a malformed trajectory")
            return
        times, points = course
        measured = self._simulator.positions()
        for name, positions in zip(message.joint_names, points.T, strict=True):
            joint = self._names.index(name)
            self._courses[joint] = Trajectory(self._now + times, np.array([measured[joint], *positions]))

    def _on_place(self, request: Any, response: Any) -> Any:
        pose = pose_array(request.pose)
        props = np.array([pose_array(prop) for prop in request.props])
        response.success = all(map(is_pose, (pose, *props))) and len(props) in (0, len(self.task.furniture.props))
        if response.success:
            if len(props):
                self._simulator.place_props(props)
            self._simulator.place_object(pose, request.appearance)
            self._due = 0.0
        return response

    def work(self) -> None:
        while True:
            hurrying = bool(self._courses) and not self._real_time
            self.spin(0.0 if hurrying else max(self._due - time.monotonic(), 0.0))
            if (self._courses and not self._real_time) or time.monotonic() >= self._due:
                started = time.monotonic()
                self._tick()
                self._due = (started if self._real_time else time.monotonic()) + self._simulator.tick_seconds

    def _tick(self) -> None:
        self._ticks += 1
        for joint, (times, positions) in self._courses.items():
            self._targets[joint] = np.interp(self._now, times, positions)
        self._courses = {joint: course for joint, course in self._courses.items() if course.times[-1] > self._now}
        self._simulator.tick(self._targets)
        stamp = from_seconds(self._now)
        positions = self._simulator.positions().tolist()
        self._joint_states.publish(JointState(header=Header(stamp=stamp), name=self._names, position=positions))
        if self._real_time or not self._courses:
            pose = pose_message(self._simulator.object_pose())
            self._poses.publish(PoseStamped(header=Header(stamp=stamp, frame_id=WORLD_FRAME), pose=pose))
            self._frames.publish(image_message(self._simulator.frame(), Header(stamp=stamp, frame_id=CAMERA_FRAME)))
            self._clock_topic.publish(Clock(clock=stamp))
