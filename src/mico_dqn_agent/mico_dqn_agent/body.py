"""What the network is told about the arm, all of it derived from the joint angles and the gripper's state."""

import numpy as np

from mico_description.kinematics import nearest_turn
from mico_description.vectors import Array
from mico_dqn_agent.recipe import Recipe
from mico_env.camera import observation_pinhole
from mico_env.cell import Cell
from mico_env.keypoints import LANDMARKS, landmark_pixels
from mico_env.lift import hand_states

# Columns
JOINTS = slice(0, 6)  # rad from the middle start pose
GRASP_POINT = slice(6, 9)  # m from a cube lying in the middle of its area
DIRECTIONS = slice(9, 15)  # in which the hand points and closes
CLOSED = 15
PALM_PIXEL = slice(16, 18)  # where the palm shows if the camera is exactly as the cell says
SIZE = 18
LANDMARK_PIXELS = slice(16, 16 + 2 * LANDMARKS)  # the same of every landmark, for a recipe that has them


class Body:
    def __init__(self, cell: Cell, recipe: Recipe) -> None:
        self.size = LANDMARK_PIXELS.stop if recipe.landmarks and not recipe.image_only else SIZE
        self._origin = np.array(cell.area_center)
        self._pinhole = observation_pinhole(cell.camera)
        self._start = np.radians(cell.start.joints_deg)

    def features(self, joints: Array, closed: Array) -> Array:
        """(n, size) float32 for (n, 6) joints and n gripper states."""
        joints = nearest_turn(joints, self._start)
        hands = hand_states(joints)
        columns = (joints - self._start, hands[:, :3] - self._origin, hands[:, 3:], closed.reshape(-1, 1))
        pixels = landmark_pixels(self._pinhole, joints)[:, : self.size - PALM_PIXEL.start]
        return np.concatenate((*columns, pixels), axis=1, dtype=np.float32)

    def grasp_points(self, features: Array) -> Array:
        return np.asarray(self._origin + features[:, GRASP_POINT])
