"""The pinhole model of the cell's camera. Pixel (0, 0) spans [0, 1) x [0, 1) from the top left corner."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mico_description.compiled import compiled
from mico_description.vectors import Array, Vector, column, dot, store, subtract, vector
from mico_env.cell import Camera

VIEW_MARGIN = 3  # px within which a point is too near the image's edge
NEAREST_DEPTH = 1e-3  # m


class Pinhole(NamedTuple):
    pose: Array  # 3x4 in the world; the axes point right, down and forward
    focal: float  # px
    center_x: float
    center_y: float


def camera_pose(camera: Camera) -> Array:
    forward = np.subtract(camera.look_at, camera.position)
    forward /= np.linalg.norm(forward)
    straight_down = math.hypot(*forward[:2]) < 1e-6
    right = np.array([1.0, 0.0, 0.0]) if straight_down else np.cross(forward, [0, 0, 1])
    right /= np.linalg.norm(right)
    roll = Rotation.from_euler("z", camera.roll_deg, degrees=True).as_matrix()
    axes = np.column_stack([right, np.cross(forward, right), forward]) @ roll
    return np.column_stack([axes, camera.position])


def frame_pinhole(camera: Camera, width: int, height: int) -> Pinhole:
    """The camera's whole frame, without the lens's distortion."""
    return Pinhole(camera_pose(camera), min(width, height) * camera.focal, width / 2, height / 2)


def observation_pinhole(camera: Camera) -> Pinhole:
    """The cropped square that the policy sees."""
    size = camera.image.size
    square = frame_pinhole(camera, size, size)
    center_x, center_y = (size * (0.5 - offset / camera.crop.size) for offset in camera.crop.center)
    return Pinhole(square.pose, square.focal / camera.crop.size, center_x, center_y)


@compiled
def project(pinhole: Pinhole, point: Vector) -> Vector:
    """Pixel x, pixel y and depth. A point behind the camera lands far outside the image."""
    ray = subtract(point, column(pinhole.pose, 3))
    depth = dot(ray, column(pinhole.pose, 2))
    zoom = pinhole.focal / max(depth, NEAREST_DEPTH)
    x = dot(ray, column(pinhole.pose, 0))
    y = dot(ray, column(pinhole.pose, 1))
    return pinhole.center_x + zoom * x, pinhole.center_y + zoom * y, depth


@compiled
def project_all(pinhole: Pinhole, points: Array) -> Array:
    """(n, 3): `project` of each point."""
    projected = np.empty((len(points), 3))
    for index in range(len(points)):
        store(project(pinhole, vector(points[index])), projected[index])
    return projected


def in_view(pinhole: Pinhole, size: int, points: Array) -> Array:
    """Whether each of (..., 3) points lies well inside a square image."""
    pixels = project_all(pinhole, points.reshape(-1, 3))[:, :2]
    return np.asarray((np.abs(pixels - size / 2) < size / 2 - VIEW_MARGIN).all(axis=1)).reshape(points.shape[:-1])
