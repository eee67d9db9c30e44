"""The Q-network: an eye that finds the cube and the hand in the image, and a head that values the actions.

The head sees the image only as the eye's few numbers. The replay keeps those, so a Q-learning update costs
no convolution, and the two parts can train side by side. A `PlainHead` has no eye, and takes the image itself.
"""

import torch
from torch import Tensor, nn

from mico_dqn_agent.networks.eye import Eye
from mico_dqn_agent.networks.head_inputs import GRASP_GAIN, OFFSET_SCALE, HeadInputs
from mico_dqn_agent.networks.layers import mlp
from mico_dqn_agent.networks.plain_head import PlainHead
from mico_dqn_agent.networks.pose_eye import PoseEye
from mico_dqn_agent.networks.settings import NetworkRecipe

ADVANTAGE_SCALE = 0.004  # Q per unit of the head's output: about half the cost of one wasted step


class Head(nn.Module):
    def __init__(self, recipe: NetworkRecipe, input_size: int, outputs: int | None, dueling: bool) -> None:
        super().__init__()
        self.input_size = input_size
        self._dueling = dueling
        self._is_discrete = recipe.action_spec.is_discrete
        width = recipe.head_width
        located = 3 * recipe.bound_task.point_count
        self.locator = mlp(input_size, *[width // 2] * (3 if recipe.landmarks else 2), located)
        outputs = outputs or recipe.action_spec.size + 1
        self.values = mlp(input_size + 2 * located, *[width] * recipe.head_layers, outputs)

    def forward(self, inputs: Tensor, _: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Q-values (n, actions), and where the task's points are believed to be, in metres from the grasp point."""
        offset = self.locator(inputs)
        belief = offset.detach()
        out = self.values(torch.cat((inputs, belief, 2 * (3 * belief).tanh()), 1))
        if self._is_discrete and self._dueling:
            out = ADVANTAGE_SCALE * (out[:, 1:] - out[:, 1:].amax(1, keepdim=True)) + 0.2 * out[:, :1]
        elif self._is_discrete:
            out = 0.05 * out[:, 1:]
        return out, OFFSET_SCALE * offset


class QNetwork(nn.Module):
    """For continuous actions, it gives that many `outputs` in place of Q-values, and its learner reads them."""

    def __init__(self, recipe: NetworkRecipe, outputs: int | None = None, dueling: bool = False) -> None:
        super().__init__()
        self._inputs = HeadInputs(recipe)
        self._is_told_state = recipe.network == "state"
        self.eye = (PoseEye if recipe.image_only else Eye)(recipe) if recipe.has_eye else None
        self.head = (
            Head(recipe, self._inputs.size, outputs, dueling) if recipe.has_eye else PlainHead(recipe, outputs, dueling)
        )

    def see(self, images: Tensor, features: Tensor) -> Tensor:
        """The head's inputs. `features` are `ArmFeatures`, or for the network `state`, the task's state."""
        if self._is_told_state:
            return features
        if self.eye is None:
            columns = self._inputs.columns
            return torch.cat((3 * features[:, columns.joints], features[:, columns.closed, None]), 1)
        return self._inputs.combine(self.eye(images), features)

    def forward(self, images: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Q-values, and where the cube is believed to be: metres from the middle of its area (n, 3), or NaN."""
        inputs = self.see(images, features)
        q, offset = self.head(inputs, images)
        if offset is None:
            return q, torch.full_like(q[:, :3], torch.nan)
        return q, inputs[:, self._inputs.columns.grasp_point] / GRASP_GAIN + offset[:, :3]
