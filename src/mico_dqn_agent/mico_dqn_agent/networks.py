"""The Q-network: an eye that finds the cube and the hand in the image, and a head that values the actions.

The head sees the image only as the eye's few numbers. The replay keeps those, so a Q-learning update costs
no convolution, and the two parts can train side by side. A `PlainHead` has no eye, and takes the image itself.
"""

import torch
from torch import Tensor, nn

from mico_dqn_agent import body, plain_head, sights
from mico_dqn_agent.eye import Eye, mlp
from mico_dqn_agent.plain_head import PlainHead
from mico_dqn_agent.pose_eye import PoseEye
from mico_dqn_agent.recipe import Recipe
from mico_env import actions

ADVANTAGE_SCALE = 0.004  # Q per unit of the head's output: about half the cost of one wasted step


def input_size(recipe: Recipe) -> int:
    """Of what `QNetwork.see` gives."""
    if not recipe.has_eye:
        return plain_head.INPUTS
    return sights.LANDMARK_INPUTS if recipe.landmarks and not recipe.image_only else sights.INPUTS


class Head(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        size, width = input_size(recipe), recipe.head_width
        self.dueling = recipe.dueling
        self.locator = mlp(size, *[width // 2] * (3 if recipe.landmarks else 2), 3)
        self.values = mlp(size + 6, *[width] * recipe.head_layers, actions.COUNT + 1)

    def forward(self, inputs: Tensor, _: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Q-values (n, 14), and where the cube is believed to be: metres from the grasp point (n, 3)."""
        offset = self.locator(inputs)
        belief = offset.detach()
        out = self.values(torch.cat((inputs, belief, 2 * (3 * belief).tanh()), 1))
        advantages = out[:, 1:] - out[:, 1:].amax(1, keepdim=True) if self.dueling else out[:, 1:]
        q = ADVANTAGE_SCALE * advantages + 0.2 * out[:, :1] if self.dueling else 0.05 * advantages
        return q, sights.OFFSET_SCALE * offset


class QNetwork(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.eye = (PoseEye if recipe.image_only else Eye)(recipe) if recipe.has_eye else None
        self.head = Head(recipe) if recipe.has_eye else PlainHead(recipe)
        self._combine = (
            sights.with_pose if recipe.image_only else sights.with_landmarks if recipe.landmarks else sights.with_palm
        )

    def see(self, images: Tensor, features: Tensor) -> Tensor:
        """The head's inputs."""
        if self.eye is None:
            return torch.cat((3 * features[:, body.JOINTS], features[:, body.CLOSED, None]), 1)
        return self._combine(self.eye(images), features)

    def forward(self, images: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Q-values (n, 14), and where the cube is believed to be: metres from the middle of its area (n, 3), or NaN."""
        inputs = self.see(images, features)
        q, offset = self.head(inputs, images)
        if offset is None:
            return q, torch.full_like(q[:, :3], torch.nan)
        return q, inputs[:, body.GRASP_POINT] / sights.GRASP_GAIN + offset
