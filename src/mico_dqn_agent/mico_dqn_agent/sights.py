"""What a head is given: the eye's output and `Body.features`, at about unit scale."""

import torch
from torch import Tensor

from mico_dqn_agent import body, pose_eye
from mico_dqn_agent.eye import SIGHT_SIZE
from mico_env.keypoints import LANDMARKS
from mico_env.observation import SIZE

INPUTS, GOAL_INPUTS, LANDMARK_INPUTS = 24, 31, 25 + 3 * LANDMARKS
OFFSET_SCALE = 0.05  # m per unit
GRASP_GAIN = 10  # units per m
SURE_SPREAD = 0.4  # px: a landmark with this spread counts half
NEARNESS = (1.0, 1.0, 0.3, 0.1, 0.1)  # how well each landmark's shift stands for the cube's


def _arm(features: Tensor) -> Tensor:
    joints, point = 3 * features[:, body.JOINTS], GRASP_GAIN * features[:, body.GRASP_POINT]
    return torch.cat((joints, point, 2 * features[:, body.DIRECTIONS], 2 * features[:, body.CLOSED, None]), 1)


def _cube(sight: Tensor) -> Tensor:
    return torch.cat((sight[:, 2:SIGHT_SIZE:3] + 1, (sight[:, 0:2] - SIZE / 2) / 8), 1)


def with_palm(sight: Tensor, features: Tensor) -> Tensor:
    expected = features[:, body.PALM_PIXEL]  # where the hand shows, against this, is the camera's error
    cube, palm = (sight[:, 0:2] - expected) / 4, (sight[:, 3:5] - expected) / 2
    return torch.cat((_arm(features), _cube(sight), cube.clamp(-6, 6), palm.clamp(-2, 2)), 1)


def with_goal(sight: Tensor, features: Tensor) -> Tensor:
    """For a task with a second point."""
    goal = sight[:, 6:8]
    offsets = torch.cat(((goal - features[:, body.PALM_PIXEL]) / 4, (goal - sight[:, 0:2]) / 3), 1)
    return torch.cat((with_palm(sight, features), sight[:, 8:] + 1, (goal - SIZE / 2) / 8, offsets.clamp(-6, 6)), 1)


def with_pose(sight: Tensor, _: Tensor) -> Tensor:
    """A `PoseEye`'s own features replace the measured ones."""
    pose = sight[:, -pose_eye.POSE_SIZE - 1 :]
    return torch.cat((_arm(pose), _cube(sight), pose[:, pose_eye.OFFSET] / OFFSET_SCALE, pose[:, -1:] + 2), 1)


def with_landmarks(sight: Tensor, features: Tensor) -> Tensor:
    """A moved camera shifts the whole image, and each landmark a little more or less. One that is not found is mute."""
    seen, expected = sight[:, 3:].view(-1, LANDMARKS, 3), features[:, body.LANDMARK_PIXELS].view(-1, LANDMARKS, 2)
    shifts, trust = seen[..., :2] - expected, 1 / (1 + (seen[..., 2:].exp() / SURE_SPREAD) ** 2)
    weights = [nearness * trust[:, index] ** 2 for index, nearness in enumerate(NEARNESS)]
    shift = (torch.stack(weights, 1) * shifts).sum(1) / torch.stack(weights).sum(0)
    warp = (trust * (shifts - shift[:, None])).clamp(-4, 4)
    from_tips = (sight[:, 0:2] - shift - expected[:, 1]) / 3
    camera = (shift / 8, warp.flatten(1), 2 * trust.flatten(1) - 1)
    cube = (sight[:, 2:3] + 1, (sight[:, 0:2] - shift - SIZE / 2) / 8, from_tips.clamp(-8, 8), from_tips.tanh())
    return torch.cat((_arm(features), *cube, *camera), 1)
