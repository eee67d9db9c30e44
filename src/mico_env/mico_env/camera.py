"""The pinhole model of the cell's camera. Pixel (0, 0) spans [0, 1) x [0, 1) from the top left corner."""

import math
from typing import NamedTuple

import numpy as np

from mico_description.arm import rotation
from mico_description.compiled import compiled
from mico_description.vectors import Array, Vector, column, dot, subtract, vector
from mico_env.cell import Camera
from mico_env.observation import SIZE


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
    axes = np.column_stack([right, np.cross(forward, right), forward]) @ rotation(0, 0, math.radians(camera.roll_deg))
    return np.column_stack([axes, camera.position])


def frame_pinhole(camera: Camera, width: int, height: int) -> Pinhole:
    """The camera's whole frame, without the lens's distortion."""
    return Pinhole(camera_pose(camera), min(width, height) * camera.focal, width / 2, height / 2)


def observation_pinhole(camera: Camera) -> Pinhole:
    """The cropped square that the policy sees."""
    square = frame_pinhole(camera, SIZE, SIZE)
    center_x, center_y = (SIZE * (0.5 - offset / camera.crop.size) for offset in camera.crop.center)
    return Pinhole(square.pose, square.focal / camera.crop.size, center_x, center_y)


@compiled
def project(pinhole: Pinhole, point: Vector) -> Vector:
    """Pixel x, pixel y and depth. A point behind the camera lands far outside the image."""
    ray = subtract(point, column(pinhole.pose, 3))
    depth = dot(ray, column(pinhole.pose, 2))
    zoom = pinhole.focal / max(depth, 1e-3)
    x, y = dot(ray, column(pinhole.pose, 0)), dot(ray, column(pinhole.pose, 1))
    return pinhole.center_x + zoom * x, pinhole.center_y + zoom * y, depth


@compiled
def project_all(pinhole: Pinhole, points: Array) -> Array:
    """(n, 3): `project` of each point."""
    projected = np.empty((len(points), 3))
    for index in range(len(points)):
        projected[index, 0], projected[index, 1], projected[index, 2] = project(pinhole, vector(points[index]))
    return projected
