"""A recipe: every setting of the learner. Each field is also a flag of `mico train`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from mico_env.settings import InputError, Settings

SHIPPED = Path(__file__).parent / "recipes"


class Recipe(Settings):
    worlds: int = Field(64, ge=1, le=4096, description="Robox worlds stepped together")
    round_steps: int = Field(8, ge=1, le=1024, description="steps of every world between two rounds of updates")
    look_steps: int = Field(6, ge=0, description="mean steps between new appearances in an episode; 0 keeps each one")
    knock_rate: float = Field(
        0.004, ge=0, le=1, description="chance per step that the cube is moved, to teach recovery"
    )
    replay_size: int = Field(65_536, ge=1024, description="steps kept, at 4.3 kB each")
    epsilon_start: float = Field(0.3, ge=0, le=1, description="share of random actions at first")
    epsilon_end: float = Field(0.03, ge=0, le=1, description="share of random actions after decay_steps")
    oracle_steps: int = Field(20_000, ge=0, description="steps over which the oracle hands control to the network")
    decay_steps: int = Field(300_000, ge=1, description="steps over which epsilon and the learning rates fall")
    final_rate: float = Field(0.15, gt=0, le=1, description="share of each learning rate left after decay_steps")
    averaging: float = Field(
        0.1, gt=0, le=1, description="how far the target network moves to the trained one each round"
    )

    image_only: bool = Field(False, description="the policy gets no joint angles or gripper state; its eye reads them")
    eye_channels: int = Field(
        16, ge=4, le=256, description="channels of the first convolution; the rest have twice that"
    )
    eye_layers: int = Field(4, ge=2, le=8, description="convolutions")
    eye_batch: int = Field(128, ge=1, le=16_384, description="images in an update of the eye")
    eye_updates: int = Field(4, ge=1, le=1024, description="updates of the eye in a round")
    eye_rate: float = Field(5e-3, gt=0, le=1, description="the eye's learning rate")

    head_width: int = Field(128, ge=8, le=2048, description="units in each hidden layer of the Q-value head")
    head_batch: int = Field(256, ge=1, le=65_536, description="transitions in an update of the head")
    head_updates: int = Field(6, ge=1, le=1024, description="updates of the head in a round")
    head_rate: float = Field(2e-3, gt=0, le=1, description="the head's learning rate")
    discount: float = Field(0.97, ge=0.5, lt=1, description="per step")
    n_step: int = Field(5, ge=1, le=32, description="rewards summed before bootstrapping")
    double: bool = Field(True, description="the trained network picks the action that the target network values")
    dueling: bool = Field(True, description="Q is a state's value plus each action's advantage")
    td_weight: float = Field(20.0, ge=0, description="weight of the temporal-difference loss")
    td_huber: float = Field(0.2, gt=0, description="temporal-difference error beyond which its loss grows linearly")
    shaping: float = Field(0.0, ge=0, description="weight of a second potential in the reward, for a good grasp")
    teacher_weight: float = Field(1.0, ge=0, description="weight of the oracle's ranking of the actions")
    teacher_sharpness: float = Field(5.0, gt=0, description="how strongly that ranking favours the oracle's choice")
    position_weight: float = Field(1.0, ge=0, description="weight of the prediction of the cube's position")

    @model_validator(mode="after")
    def _replay_holds_a_transition(self) -> Self:
        if self.replay_size < (needed := self.worlds * (self.n_step + self.round_steps)):
            raise ValueError(f"replay_size must be at least worlds x (n_step + round_steps) = {needed}")
        return self

    @property
    def uses_oracle(self) -> bool:
        return self.teacher_weight > 0 or self.oracle_steps > 0

    def overridden(self, flags: Mapping[str, Any]) -> Self:
        return self.parse({**self.model_dump(), **flags}, "command line")

    def decayed(self, start: float, end: float, steps: int) -> float:
        return start + (end - start) * min(steps / self.decay_steps, 1.0)

    def epsilon(self, steps: int) -> float:
        return self.decayed(self.epsilon_start, self.epsilon_end, steps)


def load_recipe(name_or_file: str) -> Recipe:
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}
    path = shipped.get(name_or_file, Path(name_or_file))
    if not path.exists():
        raise InputError(f"no recipe {name_or_file!r}: give a file or one of {', '.join(shipped)}")
    return Recipe.read(path)
