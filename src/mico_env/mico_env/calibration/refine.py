"""Moves a view until the model's outlines lie on the arm's edges in the frames."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates

from mico_description.vectors import Array
from mico_env.calibration.frames import arm_evidence, size_of
from mico_env.calibration.silhouette import Outline, PosedArm, outline, silhouettes
from mico_env.calibration.view import FOCAL, FREEDOMS, K1, Size, View

POINTS = 20  # on the outlines, for each pixel of the frame's shorter side
EDGE_DEPTH = 3  # px on each side of an edge that tell where it is
FOOT = 0.06  # m around the origin, left out: the mount, its shadow or a raised table blur where the base ends
STEPS = 3  # of the view for each reading of the evidence
MIN_SPREAD = 0.4  # px
USUAL_FOCAL = 1.1  # a 49° lens
# What is believed before any frame is seen, as inverse variances: of each part of a step, of the whole outline's
# swelling and of each shape's. It only matters where the frames leave a part free.
STEP_STIFFNESS = (1.0, 1, 1, 1, 1, 1, 30, 300)
SWELLING_STIFFNESS = 1.0
SHAPE_STIFFNESS = 3.0
JOINT_STIFFNESS = 100.0  # likewise of a joint's offset: about 6°
RESAMPLES = 40
PLACE_SIZE = 0.1  # m
FIXED = 1e12
NUDGE = 1e-5


class Edges(NamedTuple):
    """For each outline point in a frame, the arm's nearest edge along its normal."""

    outline: Outline
    normals: Array  # (n, 2), pointing out
    offsets: Array  # px outwards
    strengths: Array  # 0 for no edge, 1 for a certain one


def find_edges(view: View, posed: PosedArm, evidence: Array, reach: int) -> Edges:
    size = size_of(evidence)
    model = outline(view, posed, size, POINTS * min(size))
    pixels = view.pixels(model.points, size)
    normals = view.pixels(model.outside, size) - pixels
    inside = ((pixels > EDGE_DEPTH) & (pixels < np.subtract(size, EDGE_DEPTH)) & np.isfinite(normals)).all(axis=1)
    rays = model.points - view.pose[:, 3]
    kept = inside & (np.linalg.norm(np.cross(rays, view.pose[:, 3]), axis=1) > FOOT * np.linalg.norm(rays, axis=1))
    model = Outline(*(part[kept] for part in model))
    pixels = pixels[kept]
    normals = normals[kept]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)

    along = np.arange(-reach - EDGE_DEPTH, reach + EDGE_DEPTH) + 0.5
    profiles = _sample(evidence, model.frames, pixels[:, None] + along[:, None] * normals[:, None])
    means = np.lib.stride_tricks.sliding_window_view(profiles, EDGE_DEPTH, axis=1).mean(axis=-1)
    within = means[:, :-EDGE_DEPTH]
    beyond = means[:, EDGE_DEPTH:]
    drops = (within - beyond) / 2
    places = np.arange(-reach, reach + 1)
    rows = np.arange(len(pixels))
    best = (drops * (1 - 0.5 * (places / reach) ** 2))[:, 1:-1].argmax(axis=1) + 1
    before, peak, after = (drops[rows, best + shift] for shift in (-1, 0, 1))
    between = np.clip((after - before) / np.maximum(2 * (2 * peak - before - after), 1e-6), -0.5, 0.5)
    # An edge needs the arm on one side and the bench on the other: the rim of a doubtful patch is none.
    strengths = np.clip(np.minimum(within, -beyond)[rows, best], 0, 1)
    return Edges(model, normals, places[best] + between, strengths)


def _sample(images: Array, frames: Array, pixels: Array) -> Array:
    """(n, m): image `frames[i]` at each of `pixels[i]`, interpolated."""
    x, y = np.moveaxis(pixels - 0.5, -1, 0)
    places = np.broadcast_to(frames[:, None], x.shape), y, x
    return np.asarray(map_coordinates(images, places, output=float, order=1, mode="nearest"))


def solve_step(
    view: View, posed: PosedArm, edges: Edges, size: Size, bends: bool, shares: Array, levers: Array | None = None
) -> Array:
    """(m, FREEDOMS): the step that best closes the offsets, for each of m ways to weigh the n points (m, n).

    The outline may also swell, as a whole and shape by shape. Otherwise blur, or a link that is thinner than its
    model, would pass for distance. `levers` (k, n, 3) frees k joints too, whose turns then follow in each step: it is
    how far each point moves, in m per radian.
    """
    shape_count = len(posed.arm.shape_body)
    points = edges.outline.points
    pixels = view.pixels(points, size)
    nudged = [view.moved(nudge, posed.center).pixels(points, size) for nudge in NUDGE * np.eye(FREEDOMS)]
    nudged += [view.pixels(points + NUDGE * lever, size) for lever in (() if levers is None else levers)]
    motions = ((np.array(nudged) - pixels) * edges.normals).sum(axis=-1).T / NUDGE
    slopes = np.nan_to_num(np.column_stack([motions, np.ones(len(points)), np.eye(shape_count)[edges.outline.shapes]]))
    of_joints = [JOINT_STIFFNESS] * (len(nudged) - FREEDOMS)
    stiffness = np.array([*STEP_STIFFNESS, *of_joints, SWELLING_STIFFNESS, *[SHAPE_STIFFNESS] * shape_count])
    stiffness[K1] = stiffness[K1] if bends else FIXED
    pull = np.zeros(len(stiffness))
    pull[FOCAL] = np.log(USUAL_FOCAL / view.focal)
    pull[K1] = -view.k1
    steps = np.zeros((len(shares), len(stiffness)))
    for step, share in zip(steps, shares, strict=True):
        trust = edges.strengths * share
        for _ in range(5):
            misses = edges.offsets - slopes @ step
            spread = max(1.25 * (trust @ np.abs(misses)) / max(trust.sum(), 1e-6), MIN_SPREAD)
            weighted = slopes.T * (trust / (spread**2 + misses**2))  # Cauchy's loss
            step[:] = np.linalg.solve(
                weighted @ slopes + np.diag(stiffness), weighted @ edges.offsets + stiffness * pull
            )
    steps[:, K1] *= bends  # exactly, so that no lens has to be drawn
    return steps[:, : len(nudged)]


def shortened(step: Array) -> Array:
    """No further than the slopes hold."""
    return np.asarray(step / max(1, 4 * np.abs(step).max()))


def resampled(outline: Outline) -> Array:
    """(RESAMPLES, n) random weights. Points in one place share theirs, as they share the model's error there."""
    _, places = np.unique(outline.points // PLACE_SIZE, axis=0, return_inverse=True)
    return np.random.default_rng(0).exponential(size=(RESAMPLES, len(places)))[:, places.ravel()]


def refine(view: View, frames: Array, posed: PosedArm, reaches: tuple[int, ...], bends: bool) -> tuple[View, Edges]:
    """One round for each reach, in px. Unless the lens `bends`, k1 stays 0. The edges are the returned view's."""
    size = size_of(frames)
    for reach in reaches:
        evidence = arm_evidence(frames, silhouettes(view, posed, size))
        for _ in range(STEPS):
            edges = find_edges(view, posed, evidence, reach)
            step = solve_step(view, posed, edges, size, bends, np.ones((1, 1)))[0]
            view = view.moved(shortened(step), posed.center)
    return view, find_edges(view, posed, evidence, reaches[-1])
