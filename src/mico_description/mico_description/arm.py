"""An arm, as a value: what its URDF and its preset in `arms/` say. Lengths are in metres and angles in radians."""

from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from mico_description import kinematics, urdf
from mico_description.vectors import Array

PRESETS = Path(__file__).parent / "arms"


class Anchors(NamedTuple):
    """Points and directions that move with the arm."""

    bodies: Array
    coordinates: Array  # (n, 4), in each body's frame: the last is 1 for a point and 0 for a direction


class HandStates(NamedTuple):
    """Each is (n, 3)."""

    grasp_point: Array
    pointing: Array  # the direction out between the fingers
    closing: Array  # the line that they close in


@dataclass(frozen=True, eq=False)
class Arm:
    """`joints` are the angles of `joint_names`; `positions` add the fingers'. urdf.py numbers the bodies."""

    xacro: Path
    joint_names: tuple[str, ...]
    finger_names: tuple[str, ...]
    joint_low: Array  # infinite for an endless joint, as is the next
    joint_high: Array
    joint_parent: Array  # the body that each sits on. This and the next three go on with the fingers
    joint_origin: Array  # 3x4 on that body
    joint_speed: Array  # rad/s
    joint_effort: Array  # N m
    hand_origin: Array  # 3x4 on the last link
    grasp_depth: float  # along the hand's z axis
    finger_range: Array  # low and high
    finger_open: float
    finger_closed: float
    finger_sweep: Array  # (5, fingers): open, a third and two thirds of the way to their longest, longest, closed
    first_moving_body: int  # those before it only spin in place
    shape_body: Array  # boxes, and cylinders along their own z, from the base to the fingertips
    shape_pose: Array
    shape_half_size: Array
    shape_is_round: Array  # 0 or 1: Numba takes no array of booleans in a record
    shape_long_axis: Array
    first_hand_shape: int
    landmark_body: Array  # the first landmark is the palm, and the second lies between the fingertips
    landmark_point: Array
    landmark_nearness: Array
    trunk_body: Array  # (capsules, 2): of each end, as is the next
    trunk_point: Array
    trunk_radius: Array
    trunk_reached_by: Array  # the first body that can touch it

    @classmethod
    def read(cls, preset: Path) -> Arm:
        values = yaml.load(preset.read_bytes(), yaml.CSafeLoader)
        xacro = preset.parent / values["urdf"]
        gripper = values["gripper"]
        tree = urdf.BodyTree(urdf.expand(xacro), values["hand"], gripper["joints"])
        joints = tree.joints[: -len(gripper["joints"])]
        shapes = tree.shapes()
        ends = [(capsule["start"], capsule["end"]) for capsule in values["trunk"]]
        sweep = [*np.linspace(gripper["open"], gripper["longest"], 4), gripper["closed"]]

        def point(on_link: dict[str, Any]) -> Array:
            return np.asarray(tree.links[on_link["link"]].pose @ [*on_link["position"], 1])

        return cls(
            xacro=xacro,
            joint_names=tuple(joint.name for joint in joints),
            finger_names=tuple(gripper["joints"]),
            joint_low=np.array([-np.inf if joint.type == "continuous" else joint.limit.lower for joint in joints]),
            joint_high=np.array([np.inf if joint.type == "continuous" else joint.limit.upper for joint in joints]),
            joint_parent=np.array([origin.body for origin in tree.joint_origins]),
            joint_origin=np.array([origin.pose[:3] for origin in tree.joint_origins]),
            joint_speed=np.array([joint.limit.velocity for joint in tree.joints]),
            joint_effort=np.array([joint.limit.effort for joint in tree.joints]),
            hand_origin=tree.links[values["hand"]].pose[:3],
            grasp_depth=values["grasp_depth"],
            finger_range=np.array([tree.joints[-1].limit.lower, tree.joints[-1].limit.upper]),
            finger_open=gripper["open"],
            finger_closed=gripper["closed"],
            finger_sweep=np.outer(sweep, np.ones(len(gripper["joints"]))),
            first_moving_body=tree.links[values["first_moving_link"]].body,
            shape_body=np.array([shape.placement.body for shape in shapes]),
            shape_pose=np.array([shape.placement.pose[:3] for shape in shapes]),
            shape_half_size=np.array([shape.half_size for shape in shapes]),
            shape_is_round=np.array([shape.is_round for shape in shapes], int),
            shape_long_axis=np.array([2 if shape.is_round else shape.half_size.argmax() for shape in shapes]),
            first_hand_shape=sum(shape.placement.body < len(joints) for shape in shapes),
            landmark_body=np.array([tree.links[landmark["link"]].body for landmark in values["landmarks"]]),
            landmark_point=np.array([point(landmark) for landmark in values["landmarks"]]),
            landmark_nearness=np.array([landmark["nearness"] for landmark in values["landmarks"]]),
            trunk_body=np.array([[tree.links[end["link"]].body for end in pair] for pair in ends]),
            trunk_point=np.array([[point(end) for end in pair] for pair in ends]),
            trunk_radius=np.array([capsule["radius"] for capsule in values["trunk"]]),
            trunk_reached_by=np.array([tree.links[capsule["reached_by"]].body for capsule in values["trunk"]]),
        )

    @cached_property
    def record(self) -> kinematics.ArmRecord:
        """The numbers, under the same names. Compiled code gets one pointer, and every array's length as a constant."""
        return self.records[0]

    @cached_property
    def records(self) -> Array:
        """`record` as an array of one, for the calls of every step: Numba takes 6 µs to unpack a bare one."""
        values = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
        numbers = {name: value for name, value in values.items() if value.dtype.kind in "if"}
        layout = np.dtype([(name, value.dtype, value.shape) for name, value in numbers.items()], align=True)
        return np.array([tuple(numbers.values())], layout)

    @property
    def joint_count(self) -> int:
        return len(self.joint_names)

    @property
    def position_names(self) -> tuple[str, ...]:
        return self.joint_names + self.finger_names

    @cached_property
    def is_endless(self) -> Array:
        return np.asarray(np.isinf(self.joint_high))

    @cached_property
    def hand_anchors(self) -> Anchors:
        """Those of `HandStates`."""
        in_hand = np.array([(0, 0, self.grasp_depth, 1), (0, 0, 1, 0), (1, 0, 0, 0)])
        coordinates = np.column_stack((in_hand @ self.hand_origin.T, in_hand[:, 3]))
        return Anchors(np.full(len(in_hand), self.joint_count), coordinates)

    @cached_property
    def _hand_frame(self) -> Anchors:
        """Its three axes, then its origin."""
        return Anchors(np.full(4, self.joint_count), np.column_stack((self.hand_origin.T, (0, 0, 0, 1))).copy())

    @cached_property
    def link_terms(self) -> Array:
        """(joints, 3, 4, 4): each link's pose on the last is A + B cos(angle) + C sin(angle).

        They are read off `body_poses`, for code that cannot call it, such as an ONNX graph.
        """
        angles = np.array([0, np.pi / 2, np.pi])
        poses = np.tile(np.eye(4), (len(angles), self.joint_count + 1, 1, 1))
        poses[..., :3, :] = [self.body_poses(np.full(self.joint_count, angle))[: poses.shape[1]] for angle in angles]
        weights = np.column_stack((np.ones(len(angles)), np.cos(angles), np.sin(angles)))
        return np.asarray(
            np.einsum("ta,ajrc->jtrc", np.linalg.inv(weights), np.linalg.inv(poses[:, :-1]) @ poses[:, 1:])
        )

    def description(self, **arguments: str) -> str:
        """The URDF. `arguments` are those that the xacro declares."""
        return urdf.expand(self.xacro, **arguments)

    def finger_angle(self, closed: bool) -> float:
        return self.finger_closed if closed else self.finger_open

    def positions(self, joints: Array, closed: bool) -> Array:
        """With the fingers where nothing stops them."""
        return np.append(joints, [self.finger_angle(closed)] * len(self.finger_names))

    def nearest_turn(self, joints: Array, reference: Array) -> Array:
        return np.asarray(kinematics.nearest_turn(joints, reference, self.is_endless))

    def locate(self, joints: Array, anchors: Anchors) -> Array:
        """(n, anchors, 3) for n rows of joints."""
        return kinematics.locate(self.records, np.array(joints, float, order="C"), *anchors)

    def hand_states(self, joints: Array) -> HandStates:
        located = self.locate(joints, self.hand_anchors)
        return HandStates(located[:, 0], located[:, 1], located[:, 2])

    def grasp_points(self, joints: Array) -> Array:
        return self.locate(joints, self.hand_anchors)[:, 0]

    def body_poses(self, joints: Array) -> Array:
        return kinematics.body_poses(self.record, np.array(joints, float))

    def hand_pose(self, joints: Array) -> Array:
        """4x4."""
        pose = np.eye(4)
        pose[:3] = self.locate(np.asarray(joints)[None], self._hand_frame)[0].T
        return pose

    def shape_poses(self, positions: Array) -> Array:
        fingers = np.array(positions[self.joint_count :], float)
        return kinematics.shape_poses(self.record, self.body_poses(positions[: self.joint_count]), fingers)


@cache
def default_arm() -> Arm:
    return Arm.read(PRESETS / "mico.yaml")
