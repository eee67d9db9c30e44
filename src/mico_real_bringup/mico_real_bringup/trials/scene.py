"""Checks by the policy's own eye: is the camera where it was, and is the cube in its area, or in the hand?"""

import math
from collections.abc import Iterable

import numpy as np

from mico_description.vectors import Array
from mico_dqn_agent.policy import Policy
from mico_env.camera import observation_pinhole, project
from mico_env.grip import hand_at
from mico_env.keypoints import landmark_pixels
from mico_env.lift import hand_states
from mico_env.observation import SIZE
from mico_env.paths import reach
from mico_env.robox.appearance import RANGES
from mico_real_bringup.reasons import LOST_CUBE

TRAINED_SHARE = 0.85  # of the camera's largest error in training: the very largest is hardly ever drawn
SECOND_LOOKS = ((-0.12, 0, 0.12), (0.12, 0, 0.12), (0, 0.08, 0.16))  # m from a cube in the middle of its area
AREA_MARGIN = 0.045  # m
MAX_SPREAD = 0.35  # px: an eye that is less sure than this has not found the cube
HELD_WITHIN, MAX_HELD_SPREAD = 0.05, 0.6  # m from the grasp point; px, for a cube that the fingers partly hide


class Scene:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._cell = policy, policy.cell
        self._pinhole = observation_pinhole(self._cell.camera)
        depth = project(self._pinhole, self._cell.area_center)[2]
        largest = self._pinhole.focal * (RANGES["camera_turn"][1] + RANGES["camera_shift"][1] / depth)
        self._tolerance = TRAINED_SHARE * largest
        hands = (hand_at(self._cell, np.add(self._cell.area_center, offset)) for offset in SECOND_LOOKS)
        poses = (reach(np.radians(self._cell.start.joints_deg), hand) for hand in hands)
        self.second_looks = [joints for joints in poses if joints is not None]
        self.problem([(np.zeros((SIZE, SIZE), np.uint8), np.zeros(6))])  # compile now

    def problem(self, looks: Iterable[tuple[Array, Array]]) -> str | None:
        """From observations, each with its joints. It takes only as many as it needs.

        One look can mislead: the hand may hide the cube, leave the view, or blend into what is behind it.
        """
        error, sees_cube = math.inf, False
        for observation, joints in looks:
            cube, palm = self._policy.sight(observation).reshape(2, 3)
            error = min(error, np.abs(palm[:2] - landmark_pixels(self._pinhole, joints[None])[0, :2]).max())
            sees_cube = sees_cube or self._is_in_area(cube)
            if error <= self._tolerance and sees_cube:
                return None
        if error <= self._tolerance:
            return LOST_CUBE
        return (
            f"the camera has moved: the hand shows {error:.1f} px from where it should, and the limit is "
            f"{self._tolerance:.1f}. Put the tripod back, or run calibrate.launch.py and train again"
        )

    def sees_it_held(self, observation: Array, joints: Array) -> bool:
        x, y, depth = project(self._pinhole, tuple(hand_states(joints[None])[0, :3]))
        *cube, log_spread = self._policy.sight(observation)[:3]
        is_in_hand = math.dist(cube, (x, y)) < self._pinhole.focal * HELD_WITHIN / depth
        return is_in_hand and math.exp(log_spread) < MAX_HELD_SPREAD

    def _is_in_area(self, cube: Array) -> bool:
        pose, focal, *center = self._pinhole
        ray = pose[:, :3] @ [*(cube[:2] - center) / focal, 1]
        place = pose[:2, 3] + ray[:2] * (self._cell.rest_height - pose[2, 3]) / min(ray[2], -1e-9)
        low, high = np.transpose([self._cell.object.area.x, self._cell.object.area.y])
        is_inside = ((place > low - AREA_MARGIN) & (place < high + AREA_MARGIN)).all()
        return bool(is_inside) and math.exp(cube[2]) < MAX_SPREAD
