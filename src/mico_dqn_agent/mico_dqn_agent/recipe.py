"""A recipe: every setting of the learner. Each field is also a flag of `mico train`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from mico_env.lift import MAX_STEPS
from mico_env.lift_env import Reward
from mico_env.settings import InputError, Settings, read_yaml
from mico_env.suites import Suite

SHIPPED = Path(__file__).parent / "recipes"


class Recipe(Settings):
    suite: str = Field("varied", description="how training episodes are drawn")
    reward: Reward = Field("potential", description="ours, or the thesis's sparse, penalised, distance or shaped")
    plain_look: bool = Field(False, description="one plain appearance in all episodes, the scored ones included")
    episode_steps: int = Field(MAX_STEPS, ge=10, le=10_000, description="limit of an episode, also of a scored one")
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
    oracle_episodes: bool = Field(False, description="O-greedy: the oracle plays a share epsilon of the episodes")
    warmup_steps: int = Field(0, ge=0, description="steps before the first update")
    optimizer: Literal["muon", "adam"] = Field("muon", description="muon, which leaves small tensors to Adam, or adam")
    decay_steps: int = Field(300_000, ge=1, description="steps over which epsilon and the learning rates fall")
    final_rate: float = Field(0.15, gt=0, le=1, description="share of each learning rate left after decay_steps")
    averaging: float = Field(
        0.1, gt=0, le=1, description="how far the target network moves to the trained one each round"
    )

    network: Literal["eye", "thesis", "compact", "joints"] = Field(
        "eye", description="eye, which learns from labels; or thesis, compact or joints, from the TD loss alone"
    )
    image_only: bool = Field(False, description="the policy gets no joint angles or gripper state")
    image_size: int = Field(64, description="px to which the networks thesis and compact shrink the image: 16, 32, 64")
    value_scale: float = Field(1.0, gt=0, description="Q per unit of output, in a network without an eye")
    landmarks: bool = Field(
        False, description="the eye also finds four points on the arm, for a finer pose of it and the camera"
    )
    eye_channels: int = Field(
        16, ge=4, le=256, description="channels of the first convolution; the rest have twice that"
    )
    eye_layers: int = Field(4, ge=2, le=8, description="convolutions")
    eye_batch: int = Field(128, ge=1, le=16_384, description="images in an update of the eye")
    eye_updates: int = Field(4, ge=1, le=1024, description="updates of the eye in a round")
    eye_rate: float = Field(5e-3, gt=0, le=1, description="the eye's learning rate")

    head_width: int = Field(128, ge=8, le=2048, description="units in each hidden layer of the Q-value head")
    head_layers: int = Field(3, ge=1, le=8, description="its hidden layers")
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

    @field_validator("suite")
    @classmethod
    def _is_a_suite(cls, text: str) -> str:
        Suite.parse(text)
        return text

    @model_validator(mode="after")
    def _suits_the_network(self) -> Self:
        sizes = (16, 32, 64) if self.network in ("thesis", "compact") else (64,)
        for is_wrong, need in (
            (self.image_size not in sizes, f"image_size {' or '.join(map(str, sizes))}"),
            (self.landmarks and not self.has_eye, "landmarks false"),
            (self.image_only and self.network == "joints", "image_only false"),
            (self.teacher_weight and not self.has_eye, "teacher_weight 0"),
        ):
            if is_wrong:
                raise ValueError(f"network {self.network} needs {need}")
        return self

    @property
    def has_eye(self) -> bool:
        return self.network == "eye"

    @property
    def uses_oracle(self) -> bool:
        return self.teacher_weight > 0 or self.oracle_steps > 0 or self.oracle_episodes

    def check_learns_from_graph(self) -> None:
        if self.reward != "potential" or self.plain_look:
            raise InputError("only Robox has the thesis's rewards and the plain look: train this recipe there alone")

    def overridden(self, flags: Mapping[str, Any]) -> Self:
        return self.parse({**self.model_dump(), **flags}, "command line")

    def decayed(self, start: float, end: float, steps: int) -> float:
        return start + (end - start) * min(steps / self.decay_steps, 1.0)

    def epsilon(self, steps: int) -> float:
        return self.decayed(self.epsilon_start, self.epsilon_end, steps)


def _values(text: str, may_be_file: bool) -> dict[str, Any]:
    """Of names or files joined by `+`, the later ones winning. `extends` names shipped ones."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}
    merged: dict[str, Any] = {}
    for name in [text] if may_be_file and Path(text).is_file() else text.split("+"):
        path = shipped.get(name, Path(name))
        if name not in shipped and not (may_be_file and path.is_file()):
            raise InputError(f"no recipe {name!r}: give {'a file or ' * may_be_file}one of {', '.join(shipped)}")
        values = read_yaml(path)
        if "extends" in values:
            merged |= _values(str(values.pop("extends")), may_be_file=False)
        merged |= values
    return merged


def load_recipe(name_or_file: str) -> Recipe:
    return Recipe.parse(_values(name_or_file, may_be_file=True), name_or_file)
