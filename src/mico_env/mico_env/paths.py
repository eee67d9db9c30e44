"""Checked paths for moves that are longer than a step."""

from itertools import pairwise

import numpy as np

from mico_description.kinematics import body_poses, damped_least_squares, end_effector_of, jacobian
from mico_description.vectors import Array, column
from mico_env.actions import STEP
from mico_env.grip import NO_LOAD, Load
from mico_env.limits import ALLOWED, Limits, check_step

RISE, MAX_RISES = 0.02, 12  # m, and how many of them to try
TURN_LENGTH = 0.2  # m of position error that one radian of the hand's turn is worth


def line(joints: Array, target: Array) -> Array:
    """Poses along a straight line in joint space, under a degree apart, both ends included."""
    return np.linspace(joints, target, 2 + int(np.abs(target - joints).max() / STEP))


def check_move(
    limits: Limits, joints: Array, closed: bool, target: Array, target_closed: bool, load: Load = NO_LOAD
) -> int:
    """`check_step` along a `line`, on which the fingers may move too, and the same rule for the load."""
    room = load.clearances(limits, joints)
    for here, there in pairwise(line(joints, target)):
        if cause := check_step(limits, here, closed, there, target_closed):
            return cause
        before, room = room, load.clearances(limits, there)
        if (worse := ((room < 0) & (room < before)).any(axis=0)).any():
            return int(worse.argmax())
    return ALLOWED


def _raised(joints: Array) -> Array:
    bodies = body_poses(joints, 0.0, 0.0)
    rows = jacobian(bodies, column(end_effector_of(bodies), 3))[:3]
    return np.asarray(joints + damped_least_squares(rows, np.array([0, 0, RISE]), 0.05))


def plan(
    limits: Limits, joints: Array, closed: bool, target: Array, target_closed: bool, load: Load = NO_LOAD
) -> tuple[list[Array], int]:
    """Waypoints from `joints` to `target`, and ALLOWED; or none, and what blocks the direct way.

    Where the direct way is blocked, the hand rises first. The fingers may move only on the last leg.
    """
    waypoints = [joints]
    direct = cause = check_move(limits, joints, closed, target, target_closed, load)
    while cause != ALLOWED:
        higher = _raised(waypoints[-1])
        if len(waypoints) > MAX_RISES or check_move(limits, waypoints[-1], closed, higher, closed, load) != ALLOWED:
            return [], direct
        waypoints.append(higher)
        cause = check_move(limits, higher, closed, target, target_closed, load)
    return [*waypoints, target], ALLOWED


def reach(joints: Array, hand: Array) -> Array | None:
    """The joints near `joints` that put `end_effector` at the pose `hand` within a millimetre, if there are any."""
    for _ in range(100):
        bodies = body_poses(joints, 0.0, 0.0)
        now = end_effector_of(bodies)
        turn = np.cross(now[:, :3].T, hand[:3, :3].T).sum(axis=0) / 2
        error = np.concatenate((hand[:3, 3] - now[:, 3], TURN_LENGTH * turn))
        if np.abs(error).max() < 3e-4:
            return joints
        rows = jacobian(bodies, column(now, 3))
        rows[3:] *= TURN_LENGTH
        joints = joints + damped_least_squares(rows, error, 0.02).clip(-0.2, 0.2)
    return None
