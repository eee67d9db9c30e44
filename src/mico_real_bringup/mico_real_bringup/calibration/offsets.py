"""Finds joints whose readings are off by a constant, by fitting those offsets together with the camera.

Joint 1 is left out: its offset looks exactly like a camera that stands further round the base.
"""

import numpy as np

from mico_description.arm import SHAPE_BODY
from mico_description.kinematics import body_poses
from mico_description.vectors import Array
from mico_real_bringup.calibration.frames import arm_evidence, size_of
from mico_real_bringup.calibration.refine import STEPS, Edges, find_edges, resampled, shortened, solve_step
from mico_real_bringup.calibration.silhouette import Outline, arm_center, arm_shapes, silhouettes
from mico_real_bringup.calibration.view import FREEDOMS, View

JOINTS = np.arange(2, 7)  # by number, which is also that of the first body that each one moves


def corrected(poses: Array, offsets: Array) -> Array:
    return np.asarray(poses - np.pad(offsets, 1))


def _levers(outline: Outline, poses: Array) -> Array:
    """(len(JOINTS), n, 3): the m that each point moves for a radian of each joint."""
    bodies = np.array([body_poses(pose[:6], 0.0, 0.0) for pose in poses])[outline.frames, JOINTS[:, None]]
    is_beyond = SHAPE_BODY[outline.shapes] >= JOINTS[:, None]
    return np.asarray(np.cross(bodies[..., 2], outline.points - bodies[..., 3]) * is_beyond[..., None])


def fit_offsets(view: View, poses: Array, rounds: list[tuple[Array, int]]) -> tuple[View, Array, Edges, Array]:
    """The view, the rad by which each of JOINTS reads too high, the edges, and the steps that resampling them gives.

    It starts from a view that trusts the readings. Each round is the frames at some size, and a reach in their px.
    """
    offsets = np.zeros(len(JOINTS))
    shapes = arm_shapes(poses)
    pivot = arm_center(shapes)
    for frames, reach in rounds:
        size = size_of(frames)
        evidence = arm_evidence(frames, silhouettes(view, shapes, size))
        for _ in range(STEPS):
            edges = find_edges(view, shapes, evidence, reach)
            levers = _levers(edges.outline, corrected(poses, offsets))
            step = shortened(solve_step(view, pivot, edges, size, True, np.ones((1, 1)), levers)[0])
            view = view.moved(step, pivot)
            offsets = offsets - step[FREEDOMS:]
            shapes = arm_shapes(corrected(poses, offsets))
    return view, offsets, edges, solve_step(view, pivot, edges, size, True, resampled(edges.outline), levers)
