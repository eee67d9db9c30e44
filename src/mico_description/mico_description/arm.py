"""The xacro's numbers as arrays, in metres and radians.

Body 0 is the base. Joint j (six in the arm, then two fingers) turns body j + 1 about its own z axis.
"""

from xml.etree import ElementTree

import numpy as np

from mico_description.urdf import robot_description
from mico_description.vectors import Array

PREFIX = "m1n6s200_"
ARM_JOINTS = tuple(f"{PREFIX}joint_{number}" for number in range(1, 7))
FINGER_JOINTS = tuple(f"{PREFIX}joint_finger_{number}" for number in (1, 2))
JOINTS = ARM_JOINTS + FINGER_JOINTS
HAND = 6  # the body that carries the fingers


def rotation(roll: float, pitch: float, yaw: float) -> Array:
    """The matrix for URDF's fixed-axis angles."""
    (sr, sp, sy), (cr, cp, cy) = np.sin([roll, pitch, yaw]), np.cos([roll, pitch, yaw])
    about_x = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    about_y = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    about_z = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    return np.asarray(about_z @ about_y @ about_x)


def _attributes(element: ElementTree.Element, tag: str) -> dict[str, str]:
    return next(element.iter(tag)).attrib


def _origin(element: ElementTree.Element) -> Array:
    origin, pose = _attributes(element, "origin"), np.eye(4)
    pose[:3, :3] = rotation(*map(float, origin["rpy"].split()))
    pose[:3, 3] = np.array(origin["xyz"].split(), float)
    return pose


def _half_size(geometry: ElementTree.Element) -> Array:
    if geometry.tag == "box":
        return np.array([float(size) / 2 for size in geometry.attrib["size"].split()])
    radius = float(geometry.attrib["radius"])
    return np.array([radius, radius, float(geometry.attrib["length"]) / 2])


def _body_of(link: str) -> tuple[int, Array]:
    """The body that a link moves with, and the link's pose in it."""
    if link == "world":
        return 0, np.eye(4)
    joint = next(joint for joint in _ROBOT.findall("joint") if _attributes(joint, "child")["link"] == link)
    if joint.attrib["name"] in JOINTS:
        return JOINTS.index(joint.attrib["name"]) + 1, np.eye(4)
    body, pose = _body_of(_attributes(joint, "parent")["link"])
    return body, pose @ _origin(joint)


def _limits(name: str, default: float = np.nan) -> Array:
    return np.array([float(_attributes(joint, "limit").get(name, default)) for joint in _HINGES])


_ROBOT = ElementTree.fromstring(robot_description())
_HINGES = [joint for name in JOINTS for joint in _ROBOT.findall(f"joint[@name='{name}']")]
_SHAPES = [
    (*_body_of(link.attrib["name"]), _origin(shape), shape.findall("geometry/*")[0])
    for link in _ROBOT.findall("link")
    for shape in link.findall("collision")
]

JOINT_PARENT = np.array([_body_of(_attributes(joint, "parent")["link"])[0] for joint in _HINGES])
JOINT_ORIGIN = np.array([_origin(joint)[:3] for joint in _HINGES])
JOINT_LOW = _limits("lower", -np.inf)
JOINT_HIGH = _limits("upper", np.inf)
JOINT_SPEED = _limits("velocity")
JOINT_EFFORT = _limits("effort")
END_EFFECTOR = _body_of(f"{PREFIX}end_effector")[1][:3].copy()  # in the hand's frame

# Boxes, and cylinders along their own z, ordered from the base to the fingertips.
SHAPE_BODY = np.array([body for body, _, _, _ in _SHAPES])
SHAPE_POSE = np.array([(link @ origin)[:3] for _, link, origin, _ in _SHAPES])
SHAPE_HALF_SIZE = np.array([_half_size(geometry) for _, _, _, geometry in _SHAPES])
SHAPE_IS_ROUND = np.array([geometry.tag == "cylinder" for _, _, _, geometry in _SHAPES])
SHAPE_COUNT = len(_SHAPES)
FIRST_HAND_SHAPE = int(np.argmax(SHAPE_BODY == HAND))
