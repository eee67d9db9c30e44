"""Checks of the scene: is the picture sound, is the camera where it was, and is the cube in its area, or held?"""

import math
from collections.abc import Iterable
from statistics import median_low
from typing import NamedTuple

import numpy as np

from mico_description.vectors import Array
from mico_dqn_agent.inference.policy import Policy
from mico_env.calibration.bench import area_mask
from mico_env.motion.grip import hand_at
from mico_env.motion.paths import reach
from mico_env.robox.appearance import RANGES
from mico_env.vision.keypoints import keypoints_of
from mico_env.vision.pinhole import observation_pinhole, project
from mico_real_bringup.reasons import LOST_CUBE
from mico_real_bringup.trials.framing import RESTORE, Framings, is_right, wrong_framing
from mico_real_bringup.trials.picture import blindness, lacks_the_arm

TRAINED_SHARE = 0.85  # of the camera's largest error in training: the very largest is hardly ever drawn
SECOND_LOOKS = ((-0.12, 0, 0.12), (0.12, 0, 0.12), (0, 0.08, 0.16))  # m from a cube in the middle of its area
AREA_MARGIN = 0.045  # m
MAX_SPREAD = 0.35  # px: an eye that is less sure than this has not found the cube
HELD_WITHIN = 0.05  # m from the grasp point
MAX_HELD_SPREAD = 0.6  # px, for a cube that the fingers partly hide
LIGHT_CUBE = 0.5  # the shade from which a cube is lost on a white table
NO_ARM = f"the arm does not show where it should: uncover the lens, put the tripod back, {RESTORE}"


class Look(NamedTuple):
    observation: Array
    joints: Array


class Scene:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._cell = policy.cell
        self._pinhole = observation_pinhole(self._cell.camera)
        depth = project(self._pinhole, self._cell.area_center)[2]
        largest = self._pinhole.focal * (RANGES["camera_turn"].high + RANGES["camera_shift"].high / depth)
        self._tolerance = TRAINED_SHARE * largest
        hands = (hand_at(self._cell, np.add(self._cell.area_center, offset)) for offset in SECOND_LOOKS)
        poses = (reach(self._cell.arm, self._cell.start_joints, hand) for hand in hands)
        self.second_looks = [joints for joints in poses if joints is not None]
        self._framings = Framings(self._cell)
        self._must_not_clip = area_mask(self._cell) & (self._cell.object.shade >= LIGHT_CUBE)
        blank = Look(np.zeros(self._cell.camera.image.shape[:2], np.uint8), self._cell.start_joints)
        self._framings.matches(*blank)  # compile now
        self._by_eye(*blank)

    def picture_problem(self, observation: Array, joints: Array) -> str | None:
        """What one picture tells of the camera, wherever the arm stands: ask before it moves."""
        return self._judge_picture(observation, joints, self._framings.matches(observation, joints))

    def problem(self, looks: Iterable[Look]) -> str | None:
        """It takes only as many looks as it needs.

        One look can mislead: the hand may hide the cube, leave the view, or blend into what is behind it.
        """
        misses = []
        sees_cube = False
        matches = np.zeros(())
        for observation, joints in looks:
            matches = matches + self._framings.matches(observation, joints)
            if problem := self._judge_picture(observation, joints, matches):
                return problem
            miss, is_cube_in_area = self._by_eye(observation, joints)
            misses.append(miss)
            sees_cube = sees_cube or is_cube_in_area
            is_confirmed = is_right(matches, len(misses))
            if is_confirmed and min(misses) <= self._tolerance and sees_cube:
                return None
        # In a mirrored or zoomed picture, one look may put the hand in its place by chance.
        miss = min(misses) if is_confirmed else median_low(misses)
        if miss <= self._tolerance:
            return None if sees_cube else LOST_CUBE
        finding = f"the hand shows {miss:.1f} px from where it should, and the limit is {self._tolerance:.1f}"
        if is_confirmed:
            return f"the camera has moved: {finding}. Put the tripod back, {RESTORE}"
        return f"the camera has moved, or is zoomed or mirrored: {finding}. Put it back as it was, {RESTORE}"

    def sees_it_held(self, observation: Array, joints: Array) -> bool:
        x, y, depth = project(self._pinhole, tuple(self._cell.arm.grasp_points(joints[None])[0]))
        *cube, log_spread = self._policy.find_keypoints(observation)[0]
        is_in_hand = math.dist(cube, (x, y)) < self._pinhole.focal * HELD_WITHIN / depth
        return is_in_hand and math.exp(log_spread) < MAX_HELD_SPREAD

    def _judge_picture(self, observation: Array, joints: Array, matches: Array) -> str | None:
        if problem := blindness(observation, self._must_not_clip) or wrong_framing(matches):
            return problem
        return NO_ARM if lacks_the_arm(observation, self._framings.outline(joints)) else None

    def _by_eye(self, observation: Array, joints: Array) -> tuple[float, bool]:
        """By the policy's own eye: the px that the palm is out of place, and whether the cube is in its area."""
        cube, palm = self._policy.find_keypoints(observation)
        expected = keypoints_of(self._cell.arm.record, self._pinhole, np.array(joints, float), np.zeros(3))[2:4]
        return np.abs(palm[:2] - expected).max(), self._is_in_area(cube)

    def _is_in_area(self, cube: Array) -> bool:
        pose, focal, *center = self._pinhole
        ray = pose[:, :3] @ [*(cube[:2] - center) / focal, 1]
        place = pose[:2, 3] + ray[:2] * (self._cell.rest_height - pose[2, 3]) / min(ray[2], -1e-9)
        low, high = np.transpose([self._cell.object.area.x, self._cell.object.area.y])
        is_inside = ((place > low - AREA_MARGIN) & (place < high + AREA_MARGIN)).all()
        return bool(is_inside) and math.exp(cube[2]) < MAX_SPREAD
