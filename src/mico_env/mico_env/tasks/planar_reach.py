"""Reach a point in the arm's upright plane with three joints, after Zhang et al. (2015).

Only two of a Mico's axes are parallel. Joint 5 also swings the hand out of the plane, and that part does not count.
"""

import numpy as np

from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.motion.limits import clearances
from mico_env.settings import InputError
from mico_env.task import TRIES, Start, upright
from mico_env.tasks.reach import NEAREST_START, WITHIN, Reach

JOINTS = (1, 2, 4)  # counted from 0
STEP = 0.02  # rad
HAND_LENGTH = 0.12  # m: all of it starts in view
SPREAD = 0.45  # rad either side of the middle start pose, of the start and of the pose that gives the target


class PlanarReach(Reach):
    """Action 3j turns the j-th of the three joints by +0.02 rad, 3j + 1 holds it, and 3j + 2 turns it back."""

    default_actions = "discrete"
    default_observation = "pixels"
    step_limits = {"discrete": 100, "continuous": 100}
    frames = 4
    moving_joints = JOINTS
    continuous_step = STEP

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.increments = np.kron(np.eye(self.arm.joint_count)[list(JOINTS)], [[STEP], [0], [-STEP]])
        self.grips = np.zeros(len(self.increments), int)
        self._middle = cell.start_joints
        self._normal = self.arm.body_poses(self._middle)[2, :, 2]  # the axis of joints 2 and 3

    def _in_plane(self, vectors: Array) -> Array:
        return np.asarray(vectors - np.outer(vectors @ self._normal, self._normal))

    def draw(self, rng: np.random.Generator) -> Start:
        for _ in range(TRIES):
            poses = np.tile(self._middle, (2, 1))
            poses[:, JOINTS] += rng.uniform(-SPREAD, SPREAD, (2, 3))
            hand, target = self._in_plane(self.arm.grasp_points(poses))
            is_allowed = all(clearances(self.limits, pose, True, False).min() > 0 for pose in poses)
            is_seen = self.shows(np.array([target, hand + (0, 0, HAND_LENGTH)])).all()
            if is_allowed and is_seen and np.linalg.norm(target - hand) >= NEAREST_START:
                return Start(poses[0], upright(target), upright(target)[None])
        raise InputError("planar-reach: the motion limits and the camera leave no room around start.joints_deg")

    def measure(self, joints: Array, closed: Array, points: Array) -> tuple[Array, Array]:
        distances = np.linalg.norm(self._in_plane(points[:, 0] - self.arm.grasp_points(joints)), axis=1)
        return -distances, distances < WITHIN
