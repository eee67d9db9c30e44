"""Between ROS messages and plain values."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from mico_description.vectors import Array

WORLD_FRAME, CAMERA_FRAME = "world", "camera"


def seconds(stamp: Any) -> float:
    """Of a Time or a Duration."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def from_seconds(value: float, kind: Any = Time) -> Any:
    whole, nanoseconds = divmod(round(value * 1e9), 10**9)
    return kind(sec=whole, nanosec=nanoseconds)


def point_message(position: Any) -> Point:
    return Point(**dict(zip("xyz", map(float, position), strict=True)))


def pose_message(pose: Array) -> Pose:
    """From x, y, z and the quaternion w, x, y, z."""
    orientation = Quaternion(**dict(zip("wxyz", map(float, pose[3:]), strict=True)))
    return Pose(position=point_message(pose[:3]), orientation=orientation)


def pose_array(pose: Pose) -> Array:
    position, turn = pose.position, pose.orientation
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
