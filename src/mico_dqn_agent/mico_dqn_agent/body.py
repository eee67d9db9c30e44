"""What the network is told about the arm, all of it derived from the joint angles and the gripper's state."""

import numpy as np

from mico_description.kinematics import nearest_turn
from mico_description.vectors import Array
from mico_env.camera import observation_pinhole
from mico_env.cell import Cell
from mico_env.keypoints import palm_pixels
from mico_env.lift import hand_states

# Columns
JOINTS = slice(0, 6)  # rad from the middle start pose
GRASP_POINT = slice(6, 9)  # m from a cube lying in the middle of its area
DIRECTIONS = slice(9, 15)  # in which the hand points and closes
CLOSED = 15
PALM_PIXEL = slice(16, 18)  # where the palm shows if the camera is exactly as the cell says
SIZE = 18


class Body:
    def __init__(self, cell: Cell) -> None:
        self._origin = np.array(cell.area_center)
        self._pinhole = observation_pinhole(cell.camera)
        self._start = np.radians(cell.start.joints_deg)

    def features(self, joints: Array, closed: Array) -> Array:
        """(n, SIZE) float32 for (n, 6) joints and n gripper states."""
        joints = nearest_turn(joints, self._start)
        hands = hand_states(joints)
        columns = (joints - self._start, hands[:, :3] - self._origin, hands[:, 3:], closed.reshape(-1, 1))
        return np.concatenate((*columns, palm_pixels(self._pinhole, joints)), axis=1, dtype=np.float32)

    def grasp_points(self, features: Array) -> Array:
        return np.asarray(self._origin + features[:, GRASP_POINT])
