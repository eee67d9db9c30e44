"""The arm's silhouettes and outlines, drawn by Robox's rasteriser."""

from typing import NamedTuple

import numpy as np

from mico_description.arm import Arm
from mico_description.vectors import Array
from mico_env.calibration.view import Size, View, rays_through
from mico_env.robox.render import paint_silhouettes
from mico_env.vision.lens import distort
from mico_env.vision.pinhole import Pinhole, project_all

EDGE_BLUR = 2.0  # px: soft enough to read an edge's place and direction from its shades


class Outline(NamedTuple):
    """Points on the silhouettes' edges."""

    frames: Array  # (n,): the index of each one's frame
    shapes: Array  # (n,): and of the box or cylinder that it lies on
    points: Array  # (n, 3) in the world
    outside: Array  # (n, 3): the same, one pixel further out


class PosedArm:
    """An arm in n poses."""

    def __init__(self, arm: Arm, joints: Array, fingers: Array) -> None:
        self.arm = arm
        self.joints = joints
        self.fingers = fingers
        self.shapes = np.array([arm.shape_poses(positions) for positions in np.hstack((joints, fingers))])
        self.center: Array = self.shapes[..., 3].mean(axis=(0, 1))


def paint_arms(pinhole: Pinhole, posed: PosedArm, size: Size, blur: float = 1.0, depths: Array | None = None) -> Array:
    """(n, height, width): the share of each pixel that the arm covers, times its shape's depth if those are given."""
    shades = np.ones(posed.shapes.shape[:2]) if depths is None else depths
    canvases = np.zeros((len(shades), size[1], size[0]), np.float32)
    paint_silhouettes(posed.arm.record, canvases, pinhole, posed.shapes, shades, np.argsort(-shades, axis=1), blur)
    return canvases


class _Frame(NamedTuple):
    pinhole: Pinhole
    size: Size
    margin: int  # px


def _ideal_frame(view: View, size: Size) -> _Frame:
    """A pinhole frame with the margin that a barrel lens sees beyond it."""
    margin = min(size) // 5 if view.k1 < 0 else 0
    return _Frame(view.pinhole(size, margin), (size[0] + 2 * margin, size[1] + 2 * margin), margin)


def silhouettes(view: View, posed: PosedArm, size: Size) -> Array:
    """(n, height, width): whether the arm covers each pixel of each frame, through the lens."""
    pinhole, ideal_size, margin = _ideal_frame(view, size)
    as_channels = np.moveaxis(paint_arms(pinhole, posed, ideal_size) > 0.5, 0, -1).astype(np.uint8, order="C")
    return np.moveaxis(distort(as_channels, view.lens(), margin), -1, 0).astype(bool, order="C")


def outline(view: View, posed: PosedArm, size: Size, count: int) -> Outline:
    """At most `count` points, spread evenly."""
    pinhole, ideal_size, _ = _ideal_frame(view, size)
    depths = project_all(pinhole, posed.shapes[..., 3].reshape(-1, 3))[:, 2].reshape(posed.shapes.shape[:2])
    cover = paint_arms(pinhole, posed, ideal_size, EDGE_BLUR)
    depth = paint_arms(pinhole, posed, ideal_size, EDGE_BLUR, depths)
    inner = cover[:, 1:-1, 1:-1]
    found = np.flatnonzero((inner > 0.25) & (inner < 0.75))
    if len(found) > count:
        found = found[np.linspace(0, len(found) - 1, count).astype(int)]
    frame, y, x = np.unravel_index(found, inner.shape) + np.array([[0], [1], [1]])
    fall = np.column_stack(
        [cover[frame, y, x - 1] - cover[frame, y, x + 1], cover[frame, y - 1, x] - cover[frame, y + 1, x]]
    )
    steepness = np.linalg.norm(fall, axis=1, keepdims=True)
    is_edge = steepness[:, 0] > 1 / EDGE_BLUR  # a gap or a sliver narrower than the blur has no direction
    frame = frame[is_edge]
    y = y[is_edge]
    x = x[is_edge]
    normals = fall[is_edge] / steepness[is_edge]
    covered = cover[frame, y, x][:, None]
    pixels = np.column_stack([x, y]) + 0.5 + normals * (covered - 0.5) * EDGE_BLUR
    owners = np.abs(depths[frame] - depth[frame, y, x][:, None] / covered).argmin(axis=1)
    points, outside = (
        view.pose[:, 3] + rays_through(pinhole, place) * depths[frame, owners][:, None]
        for place in (pixels, pixels + normals)
    )
    return Outline(frame, owners, points, outside)
