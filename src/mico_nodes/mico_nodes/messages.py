"""Between ROS messages and plain values."""

from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Pose, Quaternion
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from mico_description.arm import Arm
from mico_description.vectors import Array

WORLD_FRAME = "world"
CAMERA_FRAME = "camera_optical_frame"


class Trajectory(NamedTuple):
    times: Array  # s: zero, then each point's
    points: Array  # a row each


def seconds(stamp: Any) -> float:
    """Of a Time or a Duration."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def from_seconds(value: float, kind: Any = Time) -> Any:
    whole, nanoseconds = divmod(round(value * 1e9), 10**9)
    return kind(sec=whole, nanosec=nanoseconds)


def arrival(info: dict[str, Any]) -> float:
    """When a message reached this process, which may be well before its callback runs. `info` is that callback's."""
    return float(info["received_timestamp"] * 1e-9)


def joint_positions(message: JointState, arm: Arm) -> Array:
    """Of the arm's joints and its fingers. NaN for those that are missing."""
    by_name = dict(zip(message.name, message.position, strict=False))
    return np.array([by_name.get(name, np.nan) for name in arm.position_names])


def trajectory_message(names: tuple[str, ...], points: list[Array], times: list[float]) -> JointTrajectory:
    """Stamped zero, which controllers read as 'now'."""
    return JointTrajectory(
        joint_names=names,
        points=[
            JointTrajectoryPoint(positions=point.tolist(), time_from_start=from_seconds(time, Duration))
            for point, time in zip(points, times, strict=True)
        ],
    )


def read_trajectory(message: JointTrajectory, arm: Arm) -> Trajectory | None:
    """None if it is malformed."""
    times = np.array([0.0, *(seconds(point.time_from_start) for point in message.points)])
    points = [point.positions for point in message.points]
    well_formed = points and set(message.joint_names) <= set(arm.position_names) and (np.diff(times) > 0).all()
    if not well_formed or any(len(p) != len(message.joint_names) or not np.isfinite(p).all() for p in points):
        return None
    return Trajectory(times, np.array(points))


def point_message(position: Any) -> Point:
    return Point(**dict(zip("xyz", map(float, position), strict=True)))


def pose_message(pose: Array) -> Pose:
    """From x, y, z and the quaternion w, x, y, z."""
    orientation = Quaternion(**dict(zip("wxyz", map(float, pose[3:]), strict=True)))
    return Pose(position=point_message(pose[:3]), orientation=orientation)


def pose_array(pose: Pose) -> Array:
    position = pose.position
    turn = pose.orientation
    return np.array([position.x, position.y, position.z, turn.w, turn.x, turn.y, turn.z])


def image_message(pixels: Array, header: Header) -> Image:
    """From HxW grey or HxWx3 RGB uint8."""
    height, width = pixels.shape[:2]
    encoding = "mono8" if pixels.ndim == 2 else "rgb8"
    message = Image(header=header, height=height, width=width, encoding=encoding, step=pixels.size // height)
    message.data.frombytes(pixels.tobytes())  # assigning to `data` would check each byte in Python
    return message


def observation_array(message: Image) -> Array:
    return np.frombuffer(message.data, np.uint8).reshape(message.height, message.width)
