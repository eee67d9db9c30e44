"""Checked paths for moves that are longer than a step."""

from itertools import pairwise

import numpy as np

from mico_description.kinematics import body_poses, damped_least_squares, end_effector_of, jacobian
from mico_description.vectors import Array, column
from mico_env.actions import STEP
from mico_env.limits import ALLOWED, Limits, check_step

RISE, MAX_RISES = 0.02, 12  # m, and how many of them to try


def check_move(limits: Limits, joints: Array, closed: bool, target: Array, target_closed: bool) -> int:
    """`check_step` for each degree of a straight line in joint space, along which the fingers may move too."""
    path = np.linspace(joints, target, 2 + int(np.abs(target - joints).max() / STEP))
    return next(filter(None, (check_step(limits, a, closed, b, target_closed) for a, b in pairwise(path))), ALLOWED)


def _raised(joints: Array) -> Array:
    bodies = body_poses(joints, 0.0, 0.0)
    rows = jacobian(bodies, column(end_effector_of(bodies), 3))[:3]
    return np.asarray(joints + damped_least_squares(rows, np.array([0, 0, RISE]), 0.05))


def plan(limits: Limits, joints: Array, closed: bool, target: Array, target_closed: bool) -> tuple[list[Array], int]:
    """Waypoints from `joints` to `target`, and ALLOWED; or none, and what blocks the direct way.

    Where the direct way is blocked, the hand rises first. The fingers may move only on the last leg.
    """
    waypoints = [joints]
    direct = cause = check_move(limits, joints, closed, target, target_closed)
    while cause != ALLOWED:
        higher = _raised(waypoints[-1])
        if len(waypoints) > MAX_RISES or check_move(limits, waypoints[-1], closed, higher, closed) != ALLOWED:
            return [], direct
        waypoints.append(higher)
        cause = check_move(limits, higher, closed, target, target_closed)
    return [*waypoints, target], ALLOWED
