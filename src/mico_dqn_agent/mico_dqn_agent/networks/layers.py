"""Building blocks."""

from collections.abc import Iterable
from itertools import pairwise

import torch
from torch import Tensor, nn


def rectified(layers: Iterable[nn.Module]) -> list[nn.Module]:
    return [module for layer in layers for module in (layer, nn.ReLU(inplace=True))]


def mlp(*sizes: int) -> nn.Sequential:
    return nn.Sequential(*rectified(nn.Linear(*pair) for pair in pairwise(sizes))[:-1])


def convolutions(*layers: nn.Module) -> nn.Sequential:
    """With channels last in memory, as images come, and as a CPU convolves them fastest."""
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


def flat(maps: Tensor) -> Tensor:
    """(n, channels, height, width) as a row each, without a copy."""
    return maps.permute(0, 2, 3, 1).flatten(1)


class Windows(nn.Module):
    """Cuts squares of `side` px from images of `size` px, each with unit contrast."""

    offsets: Tensor

    def __init__(self, side: int, size: int) -> None:
        super().__init__()
        self._side = side
        self._size = size
        span = torch.arange(side)
        self.register_buffer("offsets", (size * span[:, None] + span).flatten(), persistent=False)

    def corners(self, middles: Tensor) -> Tensor:
        """The top left (x, y) of each, moved to lie inside the image."""
        return (middles.round().long() - self._side // 2).clamp(0, self._size - self._side)

    def forward(self, pixels: Tensor, corners: Tensor) -> Tensor:
        """(n, k, side² x channels) for (n, size, size, channels) and (n, k, 2)."""
        channels = pixels.shape[3]
        indices = (self._size * corners[..., 1:] + corners[..., :1] + self.offsets).flatten(1)
        windows = pixels.flatten(1, 2).gather(1, indices[..., None].expand(-1, -1, channels))
        length = self._side**2 * channels
        return nn.functional.layer_norm(windows.view(len(pixels), -1, length), (length,), eps=25.0)
