"""An eye that also reads the arm's pose from the image, for a policy that is told no joint angles."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mico_dqn_agent import body
from mico_dqn_agent.eye import CELL, KEYPOINTS, Eye, mlp
from mico_dqn_agent.recipe import Recipe
from mico_env.observation import SIZE

VIEW = 32  # px: the side of a square that holds the wrist, the hand and a cube between the fingers
VIEW_DROP = 4  # px from the palm down to that square's middle
OUTPUT_GAIN = 0.25  # Muon's steps are too coarse for an output layer at full scale
POSE_WEIGHT = 0.25  # of each pose term in the loss, where the keypoints' mean has 1

# A pose: `Body.features` then the cube's offset from the grasp point.
OFFSET = slice(body.SIZE, body.SIZE + 3)
POSE_SIZE = OFFSET.stop
UNITS = (0.3,) * 6 + (0.1,) * 3 + (0.5,) * 6 + (1.0,) + (2.0,) * 2 + (0.05,) * 3  # per unit of the network's output


class PoseEye(Eye):
    units: Tensor
    view: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        channels, width = recipe.eye_channels, 8 * recipe.eye_channels
        self.arm = nn.Linear(2 * channels * (SIZE // CELL) ** 2, width)
        self.hand = nn.Sequential(
            nn.Conv2d(1, channels, 4, 2, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(channels, 2 * channels, 3, 2, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(2 * channels, 2 * channels, 3, 1, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(2 * channels, 4 * channels, 3, 2, 1),
            nn.ReLU(inplace=True),
        )
        self.hand.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.hand_summary = nn.Linear(4 * channels * (VIEW // 8) ** 2, width)
        self.reader = mlp(2 * width + 10 + 5 * (self.keypoints - KEYPOINTS), 2 * width, width, 2 * POSE_SIZE)
        span = torch.arange(VIEW)
        self.register_buffer("view", (SIZE * span[:, None] + span).flatten(), persistent=False)
        self.register_buffer("units", torch.tensor(UNITS), persistent=False)

    def _read(self, pixels: Tensor, maps: Tensor, sight: Tensor) -> tuple[Tensor, Tensor]:
        """The pose, with a logit for the gripper's state, and the log spread of each column in its units."""
        cube, palm = sight[:, 0:2], sight[:, 3:5]
        left, top = (palm.round().long() - VIEW // 2).unbind(1)
        corner = torch.stack((left, top + VIEW_DROP), 1).clamp(0, SIZE - VIEW)
        view = pixels.flatten(1).gather(1, SIZE * corner[:, 1:] + corner[:, :1] + self.view)
        view = functional.layer_norm(view, (VIEW**2,), eps=25.0).view(-1, VIEW, VIEW, 1).permute(0, 3, 1, 2)
        hand = self.hand_summary(self.hand(view).permute(0, 2, 3, 1).flatten(1))
        arm = self.arm(maps.permute(0, 2, 3, 1).flatten(1))
        middle = corner + VIEW // 2
        places = ((cube - SIZE / 2) / 8, (middle - SIZE / 2) / 8, (palm - middle) / 2, (cube - palm) / 4)
        others = sight[:, 3 * KEYPOINTS :].unflatten(1, (self.keypoints - KEYPOINTS, 3))
        trust = (-2 - 2 * others[..., 2:]).sigmoid()  # a landmark that is not found says nothing
        from_both = torch.cat(
            ((others[..., :2] - palm[:, None]) / 6, ((others[..., :2] - cube[:, None]) / 4).tanh()), 2
        )
        summaries = (0.5 * functional.layer_norm(summary, summary.shape[1:]) for summary in (hand, arm))
        out = OUTPUT_GAIN * self.reader(
            torch.cat((*summaries, *places, (trust * from_both).flatten(1), sight[:, 2::3] + 1), 1)
        )
        pose = out[:, :POSE_SIZE] * self.units
        pose[:, body.PALM_PIXEL] += palm  # what is left to read is the camera's error
        return pose, out[:, POSE_SIZE:].clamp(-4, 2)

    def forward(self, images: Tensor) -> Tensor:
        """What `Eye` gives, then the pose, then the mean log spread of the cube's offset."""
        pixels = images.float()
        maps = self.maps(pixels)
        sight = self._locate(pixels, self._guesses(maps))
        pose, log_spread = self._read(pixels, maps, sight)
        pose[:, body.CLOSED] = (4 * pose[:, body.CLOSED]).sigmoid()
        return torch.cat((sight, pose, log_spread[:, OFFSET].mean(1, keepdim=True)), 1)

    def loss(self, images: Tensor, labels: Tensor, jitter: Tensor) -> Tensor:
        """`labels` are the keypoints, then the pose."""
        pixels, (keypoints, truth) = images.float(), labels.split([2 * self.keypoints, POSE_SIZE], 1)
        maps = self.maps(pixels)
        guesses = self._guesses(maps)
        with torch.no_grad():  # the reader must learn how far to trust the keypoints as they will be found
            sight = self._locate(pixels, guesses)
        pose, log_spread = self._read(pixels, maps, sight)
        terms = ((pose - truth) / self.units).abs() * (-log_spread).exp() + log_spread
        closed = functional.binary_cross_entropy_with_logits(4 * pose[:, body.CLOSED], truth[:, body.CLOSED])
        rest: Tensor = terms[:, : body.CLOSED].sum(1) + 3 * terms[:, body.CLOSED + 1 :].sum(1)
        return self._keypoint_loss(pixels, guesses, keypoints, jitter) + POSE_WEIGHT * (rest.mean() + 8 * closed)
