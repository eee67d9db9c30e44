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

ADVANTAGE_SCALE = 0.004  # Q per unit of the head's output: about half the cost of one wasted step


def input_size(recipe: Recipe) -> int:
    """Of what `QNetwork.see` gives."""
    if not recipe.has_eye:
        return plain_head.input_size(recipe)
    if recipe.task_kind.point_count > 1:
        return sights.GOAL_INPUTS
    return sights.LANDMARK_INPUTS if recipe.landmarks and not recipe.image_only else sights.INPUTS


class Head(nn.Module):
    def __init__(self, recipe: Recipe, outputs: int | None) -> None:
        super().__init__()
        size, width, located = input_size(recipe), recipe.head_width, 3 * recipe.task_kind.point_count
        self.dueling, self._is_discrete = recipe.dueling, recipe.actions == "discrete"
        self.locator = mlp(size, *[width // 2] * (3 if recipe.landmarks else 2), located)
        self.values = mlp(size + 2 * located, *[width] * recipe.head_layers, outputs or recipe.action_size + 1)

    def forward(self, inputs: Tensor, _: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Q-values (n, actions), and where the task's points are believed to be, in metres from the grasp point."""
        offset = self.locator(inputs)
        belief = offset.detach()
        out = self.values(torch.cat((inputs, belief, 2 * (3 * belief).tanh()), 1))
        if not self._is_discrete:
            return out, sights.OFFSET_SCALE * offset
        advantages = out[:, 1:] - out[:, 1:].amax(1, keepdim=True) if self.dueling else out[:, 1:]
        q = ADVANTAGE_SCALE * advantages + 0.2 * out[:, :1] if self.dueling else 0.05 * advantages
        return q, sights.OFFSET_SCALE * offset


class QNetwork(nn.Module):
    """For continuous actions, it gives that many `outputs` in place of Q-values, and its learner reads them."""

    def __init__(self, recipe: Recipe, outputs: int | None = None) -> None:
        super().__init__()
        self.eye = (PoseEye if recipe.image_only else Eye)(recipe) if recipe.has_eye else None
        self.head = (Head if recipe.has_eye else PlainHead)(recipe, outputs)
        self._is_told_state = recipe.network == "state"
        self._combine = (
            sights.with_pose if recipe.image_only else sights.with_landmarks if recipe.landmarks else sights.with_palm
        )
        if recipe.task_kind.point_count > 1:
            self._combine = sights.with_goal

    def see(self, images: Tensor, features: Tensor) -> Tensor:
        """The head's inputs. `features` are `Body`'s, or for the network `state`, the task's state."""
        if self._is_told_state:
            return features
        if self.eye is None:
            return torch.cat((3 * features[:, body.JOINTS], features[:, body.CLOSED, None]), 1)
        return self._combine(self.eye(images), features)

    def forward(self, images: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """Q-values, and where the cube is believed to be: metres from the middle of its area (n, 3), or NaN."""
        inputs = self.see(images, features)
        q, offset = self.head(inputs, images)
        if offset is None:
            return q, torch.full_like(q[:, :3], torch.nan)
        return q, inputs[:, body.GRASP_POINT] / sights.GRASP_GAIN + offset[:, :3]
