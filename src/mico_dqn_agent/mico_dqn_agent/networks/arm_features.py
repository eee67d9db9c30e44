"""What a network is told about the arm, all of it derived from the joint angles and the gripper's state."""

from typing import Any

import numpy as np

from mico_description.arm import Anchors
from mico_description.kinematics import nearest_turn
from mico_env.cell import Cell
from mico_env.vision.pinhole import NEAREST_DEPTH, observation_pinhole


class ArmFeatures:
    """The attributes are its columns. It uses only what arrays and tensors share, so that it can be exported too."""

    def __init__(self, cell: Cell, all_landmarks: bool = False) -> None:
        self._arm = arm = cell.arm
        count = arm.joint_count
        landmarks = len(arm.landmark_body) if all_landmarks else 1
        self.joints = slice(0, count)  # rad from the middle start pose
        self.grasp_point = slice(count, count + 3)  # m from an object lying in the middle of its area
        self.directions = slice(count + 3, count + 9)  # in which the hand points and closes
        self.closed = count + 9
        self.palm_pixel = slice(count + 10, count + 12)  # where it shows if the camera is exactly as the cell says
        self.landmark_pixels = slice(count + 10, count + 10 + 2 * landmarks)  # the same, the palm included
        self.size = self.landmark_pixels.stop
        self._anchors = Anchors(
            np.concatenate((arm.hand_anchors.bodies, arm.landmark_body[:landmarks])),
            np.concatenate((arm.hand_anchors.coordinates, arm.landmark_point[:landmarks])),
        )
        pinhole = observation_pinhole(cell.camera)
        self._start = self._constant(cell.start_joints)
        self._is_endless = self._constant(arm.is_endless)
        self._origin = self._constant(cell.area_center)
        self._camera_position = self._constant(pinhole.pose[:, 3])
        self._camera_axes = self._constant(pinhole.pose[:, :3] * (pinhole.focal, pinhole.focal, 1))
        self._image_center = self._constant((pinhole.center_x, pinhole.center_y))

    def _constant(self, values: Any) -> Any:
        return np.array(values, float)

    def _locate(self, joints: Any) -> Any:
        return self._arm.locate(joints, self._anchors)

    def _join(self, *columns: Any) -> Any:
        return np.concatenate(columns, axis=1, dtype=np.float32)

    def __call__(self, joints: Any, closed: Any) -> Any:
        """(n, size) float32 for n rows of joints and n gripper states."""
        located = self._locate(joints)
        rays = (located[:, 3:] - self._camera_position) @ self._camera_axes
        pixels = self._image_center + rays[..., :2] / rays[..., 2:].clip(NEAREST_DEPTH, None)
        return self._join(
            nearest_turn(joints, self._start, self._is_endless) - self._start,
            located[:, 0] - self._origin,
            located[:, 1],
            located[:, 2],
            closed.reshape(-1, 1),
            pixels.reshape(len(joints), -1),
        )
