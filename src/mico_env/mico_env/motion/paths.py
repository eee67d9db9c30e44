"""Checked paths for moves that are longer than a step."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mico_description.arm import Arm
from mico_description.kinematics import body_poses, damped_least_squares, hand_of, jacobian
from mico_description.vectors import Array, column
from mico_env.motion.grip import Load
from mico_env.motion.limits import ALLOWED, Limits, check_step
from mico_env.motion.steps import STEP

RISE = 0.02  # m
MAX_RISES = 12
TURN_LENGTH = 0.2  # m of position error that one radian of the hand's turn is worth
REACHED = 3e-4  # m


class Path(NamedTuple):
    waypoints: list[Array]  # none if it is blocked
    cause: int  # ALLOWED, or what blocks the direct way


def line(joints: Array, target: Array) -> Array:
    """Poses along a straight line in joint space, under a degree apart, both ends included."""
    return np.linspace(joints, target, 2 + int(np.abs(target - joints).max() / STEP))


def check_move(
    limits: Limits, joints: Array, closed: bool, target: Array, target_closed: bool, load: Load | None = None
) -> int:
    """`check_step` along a `line`, on which the fingers may move too, and the same rule for the load."""
    room = load.clearances(limits, joints) if load else np.zeros(0)
    for here, there in pairwise(line(joints, target)):
        if cause := check_step(limits, here, closed, there, target_closed):
            return cause
        if load:
            before = room
            room = load.clearances(limits, there)
            if (worse := ((room < 0) & (room < before)).any(axis=0)).any():
                return int(worse.argmax())
    return ALLOWED


def _raised(limits: Limits, joints: Array) -> Array:
    bodies = body_poses(limits.arms[0], joints)
    rows = jacobian(limits.arms[0], bodies, column(hand_of(limits.arms[0], bodies), 3))[:3]
    return np.asarray(joints + damped_least_squares(rows, np.array([0, 0, RISE]), 0.05))


def plan(
    limits: Limits, joints: Array, closed: bool, target: Array, target_closed: bool, load: Load | None = None
) -> Path:
    """Where the direct way is blocked, the hand rises first. The fingers may move only on the last leg."""
    waypoints = [joints]
    direct = cause = check_move(limits, joints, closed, target, target_closed, load)
    while cause != ALLOWED:
        higher = _raised(limits, waypoints[-1])
        if len(waypoints) > MAX_RISES or check_move(limits, waypoints[-1], closed, higher, closed, load) != ALLOWED:
            return Path([], direct)
        waypoints.append(higher)
        cause = check_move(limits, higher, closed, target, target_closed, load)
    return Path([*waypoints, target], ALLOWED)


def reach(arm: Arm, joints: Array, hand: Array) -> Array | None:
    """The joints near `joints` that put the hand at the pose `hand` within a millimetre, if there are any."""
    for _ in range(100):
        bodies = arm.body_poses(joints)
        now = hand_of(arm.record, bodies)
        turn = np.cross(now[:, :3].T, hand[:3, :3].T).sum(axis=0) / 2
        error = np.concatenate((hand[:3, 3] - now[:, 3], TURN_LENGTH * turn))
        if np.abs(error).max() < REACHED:
            return joints
        rows = jacobian(arm.record, bodies, column(now, 3))
        rows[3:] *= TURN_LENGTH
        joints = joints + damped_least_squares(rows, error, 0.02).clip(-0.2, 0.2)  # small steps keep to this branch
    return None
