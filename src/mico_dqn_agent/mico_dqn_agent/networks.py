"""The Q-network: an eye that finds the cube and the hand in the image, and a head that values the actions.

The head sees the image only as the eye's six numbers. The replay keeps those, so a Q-learning update costs
no convolution, and the two parts can train side by side.
"""

import torch
from torch import Tensor, nn

from mico_dqn_agent import body
from mico_dqn_agent.eye import Eye, mlp
from mico_dqn_agent.recipe import Recipe
from mico_env import actions
from mico_env.observation import SIZE

INPUTS = 24
ADVANTAGE_SCALE = 0.004  # Q per unit of the head's output: about half the cost of one wasted step
OFFSET_SCALE = 0.05  # m per unit


class Head(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.head_width
        self.dueling = recipe.dueling
        self.locator = mlp(INPUTS, width // 2, width // 2, 3)
        self.values = mlp(INPUTS + 6, width, width, width, actions.COUNT + 1)

    @staticmethod
    def inputs(sight: Tensor, features: Tensor) -> Tensor:
        """Both inputs at about unit scale. Where the hand shows, against where it should, is the camera's error."""
        cube, hand, expected = sight[:, 0:2], sight[:, 3:5], features[:, body.PALM_PIXEL]
        seen = ((cube - SIZE / 2) / 8, ((cube - expected) / 4).clamp(-6, 6), ((hand - expected) / 2).clamp(-2, 2))
        arm = (3 * features[:, body.JOINTS], 10 * features[:, body.GRASP_POINT], 2 * features[:, body.DIRECTIONS])
        return torch.cat((*arm, 2 * features[:, body.CLOSED, None], sight[:, 2::3] + 1, *seen), 1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Q-values (n, 14), and where the cube is believed to be: metres from the grasp point (n, 3)."""
        offset = self.locator(inputs)
        belief = offset.detach()
        out = self.values(torch.cat((inputs, belief, 2 * (3 * belief).tanh()), 1))
        advantages = out[:, 1:] - out[:, 1:].amax(1, keepdim=True) if self.dueling else out[:, 1:]
        q = ADVANTAGE_SCALE * advantages + 0.2 * out[:, :1] if self.dueling else 0.05 * advantages
        return q, OFFSET_SCALE * offset


class QNetwork(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.eye, self.head = Eye(recipe), Head(recipe)

    def forward(self, images: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        q, offset = self.head(Head.inputs(self.eye(images), features))
        return q, offset
