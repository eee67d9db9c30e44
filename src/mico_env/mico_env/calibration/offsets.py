"""Finds joints whose readings are off by a constant, by fitting those offsets together with the camera.

Joint 1 is left out: its offset looks exactly like a camera that stands further round the base.
"""

from typing import NamedTuple

import numpy as np

from mico_description.vectors import Array
from mico_env.calibration.frames import arm_evidence, size_of
from mico_env.calibration.refine import STEPS, Edges, find_edges, resampled, shortened, solve_step
from mico_env.calibration.silhouette import Outline, PosedArm, silhouettes
from mico_env.calibration.view import FREEDOMS, View

FIRST_JOINT = 2  # by number, which is also that of the first body that it moves


class Round(NamedTuple):
    frames: Array  # at some size
    reach: int  # in their px


class OffsetFit(NamedTuple):
    view: View
    offsets: Array  # rad by which each joint from `FIRST_JOINT` on reads too high
    edges: Edges
    steps: Array  # that resampling the edges gives


def corrected(posed: PosedArm, offsets: Array) -> PosedArm:
    return PosedArm(posed.arm, posed.joints - np.pad(offsets, (FIRST_JOINT - 1, 0)), posed.fingers)


def _levers(outline: Outline, posed: PosedArm) -> Array:
    """(joints, n, 3): the m that each point moves for a radian of each joint."""
    numbers = np.arange(FIRST_JOINT, posed.arm.joint_count + 1)[:, None]
    bodies = np.array([posed.arm.body_poses(joints) for joints in posed.joints])[outline.frames, numbers]
    is_beyond = posed.arm.shape_body[outline.shapes] >= numbers
    return np.asarray(np.cross(bodies[..., 2], outline.points - bodies[..., 3]) * is_beyond[..., None])


def fit_offsets(view: View, as_read: PosedArm, rounds: list[Round]) -> OffsetFit:
    """It starts from a view that trusts the readings."""
    offsets = np.zeros(as_read.arm.joint_count - FIRST_JOINT + 1)
    posed = as_read
    for frames, reach in rounds:
        size = size_of(frames)
        evidence = arm_evidence(frames, silhouettes(view, posed, size))
        for _ in range(STEPS):
            edges = find_edges(view, posed, evidence, reach)
            levers = _levers(edges.outline, posed)
            step = shortened(solve_step(view, as_read, edges, size, True, np.ones((1, 1)), levers)[0])
            view = view.moved(step, as_read.center)
            offsets = offsets - step[FREEDOMS:]
            posed = corrected(as_read, offsets)
    steps = solve_step(view, as_read, edges, size, True, resampled(edges.outline), levers)
    return OffsetFit(view, offsets, edges, steps)
