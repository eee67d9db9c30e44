"""Forward and differential inverse kinematics. Poses are 3x4 arrays in the base's frame, which is the world's."""

import math
from typing import Any

import numpy as np

from mico_description.compiled import compiled
from mico_description.vectors import Array, Vector, add, column, compose, cross, scale, store, subtract

type ArmRecord = Any  # `Arm.record`: its numbers, in the form that compiled code takes


@compiled
def _turn(arm: ArmRecord, bodies: Array, joint: int, angle: float) -> None:
    """Fills in the pose of the joint's body, from its parent's."""
    sine = math.sin(angle)
    cosine = math.cos(angle)
    pose = bodies[joint + 1]
    compose(bodies[arm.joint_parent[joint]], arm.joint_origin[joint], pose)
    for row in range(3):
        x = pose[row, 0]
        y = pose[row, 1]
        pose[row, 0] = cosine * x + sine * y
        pose[row, 1] = cosine * y - sine * x


@compiled
def body_poses(arm: ArmRecord, joints: Array) -> Array:
    """The poses of the base and the links. The last rows are the fingers', which `shape_poses` fills in."""
    bodies = np.zeros((len(arm.joint_parent) + 1, 3, 4))
    for axis in range(3):
        bodies[0, axis, axis] = 1.0
    for joint in range(len(arm.joint_low)):
        _turn(arm, bodies, joint, joints[joint])
    return bodies


@compiled
def shape_poses(arm: ArmRecord, bodies: Array, fingers: Array) -> Array:
    """The pose of each of the arm's boxes and cylinders, given `body_poses` and the fingers' angles."""
    for joint in range(len(arm.joint_low), len(arm.joint_parent)):
        _turn(arm, bodies, joint, fingers[joint - len(arm.joint_low)])
    poses = np.empty((len(arm.shape_body), 3, 4))
    for shape in range(len(arm.shape_body)):
        compose(bodies[arm.shape_body[shape]], arm.shape_pose[shape], poses[shape])
    return poses


@compiled
def hand_of(arm: ArmRecord, bodies: Array) -> Array:
    """The pose of the hand's frame: z points out between the fingers, which close along x."""
    pose = np.empty((3, 4))
    compose(bodies[len(arm.joint_low)], arm.hand_origin, pose)
    return pose


@compiled
def grasp_point(arm: ArmRecord, hand: Array) -> Vector:
    """Where a held object's centre is."""
    return add(column(hand, 3), scale(column(hand, 2), arm.grasp_depth))


@compiled
def in_world(pose: Array, local: Array) -> Vector:
    """Of homogeneous coordinates in the frame `pose`."""
    turned = add(scale(column(pose, 0), local[0]), scale(column(pose, 1), local[1]))
    return add(add(turned, scale(column(pose, 2), local[2])), scale(column(pose, 3), local[3]))


@compiled
def locate(arms: Array, joints: Array, on_bodies: Array, coordinates: Array) -> Array:
    """(n, k, 3) for n rows of joints: k points or directions, each in homogeneous coordinates on a body."""
    located = np.empty((len(joints), len(on_bodies), 3))
    for row in range(len(joints)):
        bodies = body_poses(arms[0], joints[row])
        for index in range(len(on_bodies)):
            store(in_world(bodies[on_bodies[index]], coordinates[index]), located[row, index])
    return located


@compiled
def jacobian(arm: ArmRecord, bodies: Array, point: Vector) -> Array:
    """A column for each joint: the velocity of a point on the hand (rows 0 to 2) and the hand's spin (3 to 5)."""
    result = np.empty((6, len(arm.joint_low)))
    for joint in range(len(arm.joint_low)):
        axis = column(bodies[joint + 1], 2)
        velocity = cross(axis, subtract(point, column(bodies[joint + 1], 3)))
        for row in range(3):
            result[row, joint] = velocity[row]
            result[row + 3, joint] = axis[row]
    return result


@compiled
def damped_least_squares(rows: Array, error: Array, damping: float) -> Array:
    """The joint motion that minimises |rows @ motion - error|² + |damping * motion|².

    The oracles call it for every world and step, and at this size LAPACK's overhead outweighs the work.
    """
    count = rows.shape[1]
    system = np.zeros((count, count + 1))
    for i in range(count):
        system[i, i] = damping**2
        for row in range(len(error)):
            system[i, count] += rows[row, i] * error[row]
            for j in range(count):
                system[i, j] += rows[row, i] * rows[row, j]
    for pivot in range(count):
        for i in range(count):
            if i != pivot:
                factor = system[i, pivot] / system[pivot, pivot]
                for j in range(pivot, count + 1):
                    system[i, j] -= factor * system[pivot, j]
    motion = np.empty(count)
    for i in range(count):
        motion[i] = system[i, count] / system[i, i]
    return motion


def nearest_turn(joints: Any, reference: Any, is_endless: Any) -> Any:
    """The same pose with each endless joint shifted by whole turns to lie nearest `reference`. It takes tensors too."""
    return joints - math.tau * ((joints - reference) / math.tau).round() * is_endless
