"""Q-networks that learn from their raw inputs by the TD loss alone, as in Stephen James's 2016 thesis."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from mico_dqn_agent.eye import mlp
from mico_dqn_agent.recipe import Recipe
from mico_env.observation import SIZE

WEIGHT_NOISE, FIRST_BIAS = 0.01, 0.01  # of the thesis's network


def input_size(recipe: Recipe) -> int:
    """The task's state, or else the joint angles and the gripper's."""
    return recipe.task_kind.state_size() if recipe.network == "state" else 7


def _convolutions(network: str) -> nn.Sequential:
    layers: list[nn.Module] = []
    if network == "thesis":
        for channels in pairwise((1, 32, 64, 64)):
            layers += [nn.Conv2d(*channels, 5, padding=2), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
    else:
        for convolution in (nn.Conv2d(1, 16, 6, 4, 1), nn.Conv2d(16, 32, 3, 2, 1), nn.Conv2d(32, 32, 3, 2, 1)):
            layers += [convolution, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


class PlainHead(nn.Module):
    def __init__(self, recipe: Recipe, outputs: int | None) -> None:
        super().__init__()
        self._recipe, width = recipe, recipe.head_width
        self.convolutions = _convolutions(recipe.network) if recipe.sees_images else None
        size = 0 if recipe.image_only else input_size(recipe)
        if self.convolutions is not None:
            size += self.maps(torch.zeros(1, SIZE, SIZE)).numel()
        self.values = mlp(size, *[width] * recipe.head_layers, outputs or recipe.action_size + recipe.dueling)
        for name, weights in self.named_parameters() if recipe.network == "thesis" else ():
            nn.init.constant_(weights, FIRST_BIAS) if "bias" in name else nn.init.normal_(weights, std=WEIGHT_NOISE)

    def maps(self, pixels: Tensor) -> Tensor:
        assert self.convolutions is not None
        pixels = pixels[..., None].permute(0, 3, 1, 2)
        if self._recipe.image_size < SIZE:
            pixels = nn.functional.avg_pool2d(pixels, SIZE // self._recipe.image_size)
        is_thesis = self._recipe.network == "thesis"
        maps: Tensor = self.convolutions(pixels / 255 if is_thesis else (pixels - pixels.mean((2, 3), True)) / 32)
        return maps

    def forward(self, inputs: Tensor, images: Tensor) -> tuple[Tensor, None]:
        """Q-values (n, actions). It has no belief of where the cube is."""
        parts = [] if self._recipe.image_only else [inputs]
        if self.convolutions is not None:
            parts.append(self.maps(images.float()).permute(0, 2, 3, 1).flatten(1))
        out = self.values(torch.cat(parts, 1))
        if self._recipe.actions == "continuous":
            return out, None
        if self._recipe.dueling:  # one step changes a value by a small part of itself
            out = out[:, :1] + 0.03 * (out[:, 1:] - out[:, 1:].mean(1, keepdim=True))
        return self._recipe.value_scale * out, None
