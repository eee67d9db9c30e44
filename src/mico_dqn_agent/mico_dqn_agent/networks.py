"""The Q-network: an eye that finds the cube and the hand in the image, and a head that values the actions.

The head sees the image only as the eye's few numbers. The replay keeps those, so a Q-learning update costs
no convolution, and the two parts can train side by side.
"""

import torch
from torch import Tensor, nn

from mico_dqn_agent import body, pose_eye
from mico_dqn_agent.eye import SIGHT_SIZE, Eye, mlp
from mico_dqn_agent.recipe import Recipe
from mico_env import actions
from mico_env.observation import SIZE

INPUTS = 24
ADVANTAGE_SCALE = 0.004  # Q per unit of the head's output: about half the cost of one wasted step
OFFSET_SCALE = 0.05  # m per unit
GRASP_GAIN = 10  # units of the head's input per m


class Head(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.head_width
        self.dueling = recipe.dueling
        self.locator = mlp(INPUTS, width // 2, width // 2, 3)
        self.values = mlp(INPUTS + 6, width, width, width, actions.COUNT + 1)

    @staticmethod
    def inputs(sight: Tensor, features: Tensor) -> Tensor:
        """The eye's output and `Body.features`, at about unit scale. A `PoseEye`'s own features replace them."""
        cube, hand = sight[:, 0:2], sight[:, 3:5]
        if sight.shape[1] > SIGHT_SIZE:
            features = sight[:, SIGHT_SIZE:]
            relative = (features[:, pose_eye.OFFSET] / OFFSET_SCALE, features[:, -1:] + 2)
        else:
            expected = features[:, body.PALM_PIXEL]  # where the hand shows, against this, is the camera's error
            relative = (((cube - expected) / 4).clamp(-6, 6), ((hand - expected) / 2).clamp(-2, 2))
        arm = (3 * features[:, body.JOINTS], GRASP_GAIN * features[:, body.GRASP_POINT])
        hand_state = (2 * features[:, body.DIRECTIONS], 2 * features[:, body.CLOSED, None])
        seen = (sight[:, 2:SIGHT_SIZE:3] + 1, (cube - SIZE / 2) / 8, *relative)
        return torch.cat((*arm, *hand_state, *seen), 1)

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
        self.eye = pose_eye.PoseEye(recipe) if recipe.image_only else Eye(recipe)
        self.head = Head(recipe)

    def forward(self, images: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Q-values (n, 14), and where the cube is believed to be: metres from the middle of its area (n, 3)."""
        inputs = Head.inputs(self.eye(images), features)
        q, offset = self.head(inputs)
        return q, inputs[:, body.GRASP_POINT] / GRASP_GAIN + offset
