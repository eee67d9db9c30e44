"""A guess at the camera, in the form that the fit moves about."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mico_description.vectors import Array
from mico_env.cell import Camera
from mico_env.vision.lens import bend
from mico_env.vision.pinhole import Pinhole, camera_pose, project_all

Size = tuple[int, int]  # px: width and height
FOCAL_RANGE = (Camera(fov_deg=119).focal, Camera(fov_deg=11).focal)
MAX_K1 = 0.55
FOCAL = 6  # its place in a step, as is the next
K1 = 7
FREEDOMS = 8  # the parts of a step


def rays_through(pinhole: Pinhole, pixels: Array) -> Array:
    """(n, 3): the world's direction, one metre deep, through each pixel."""
    rays = (pixels - (pinhole.center_x, pinhole.center_y)) / pinhole.focal
    return np.asarray(rays @ pinhole.pose[:, :2].T + pinhole.pose[:, 2])


class View(NamedTuple):
    pose: Array  # as in `Pinhole`
    focal: float  # in units of the frame's shorter side
    k1: float = 0.0

    def pinhole(self, size: Size, margin: int = 0) -> Pinhole:
        return Pinhole(self.pose, self.focal * min(size), size[0] / 2 + margin, size[1] / 2 + margin)

    def pixels(self, points: Array, size: Size) -> Array:
        """(n, 2): where points appear in the frame, through the lens."""
        rays = project_all(Pinhole(self.pose, 1.0, 0.0, 0.0), points)[:, :2]
        return np.asarray(bend(rays, self.k1) * self.focal * min(size) + np.divide(size, 2))

    def moved(self, step: Array, pivot: Array) -> View:
        """Orbit the pivot (3 parts of `step`), slide (2), back away, zoom while backing away, and change k1.

        Each leaves the pivot's image much as the others found it, which keeps the fit close to linear.
        """
        axes = self.pose[:, :3] @ Rotation.from_rotvec(step[:3]).as_matrix()
        x, y, depth = (pivot - self.pose[:, 3]) @ self.pose[:, :3]
        focal = float(np.clip(self.focal * math.exp(step[FOCAL]), *FOCAL_RANGE))
        position = pivot - axes @ (x + step[3], y + step[4], depth * math.exp(step[5]) * focal / self.focal)
        return View(np.column_stack([axes, position]), focal, float(np.clip(self.k1 + step[K1], -MAX_K1, MAX_K1)))

    def lens(self) -> Camera:
        """A camera with this focal length and distortion, at the default place."""
        return Camera(fov_deg=math.degrees(2 * math.atan(0.5 / self.focal)), k1=self.k1)

    def camera(self, base: Camera) -> Camera:
        """`base` with this pose and lens, rounded for people to read."""
        position = self.pose[:, 3]
        lens = self.lens()
        aim = {"position": position.round(4).tolist(), "look_at": (position + self.pose[:, 2]).round(4).tolist()}
        cosine, sine = self.pose[:, 0] @ camera_pose(Camera.parse(aim, "the fitted camera"))[:, :2]
        roll = math.degrees(math.atan2(sine, cosine))
        fitted = {"roll_deg": round(roll, 2), "fov_deg": round(lens.fov_deg, 2), "k1": round(lens.k1, 3)}
        return Camera.parse(base.model_dump() | aim | fitted, "the fitted camera")
