"""Q-networks that learn from their raw inputs by the TD loss alone, as in Stephen James's 2016 thesis."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from mico_dqn_agent.networks.layers import convolutions, flat, mlp, rectified
from mico_dqn_agent.networks.settings import NetworkRecipe

WEIGHT_NOISE = 0.01  # of the thesis's network at first, as is the next
FIRST_BIAS = 0.01


def _convolutions(recipe: NetworkRecipe) -> nn.Sequential:
    channels = recipe.image.channels
    if recipe.network == "compact":
        layers = nn.Conv2d(channels, 16, 6, 4, 1), nn.Conv2d(16, 32, 3, 2, 1), nn.Conv2d(32, 32, 3, 2, 1)
        return convolutions(*rectified(layers))
    stages = (rectified([nn.Conv2d(*pair, 5, padding=2)]) for pair in pairwise((channels, 32, 64, 64)))
    return convolutions(*(layer for stage in stages for layer in (*stage, nn.MaxPool2d(2))))


class PlainHead(nn.Module):
    """Its inputs are the task's state, or else the joint angles and the gripper's."""

    def __init__(self, recipe: NetworkRecipe, outputs: int | None, dueling: bool) -> None:
        super().__init__()
        self._recipe = recipe
        self._dueling = dueling
        self._shrinking = recipe.image.size // recipe.image_size
        self.input_size = recipe.observation_spec.state or recipe.cell.arm.joint_count + 1
        self.convolutions = _convolutions(recipe) if recipe.head_sees_images else None
        size = 0 if recipe.image_only else self.input_size
        if self.convolutions is not None:
            size += self.maps(torch.zeros(1, *recipe.image.shape)).numel()
        self.values = mlp(size, *[recipe.head_width] * recipe.head_layers, outputs or recipe.action_spec.size + dueling)
        for name, weights in self.named_parameters() if recipe.network == "thesis" else ():
            nn.init.constant_(weights, FIRST_BIAS) if "bias" in name else nn.init.normal_(weights, std=WEIGHT_NOISE)

    def maps(self, pixels: Tensor) -> Tensor:
        assert self.convolutions is not None
        pixels = pixels.permute(0, 3, 1, 2)
        if self._shrinking > 1:
            pixels = nn.functional.avg_pool2d(pixels, self._shrinking)
        is_thesis = self._recipe.network == "thesis"
        maps: Tensor = self.convolutions(pixels / 255 if is_thesis else (pixels - pixels.mean((2, 3), True)) / 32)
        return maps

    def forward(self, inputs: Tensor, images: Tensor) -> tuple[Tensor, None]:
        """Q-values (n, actions). It has no belief of where the cube is."""
        parts = [] if self._recipe.image_only else [inputs]
        if self.convolutions is not None:
            parts.append(flat(self.maps(images.float())))
        out = self.values(torch.cat(parts, 1))
        if self._recipe.actions == "continuous":
            return out, None
        if self._dueling:  # one step changes a value by a small part of itself
            out = out[:, :1] + 0.03 * (out[:, 1:] - out[:, 1:].mean(1, keepdim=True))
        return self._recipe.value_scale * out, None
