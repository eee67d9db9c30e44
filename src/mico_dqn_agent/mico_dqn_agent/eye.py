"""The eye: finds the cube and the palm in the image, first roughly, then in a close-up of each."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from mico_dqn_agent.recipe import Recipe
from mico_env.observation import SIZE

KEYPOINTS = 2
CELL = 8  # px between the rough guesses
CLOSE_UP = 16  # px
ROUGH_ERROR = 2.5  # px by which a close-up is off-centre in training, at most


def mlp(*sizes: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU(inplace=True))]
    return nn.Sequential(*layers[:-1])


def _surprise(error: Tensor, log_spread: Tensor) -> Tensor:
    """The negative log likelihood of x and y errors (dimension 2) under a Laplace distribution."""
    return error.abs().sum(2) * (-log_spread).exp() + 2 * log_spread


class Eye(nn.Module):
    centers: Tensor
    window: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        first, rest = recipe.eye_channels, 2 * recipe.eye_channels
        convolutions = [nn.Conv2d(1, first, 6, 4, 1), nn.Conv2d(first, rest, 3, 2, 1)]
        convolutions += [nn.Conv2d(rest, rest, 3, 1, 1) for _ in range(recipe.eye_layers - 2)]
        layers = [layer for convolution in convolutions for layer in (convolution, nn.ReLU(inplace=True))]
        self.rough = nn.Sequential(*layers, nn.Conv2d(rest, 4 * KEYPOINTS, 1))
        self.rough.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.prior = nn.Parameter(torch.zeros(KEYPOINTS, (SIZE // CELL) ** 2))
        self.fine = nn.ModuleList(mlp(CLOSE_UP**2, 2 * rest, 2 * rest, 3) for _ in range(KEYPOINTS))
        steps, span = torch.arange(2.0, SIZE, CELL), torch.arange(CLOSE_UP)
        self.register_buffer("centers", torch.cartesian_prod(steps, steps).flip(1).T.contiguous(), persistent=False)
        self.register_buffer("window", (SIZE * span[:, None] + span).flatten(), persistent=False)

    def _guesses(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each cell's trust (n, 2, cells), position (n, 2, 2, cells) and log spread (n, 2, cells)."""
        mean = pixels.mean((1, 2), keepdim=True)
        out = self.rough((pixels - mean).div_(0.25 * mean + 15)[..., None].permute(0, 3, 1, 2))
        trust, shift, log_spread = out.contiguous().view(len(pixels), KEYPOINTS, 4, -1).split([1, 2, 1], 2)
        return trust[:, :, 0] + 10 * self.prior, self.centers + 4 * shift, log_spread[:, :, 0].clamp(-3, 3)

    def _close_ups(self, pixels: Tensor, around: Tensor) -> tuple[Tensor, Tensor]:
        """Position (n, 2, 2) and log spread (n, 2)."""
        corner = (around.round().long() - CLOSE_UP // 2).clamp(0, SIZE - CLOSE_UP)
        indices = (SIZE * corner[..., 1:] + corner[..., :1] + self.window).flatten(1)
        patches = pixels.flatten(1).gather(1, indices).view(len(pixels), KEYPOINTS, -1)
        patches = nn.functional.layer_norm(patches, (CLOSE_UP**2,), eps=25.0)
        out = torch.stack([network(patches[:, index]) for index, network in enumerate(self.fine)], 1)
        return corner + CLOSE_UP // 2 + out[..., :2], out[..., 2].clamp(-3, 3)

    def forward(self, images: Tensor) -> Tensor:
        """For (n, 64, 64) uint8, (n, 6): x, y and log spread in px, of the cube and then of the palm."""
        pixels = images.float()
        trust, guesses, rough_spread = self._guesses(pixels)
        best = (trust - rough_spread).argmax(-1, keepdim=True)
        rough = guesses.take_along_dim(best[..., None], 3)[..., 0]
        fine, fine_spread = self._close_ups(pixels, rough)
        return torch.cat((fine, (fine_spread[..., None] + rough_spread.gather(2, best)) / 2), 2).flatten(1)

    def loss(self, images: Tensor, keypoints: Tensor, jitter: Tensor) -> Tensor:
        """`jitter`, from -1 to 1 and shaped like `keypoints` (n, 4), stands in for the rough guess's error."""
        pixels, truth = images.float(), keypoints.view(-1, KEYPOINTS, 2).clamp(-CELL, SIZE + CELL)
        trust, guesses, rough_spread = self._guesses(pixels)
        rough = -(trust.log_softmax(-1) - _surprise(guesses - truth[..., None], rough_spread)).logsumexp(-1)
        fine, fine_spread = self._close_ups(pixels, truth + ROUGH_ERROR * jitter.view(truth.shape))
        return (rough + _surprise(fine - truth, fine_spread)).mean()
