"""An eye that also reads the arm's pose from the image, for a policy that is told no joint angles."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mico_dqn_agent.networks.arm_features import ArmFeatures
from mico_dqn_agent.networks.eye import CELL, Eye
from mico_dqn_agent.networks.layers import Windows, convolutions, flat, mlp, rectified
from mico_dqn_agent.networks.settings import NetworkRecipe

VIEW = 32  # px: the side of a square that holds the wrist, the hand and a cube between the fingers
VIEW_DROP = 4  # px from the palm down to that square's middle
OUTPUT_GAIN = 0.25  # Muon's steps are too coarse for an output layer at full scale
POSE_WEIGHT = 0.25  # of each pose term in the loss, where the keypoints' mean has 1


class PoseEye(Eye):
    """A pose is `ArmFeatures`, then the cube's offset from the grasp point."""

    units: Tensor
    drop: Tensor

    def __init__(self, recipe: NetworkRecipe) -> None:
        super().__init__(recipe)
        self._columns = columns = ArmFeatures(recipe.cell)
        units = torch.full((columns.size + 3,), 0.05)  # per unit of the network's output
        units[columns.joints] = 0.3
        units[columns.grasp_point] = 0.1
        units[columns.directions] = 0.5
        units[columns.closed] = 1.0
        units[columns.palm_pixel] = 2.0
        channels = recipe.eye_channels
        width = 8 * channels
        self.arm = nn.Linear(2 * channels * (self.size // CELL) ** 2, width)
        layers = (
            nn.Conv2d(recipe.image.channels, channels, 4, 2, 1),
            nn.Conv2d(channels, 2 * channels, 3, 2, 1),
            nn.Conv2d(2 * channels, 2 * channels, 3, 1, 1),
            nn.Conv2d(2 * channels, 4 * channels, 3, 2, 1),
        )
        self.hand = convolutions(*rectified(layers))
        self.hand_summary = nn.Linear(4 * channels * (VIEW // 8) ** 2, width)
        self.reader = mlp(2 * width + 5 * self.keypoints, 2 * width, width, 2 * len(units))
        self.view = Windows(VIEW, self.size)
        self.register_buffer("units", units, persistent=False)
        self.register_buffer("drop", torch.tensor([0, VIEW_DROP]), persistent=False)

    def _read(self, pixels: Tensor, maps: Tensor, found: Tensor) -> tuple[Tensor, Tensor]:
        """The pose, with a logit for the gripper's state, and the log spread of each column in its units."""
        cube = found[:, 0:2]
        palm = found[:, 3:5]
        corner = self.view.corners(palm.round() + self.drop)
        view = self.view(pixels, corner[:, None]).view(len(pixels), VIEW, VIEW, -1).permute(0, 3, 1, 2)
        summaries = self.hand_summary(flat(self.hand(view))), self.arm(flat(maps))
        middle = corner + VIEW // 2
        places = (cube - self.size / 2) / 8, (middle - self.size / 2) / 8, (palm - middle) / 2, (cube - palm) / 4
        others = found.unflatten(1, (self.keypoints, 3))[:, 2:]
        trust = (-2 - 2 * others[..., 2:]).sigmoid()  # a landmark that is not found says nothing
        from_palm = (others[..., :2] - palm[:, None]) / 6
        from_cube = ((others[..., :2] - cube[:, None]) / 4).tanh()
        landmarks = (trust * torch.cat((from_palm, from_cube), 2)).flatten(1)
        normalised = (0.5 * functional.layer_norm(summary, summary.shape[1:]) for summary in summaries)
        out = OUTPUT_GAIN * self.reader(torch.cat((*normalised, *places, landmarks, found[:, 2::3] + 1), 1))
        pose = out[:, : len(self.units)] * self.units
        pose[:, self._columns.palm_pixel] += palm  # what is left to read is the camera's error
        return pose, out[:, len(self.units) :].clamp(-4, 2)

    def forward(self, images: Tensor) -> Tensor:
        """What `Eye` gives, then the pose, then the mean log spread of the cube's offset."""
        pixels = images.float()
        maps = self.maps(pixels)
        found = self._locate(pixels, self._guesses(maps))
        pose, log_spread = self._read(pixels, maps, found)
        pose[:, self._columns.closed] = (4 * pose[:, self._columns.closed]).sigmoid()
        return torch.cat((found, pose, log_spread[:, -3:].mean(1, keepdim=True)), 1)

    def loss(self, images: Tensor, labels: Tensor, jitter: Tensor) -> Tensor:
        """`labels` are the keypoints, then the pose."""
        pixels = images.float()
        keypoints, truth = labels.split([2 * self.keypoints, len(self.units)], 1)
        maps = self.maps(pixels)
        guesses = self._guesses(maps)
        with torch.no_grad():  # the reader must learn how far to trust the keypoints as they will be found
            found = self._locate(pixels, guesses)
        pose, log_spread = self._read(pixels, maps, found)
        terms = ((pose - truth) / self.units).abs() * (-log_spread).exp() + log_spread
        gripper = self._columns.closed
        closed = functional.binary_cross_entropy_with_logits(4 * pose[:, gripper], truth[:, gripper])
        rest: Tensor = terms[:, :gripper].sum(1) + 3 * terms[:, gripper + 1 :].sum(1)
        return self._keypoint_loss(pixels, guesses, keypoints, jitter) + POSE_WEIGHT * (rest.mean() + 8 * closed)
