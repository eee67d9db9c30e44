"""The Q-network: an eye that finds the cube and the hand in the image, and a head that values the actions.

The head sees the image only as the eye's six numbers. The replay keeps those, so a Q-learning update costs
no convolution, and the two parts can train side by side.
"""

import torch
from torch import Tensor, nn

from mico_dqn_agent import body
from mico_dqn_agent.recipe import Recipe
from mico_env import actions
from mico_env.observation import SIZE

CELL = 8  # px between the eye's guesses
SIGHT = 6  # numbers from the eye: x, y and log spread (px) of the cube, then of the palm
ADVANTAGE_SCALE = 0.004  # Q per unit of the head's output: about half the cost of one wasted step
OFFSET_SCALE = 0.05  # m per unit


def _mlp(*sizes: int) -> nn.Sequential:
    layers = [layer for pair in zip(sizes, sizes[1:], strict=False) for layer in (nn.Linear(*pair), nn.ReLU(inplace=True))]
    return nn.Sequential(*layers[:-1])


class Eye(nn.Module):
    """Each of 8x8 cells guesses where each keypoint is, how far off it may be, and how much to trust the guess."""

    centers: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        first, rest = recipe.eye_channels, 2 * recipe.eye_channels
        convolutions = [nn.Conv2d(1, first, 6, 4, 1), nn.Conv2d(first, rest, 3, 2, 1)]
        convolutions += [nn.Conv2d(rest, rest, 3, 1, 1) for _ in range(recipe.eye_layers - 2)]
        layers = [layer for convolution in convolutions for layer in (convolution, nn.ReLU(inplace=True))]
        self.layers = nn.Sequential(*layers, nn.Conv2d(rest, 8, 1)).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.prior = nn.Parameter(torch.zeros(2, (SIZE // CELL) ** 2))
        steps = torch.arange(2.0, SIZE, CELL)
        self.register_buffer("centers", torch.cartesian_prod(steps, steps).flip(1).T.contiguous(), persistent=False)

    def guesses(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For (n, 64, 64) uint8: trust (n, 2, cells), pixels (n, 2, 2, cells) and log spread (n, 2, cells)."""
        pixels = images.float()
        mean = pixels.mean((1, 2), keepdim=True)
        pixels = pixels.sub_(mean).div_(0.25 * mean + 15)
        out = self.layers(pixels[..., None].permute(0, 3, 1, 2)).contiguous().view(len(images), 2, 4, -1)
        return out[:, :, 0] + 10 * self.prior, self.centers + 4 * out[:, :, 1:3], out[:, :, 3].clamp(-3, 3)

    def forward(self, images: Tensor) -> Tensor:
        """(n, SIGHT): the most confident cells' guess."""
        trust, pixels, log_spread = self.guesses(images)
        weights = (2 * trust - log_spread).softmax(-1)
        return (torch.cat((pixels, log_spread[:, :, None]), 2) * weights[:, :, None]).sum(-1).flatten(1)

    def loss(self, images: Tensor, keypoints: Tensor) -> Tensor:
        """The negative log likelihood of the true pixels, under a mixture of the cells' Laplace distributions."""
        trust, pixels, log_spread = self.guesses(images)
        error = (pixels - keypoints.view(-1, 2, 2, 1).clamp(-CELL, SIZE + CELL)).abs().sum(2)
        likelihood = trust.log_softmax(-1) - error * (-log_spread).exp() - 2 * log_spread
        return -likelihood.logsumexp(-1).mean()


class Head(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.head_width
        self.dueling = recipe.dueling
        self.locator = _mlp(24, width // 2, width // 2, 3)
        self.values = _mlp(30, width, width, width, actions.COUNT + 1)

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
