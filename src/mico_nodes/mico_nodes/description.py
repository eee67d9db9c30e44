"""The cell's camera as ROS's tools know one: its frames in the URDF, and its CameraInfo."""

from xml.etree.ElementTree import SubElement, fromstring, tostring

import numpy as np
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo

from mico_description.vectors import Array
from mico_env.cell import Camera, Cell
from mico_env.vision.pinhole import camera_pose, frame_pinhole
from mico_nodes.messages import CAMERA_FRAME, WORLD_FRAME

BODY_FRAME = "camera_link"  # x forward, y left, z up
OPTICAL_RPY = (-np.pi / 2, 0.0, -np.pi / 2)  # of the optical frame in it: x right, y down, z forward


def body_angles(optical_axes: Array) -> Array:
    """Roll, pitch and yaw of a camera's body, given its optical axes as columns."""
    body = Rotation.from_matrix(optical_axes) * Rotation.from_euler("xyz", OPTICAL_RPY).inv()
    return np.asarray(body.as_euler("xyz", suppress_warnings=True))  # looking straight down, any of the answers will do


def description_with_camera(cell: Cell, **xacro: str) -> str:
    robot = fromstring(cell.arm.description(**xacro))
    pose = camera_pose(cell.camera)
    for parent, child, position, angles in (
        (WORLD_FRAME, BODY_FRAME, pose[:, 3], body_angles(pose[:, :3])),
        (BODY_FRAME, CAMERA_FRAME, (0, 0, 0), OPTICAL_RPY),
    ):
        SubElement(robot, "link", name=child)
        joint = SubElement(robot, "joint", name=f"{child}_joint", type="fixed")
        SubElement(joint, "parent", link=parent)
        SubElement(joint, "child", link=child)
        SubElement(joint, "origin", xyz=" ".join(map(str, position)), rpy=" ".join(map(str, angles)))
    return tostring(robot, encoding="unicode")


def camera_info(camera: Camera, width: int, height: int) -> CameraInfo:
    """Of the whole frame. In ROS a pixel's centre has whole coordinates; in `Pinhole` its corner has."""
    _, focal, center_x, center_y = frame_pinhole(camera, width, height)
    intrinsics = np.array([[focal, 0, center_x - 0.5], [0, focal, center_y - 0.5], [0, 0, 1]])
    return CameraInfo(
        width=width,
        height=height,
        distortion_model="plumb_bob",
        d=[camera.k1, 0.0, 0.0, 0.0, 0.0],
        k=intrinsics.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([intrinsics, np.zeros(3)]).ravel(),
    )
