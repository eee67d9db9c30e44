"""Forward and differential inverse kinematics. Poses are 3x4 arrays in the base's frame, which is the world's."""

import math

import numpy as np

from mico_description.arm import (
    END_EFFECTOR,
    HAND,
    JOINT_HIGH,
    JOINT_ORIGIN,
    JOINT_PARENT,
    SHAPE_BODY,
    SHAPE_COUNT,
    SHAPE_POSE,
)
from mico_description.compiled import compiled
from mico_description.vectors import Array, Vector, column, compose, cross, subtract


@compiled
def body_poses(joints: Array, finger_1: float, finger_2: float) -> Array:
    """The poses of the base, the six links and the two fingers."""
    poses = np.zeros((9, 3, 4))
    for axis in range(3):
        poses[0, axis, axis] = 1.0
    for joint in range(8):
        angle = joints[joint] if joint < 6 else finger_1 if joint == 6 else finger_2
        sine, cosine = math.sin(angle), math.cos(angle)
        pose = poses[joint + 1]
        compose(poses[JOINT_PARENT[joint]], JOINT_ORIGIN[joint], pose)
        for row in range(3):
            x, y = pose[row, 0], pose[row, 1]
            pose[row, 0], pose[row, 1] = cosine * x + sine * y, cosine * y - sine * x
    return poses


@compiled
def shape_poses(bodies: Array) -> Array:
    """The pose of each of the arm's boxes and cylinders, given `body_poses`."""
    poses = np.empty((SHAPE_COUNT, 3, 4))
    for shape in range(SHAPE_COUNT):
        compose(bodies[SHAPE_BODY[shape]], SHAPE_POSE[shape], poses[shape])
    return poses


@compiled
def end_effector_of(bodies: Array) -> Array:
    """The pose of `end_effector`: z points out between the fingers, which close along x."""
    pose = np.empty((3, 4))
    compose(bodies[HAND], END_EFFECTOR, pose)
    return pose


@compiled
def end_effector(joints: Array) -> Array:
    """The pose of `end_effector` at six joint angles."""
    return end_effector_of(body_poses(joints, 0.0, 0.0))


@compiled
def jacobian(bodies: Array, point: Vector) -> Array:
    """6x6: the velocity of a point on the hand (rows 0 to 2) and the hand's spin (3 to 5) per joint speed."""
    result = np.empty((6, 6))
    for joint in range(6):
        axis = column(bodies[joint + 1], 2)
        velocity = cross(axis, subtract(point, column(bodies[joint + 1], 3)))
        for row in range(3):
            result[row, joint], result[row + 3, joint] = velocity[row], axis[row]
    return result


@compiled
def damped_least_squares(rows: Array, error: Array, damping: float) -> Array:
    """The joint motion that minimises |rows @ motion - error|² + |damping * motion|²."""
    system = np.zeros((6, 7))  # written out because Numba's own solver needs SciPy
    for i in range(6):
        system[i, i] = damping**2
        for row in range(len(error)):
            system[i, 6] += rows[row, i] * error[row]
            for j in range(6):
                system[i, j] += rows[row, i] * rows[row, j]
    for pivot in range(6):
        for i in range(6):
            if i != pivot:
                factor = system[i, pivot] / system[pivot, pivot]
                for j in range(pivot, 7):
                    system[i, j] -= factor * system[pivot, j]
    motion = np.empty(6)
    for i in range(6):
        motion[i] = system[i, 6] / system[i, i]
    return motion


def nearest_turn(joints: Array, reference: Array) -> Array:
    """The same pose with each endless joint shifted by whole turns to lie nearest `reference`."""
    turns = np.round((joints - reference) / math.tau) * np.isinf(JOINT_HIGH[:6])
    return np.asarray(joints - math.tau * turns)
