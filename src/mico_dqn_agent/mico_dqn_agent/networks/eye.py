"""The eye: finds the cube and the palm in the image, first roughly, then in a close-up of each."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mico_dqn_agent.networks.layers import Windows, convolutions, mlp, rectified
from mico_dqn_agent.networks.settings import NetworkRecipe

CELL = 8  # px between the rough guesses
CLOSE_UP = 16  # px
ROUGH_ERROR = 2.5  # px by which a close-up is off-centre in training, at most


def _surprise(error: Tensor, log_spread: Tensor) -> Tensor:
    """The negative log likelihood of x and y errors (dimension 2) under a Laplace distribution."""
    return error.abs().sum(2) * (-log_spread).exp() + 2 * log_spread


class Guesses(NamedTuple):
    """What each cell of the image says about each keypoint."""

    trust: Tensor  # (n, keypoints, cells)
    position: Tensor  # (n, keypoints, 2, cells)
    log_spread: Tensor  # (n, keypoints, cells)


class Eye(nn.Module):
    centers: Tensor

    def __init__(self, recipe: NetworkRecipe) -> None:
        super().__init__()
        self.keypoints = recipe.keypoint_count
        self.size, channels = recipe.image
        first = recipe.eye_channels
        rest = 2 * first
        layers = [nn.Conv2d(channels, first, 6, 4, 1), nn.Conv2d(first, rest, 3, 2, 1)]
        layers += [nn.Conv2d(rest, rest, 3, 1, 1) for _ in range(recipe.eye_layers - 2)]
        self.rough = convolutions(*rectified(layers), nn.Conv2d(rest, 4 * self.keypoints, 1))
        self.prior = nn.Parameter(torch.zeros(self.keypoints, (self.size // CELL) ** 2))
        self.fine = nn.ModuleList(mlp(CLOSE_UP**2 * channels, 2 * rest, 2 * rest, 3) for _ in range(self.keypoints))
        self.close_ups = Windows(CLOSE_UP, self.size)
        steps = torch.arange(2.0, self.size, CELL)
        self.register_buffer("centers", torch.cartesian_prod(steps, steps).flip(1).T.contiguous(), persistent=False)

    def maps(self, pixels: Tensor) -> Tensor:
        """The last hidden layer of `rough`, with a column for each cell."""
        mean = pixels.mean((1, 2, 3), keepdim=True)
        maps = (pixels - mean).div_(0.25 * mean + 15).permute(0, 3, 1, 2)
        for layer in list(self.rough)[:-1]:
            maps = layer(maps)
        return maps

    def _guesses(self, maps: Tensor) -> Guesses:
        out = self.rough[-1](maps)
        trust, shift, log_spread = out.contiguous().view(len(maps), self.keypoints, 4, -1).split([1, 2, 1], 2)
        return Guesses(trust[:, :, 0] + 10 * self.prior, self.centers + 4 * shift, log_spread[:, :, 0].clamp(-3, 3))

    def _refine(self, pixels: Tensor, around: Tensor) -> tuple[Tensor, Tensor]:
        """Position (n, keypoints, 2) and log spread (n, keypoints)."""
        corner = self.close_ups.corners(around)
        patches = self.close_ups(pixels, corner)
        out = torch.stack([network(patches[:, index]) for index, network in enumerate(self.fine)], 1)
        return corner + CLOSE_UP // 2 + out[..., :2], out[..., 2].clamp(-3, 3)

    def _locate(self, pixels: Tensor, guesses: Guesses) -> Tensor:
        best = (guesses.trust - guesses.log_spread).argmax(-1, keepdim=True)
        rough = guesses.position.gather(3, best[..., None].expand(-1, -1, 2, 1))[..., 0]
        fine, fine_spread = self._refine(pixels, rough)
        return torch.cat((fine, (fine_spread[..., None] + guesses.log_spread.gather(2, best)) / 2), 2).flatten(1)

    def _keypoint_loss(self, pixels: Tensor, guesses: Guesses, keypoints: Tensor, jitter: Tensor) -> Tensor:
        truth = keypoints.view(-1, self.keypoints, 2).clamp(-CELL, self.size + CELL)
        surprise = _surprise(guesses.position - truth[..., None], guesses.log_spread)
        rough = -(guesses.trust.log_softmax(-1) - surprise).logsumexp(-1)
        fine, fine_spread = self._refine(pixels, truth + ROUGH_ERROR * jitter.view(truth.shape))
        surprises = rough + _surprise(fine - truth, fine_spread)
        return (surprises[:, 0].mean() + surprises[:, 1:].mean()) / 2  # the cube counts as much as all landmarks

    def forward(self, images: Tensor) -> Tensor:
        """For uint8 images, (n, 3 x keypoints): x, y and log spread in px, of the cube, the palm and the rest."""
        pixels = images.float()
        return self._locate(pixels, self._guesses(self.maps(pixels)))

    def loss(self, images: Tensor, labels: Tensor, jitter: Tensor) -> Tensor:
        """`labels` are the keypoints' pixels. `jitter`, alike but from -1 to 1, stands in for the rough error."""
        pixels = images.float()
        return self._keypoint_loss(pixels, self._guesses(self.maps(pixels)), labels, jitter)
