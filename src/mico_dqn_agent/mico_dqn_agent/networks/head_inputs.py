"""What a head is given: the keypoints that its eye has `found`, and `ArmFeatures`, at about unit scale."""

import torch
from torch import Tensor

from mico_dqn_agent.networks.arm_features import ArmFeatures
from mico_dqn_agent.networks.settings import NetworkRecipe

OFFSET_SCALE = 0.05  # m per unit
GRASP_GAIN = 10  # units per m
SURE_SPREAD = 0.4  # px: a landmark with this spread counts half


def arm_features(recipe: NetworkRecipe) -> ArmFeatures:
    return ArmFeatures(recipe.cell, recipe.is_told_landmarks)


class HeadInputs:
    def __init__(self, recipe: NetworkRecipe) -> None:
        self.columns = arm_features(recipe)
        self._middle = recipe.image.size / 2
        self._nearness = recipe.cell.arm.landmark_nearness.tolist()
        self._keypoint_columns = 3 * recipe.keypoint_count
        arm_size = self.columns.closed + 1
        if recipe.bound_task.point_count > 1:
            self.combine = self._with_goal
            self.size = arm_size + 15
        elif recipe.image_only:
            self.combine = self._with_pose
            self.size = arm_size + 8
        elif recipe.landmarks:
            self.combine = self._with_landmarks
            self.size = arm_size + 9 + 3 * len(self._nearness)
        else:
            self.combine = self._with_palm
            self.size = arm_size + 8

    def _arm(self, features: Tensor) -> Tensor:
        joints = 3 * features[:, self.columns.joints]
        point = GRASP_GAIN * features[:, self.columns.grasp_point]
        return torch.cat((joints, point, 2 * features[:, self.columns.directions.start : self.columns.closed + 1]), 1)

    def _cube(self, found: Tensor) -> Tensor:
        return torch.cat((found[:, 2:6:3] + 1, (found[:, 0:2] - self._middle) / 8), 1)

    def _with_palm(self, found: Tensor, features: Tensor) -> Tensor:
        expected = features[:, self.columns.palm_pixel]  # where the hand shows, against this, is the camera's error
        cube = (found[:, 0:2] - expected) / 4
        palm = (found[:, 3:5] - expected) / 2
        return torch.cat((self._arm(features), self._cube(found), cube.clamp(-6, 6), palm.clamp(-2, 2)), 1)

    def _with_goal(self, found: Tensor, features: Tensor) -> Tensor:
        """For a task with a second point."""
        goal = found[:, 6:8]
        offsets = torch.cat(((goal - features[:, self.columns.palm_pixel]) / 4, (goal - found[:, 0:2]) / 3), 1)
        more = found[:, 8:] + 1, (goal - self._middle) / 8, offsets.clamp(-6, 6)
        return torch.cat((self._with_palm(found, features), *more), 1)

    def _with_pose(self, found: Tensor, features: Tensor) -> Tensor:
        """A `PoseEye`'s own features replace the measured ones."""
        pose = found[:, self._keypoint_columns :]
        return torch.cat((self._arm(pose), self._cube(found), pose[:, -4:-1] / OFFSET_SCALE, pose[:, -1:] + 2), 1)

    def _with_landmarks(self, found: Tensor, features: Tensor) -> Tensor:
        """A moved camera shifts the image, and each landmark a little more or less. One that is not found is mute."""
        seen = found[:, 3:].unflatten(1, (-1, 3))
        expected = features[:, self.columns.landmark_pixels].unflatten(1, (-1, 2))
        shifts = seen[..., :2] - expected
        trust = 1 / (1 + (seen[..., 2:].exp() / SURE_SPREAD) ** 2)
        weights = torch.stack([nearness * trust[:, index] ** 2 for index, nearness in enumerate(self._nearness)], 1)
        shift = (weights * shifts).sum(1) / weights.sum(1)
        warp = (trust * (shifts - shift[:, None])).clamp(-4, 4)
        from_tips = (found[:, 0:2] - shift - expected[:, 1]) / 3
        camera = shift / 8, warp.flatten(1), 2 * trust.flatten(1) - 1
        cube = found[:, 2:3] + 1, (found[:, 0:2] - shift - self._middle) / 8, from_tips.clamp(-8, 8), from_tips.tanh()
        return torch.cat((self._arm(features), *cube, *camera), 1)
