"""The part of a recipe that shapes a Q-network."""

from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from mico_dqn_agent.recipe import Recipe, ValueScale
from mico_env.specs import ImageSpec, ObservationSpec
from mico_env.tasks import task_named

EYE_FIELDS = ("landmarks", "eye_channels", "eye_layers")
SHRUNK_SIZES = (16, 32, 64)  # px


class NetworkRecipe(Recipe):
    architecture = (*Recipe.architecture, *EYE_FIELDS, "image_only", "image_size", "value_scale")

    image_only: bool = Field(False, description="the policy gets no joint angles or gripper state")
    image_size: int = Field(64, description="px to which the networks thesis and compact shrink the image: 16, 32, 64")
    value_scale: ValueScale
    landmarks: bool = Field(False, description="the eye finds more points on the arm, for a finer pose of the camera")
    eye_channels: int = Field(16, ge=4, le=256, description="channels of the first convolution; the rest have twice")
    eye_layers: int = Field(4, ge=2, le=8, description="convolutions")

    @model_validator(mode="after")
    def _suits_the_network(self) -> Self:
        points = task_named(self.task).point_count
        if self.image_size not in SHRUNK_SIZES:
            raise ValueError(f"image_size must be {' or '.join(map(str, SHRUNK_SIZES))}")
        if self.image_only and not (self.has_eye or self.head_sees_images):
            raise ValueError(f"network {self.network} needs image_only false")
        if self.has_eye and points > 2:
            raise ValueError(f"task {self.task} needs another network than eye")
        if self.has_eye and points > 1 and (self.landmarks or self.image_only):
            raise ValueError(f"task {self.task} needs landmarks and image_only false")
        return self

    def unused(self) -> dict[str, str]:
        names = ["image_size"] * (not self.head_sees_images) + [*EYE_FIELDS] * (not self.has_eye)
        return super().unused() | dict.fromkeys(names, f"with network {self.network}")

    @cached_property
    def observation_spec(self) -> ObservationSpec:
        spec = super().observation_spec
        return spec._replace(joints=0) if self.image_only else spec

    @property
    def image(self) -> ImageSpec:
        return self.cell.camera.image

    @property
    def has_eye(self) -> bool:
        return self.network == "eye"

    @property
    def head_sees_images(self) -> bool:
        return self.network in ("thesis", "compact")

    @property
    def is_told_landmarks(self) -> bool:
        return self.landmarks and not self.image_only

    @property
    def keypoint_count(self) -> int:
        """That an eye finds: the task's points, and the palm or every landmark."""
        return self.bound_task.point_count + (len(self.cell.arm.landmark_body) if self.landmarks else 1)
