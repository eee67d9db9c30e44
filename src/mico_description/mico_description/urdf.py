"""Reads a URDF as a tree of rigid bodies.

Body 0 is the base, and joint j turns body j + 1 about that body's own z axis. A fixed link moves with its parent.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xacro
from scipy.spatial.transform import Rotation
from urdf_parser_py import urdf

from mico_description.vectors import Array


class Placement(NamedTuple):
    body: int
    pose: Array  # 4x4, in the body's frame


class Shape(NamedTuple):
    """A box, or a cylinder along its own z axis."""

    placement: Placement
    half_size: Array
    is_round: bool


def expand(path: Path, **arguments: str) -> str:
    """The URDF of a xacro. `arguments` are those that it declares."""
    return str(xacro.process_file(str(path), mappings=arguments).toxml())


def _pose(origin: Any) -> Array:
    pose = np.eye(4)
    if origin:
        pose[:3, :3] = Rotation.from_euler("xyz", origin.rpy).as_matrix()
        pose[:3, 3] = origin.xyz
    return pose


def _z_along(axis: Sequence[float]) -> Array:
    pose = np.eye(4)
    pose[:3, :3] = Rotation.align_vectors(axis, (0, 0, 1))[0].as_matrix()
    return pose


class BodyTree:
    """`joints` are the parser's: those that lead to the link `hand`, then the `fingers`."""

    def __init__(self, text: str, hand: str, fingers: Sequence[str]) -> None:
        self._robot = robot = urdf.URDF.from_xml_string(text)
        chain = [robot.joint_map[name] for name in robot.get_chain(robot.get_root(), hand, links=False, fixed=False)]
        self.joints = chain + [robot.joint_map[name] for name in fingers]
        self.links = {robot.get_root(): Placement(0, np.eye(4))}
        self.joint_origins = [Placement(0, np.eye(4))] * len(self.joints)  # of each joint's body, at angle zero
        self._place_children(robot.get_root())

    def _place_children(self, link: str) -> None:
        parent = self.links[link]
        for name, child in self._robot.child_map.get(link, ()):
            joint = self._robot.joint_map[name]
            pose = parent.pose @ _pose(joint.origin)
            if joint in self.joints:
                index = self.joints.index(joint)
                turn = _z_along(joint.axis)
                self.joint_origins[index] = Placement(parent.body, pose @ turn)
                self.links[child] = Placement(index + 1, turn.T)
            else:
                self.links[child] = Placement(parent.body, pose)
            self._place_children(child)

    def shapes(self) -> list[Shape]:
        """Those for collision, from the base to the fingertips."""
        shapes = []
        for link in self._robot.links:
            body, pose = self.links[link.name]
            for collision in link.collisions:
                form = collision.geometry
                is_round = isinstance(form, urdf.Cylinder)
                size = (2 * form.radius, 2 * form.radius, form.length) if is_round else form.size
                shapes.append(Shape(Placement(body, pose @ _pose(collision.origin)), np.divide(size, 2), is_round))
        return sorted(shapes, key=lambda shape: shape.placement.body)
