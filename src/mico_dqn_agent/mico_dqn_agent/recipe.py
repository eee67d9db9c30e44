"""A recipe: every setting of the learner. Each field is also a flag of `mico train`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from mico_dqn_agent import learners
from mico_env import lift
from mico_env.actions import Kind
from mico_env.lift_env import Reward
from mico_env.settings import InputError, Settings, read_yaml
from mico_env.suites import Suite
from mico_env.task import Task, task_named
from mico_env.tasks import CLASSES

SHIPPED = Path(__file__).parent / "recipes"


class Recipe(Settings):
    task: str = Field(lift.NAME, description=", ".join(CLASSES))
    actions: Kind = Field("discrete", description="discrete or continuous")
    learner: str = Field("dqn", description=", ".join(learners.NAMES))
    algorithm: Literal["a2c", "trpo", "ddpg"] = Field("a2c", description="of the learner sb3: a2c, trpo or ddpg")
    suite: str = Field("varied", description="how training episodes are drawn")
    reward: Reward = Field("potential", description="ours, or the thesis's sparse, penalised, distance or shaped")
    plain_look: bool = Field(False, description="one plain appearance in all episodes, the scored ones included")
    episode_steps: int = Field(
        0, ge=0, le=10_000, description="limit of an episode, also of a scored one; 0 is the task's own"
    )
    worlds: int = Field(64, ge=1, le=4096, description="Robox worlds stepped together")
    round_steps: int = Field(8, ge=1, le=1024, description="steps of every world between two rounds of updates")
    look_steps: int = Field(6, ge=0, description="mean steps between new appearances in an episode; 0 keeps each one")
    knock_rate: float = Field(
        0.004, ge=0, le=1, description="chance per step that the cube to lift is moved, to teach recovery"
    )
    replay_size: int = Field(65_536, ge=1024, description="steps kept, at 4.3 kB each")
    epsilon_start: float = Field(
        0.3, ge=0, le=1, description="share of random actions at first; for continuous ones, the noise"
    )
    epsilon_end: float = Field(0.03, ge=0, le=1, description="the same after decay_steps")
    oracle_steps: int = Field(20_000, ge=0, description="steps over which the oracle hands control to the network")
    oracle_episodes: bool = Field(False, description="O-greedy: the oracle plays a share epsilon of the episodes")
    warmup_steps: int = Field(0, ge=0, description="steps before the first update")
    optimizer: Literal["muon", "adam"] = Field("muon", description="muon, which leaves small tensors to Adam, or adam")
    decay_steps: int = Field(300_000, ge=1, description="steps over which epsilon and the learning rates fall")
    final_rate: float = Field(0.15, gt=0, le=1, description="share of each learning rate left after decay_steps")
    averaging: float = Field(
        0.1, gt=0, le=1, description="how far the target network moves to the trained one each round"
    )

    network: Literal["eye", "thesis", "compact", "joints", "state"] = Field(
        "eye",
        description="eye, which learns from labels; thesis, compact or joints, which do not; state, which is told them",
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
    imagination: int = Field(0, ge=0, le=16, description="length of NAF's imagined rollouts")
    imagination_steps: int = Field(50_000, ge=1, description="steps over which their weight falls to nothing")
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

    @field_validator("task")
    @classmethod
    def _is_a_task(cls, name: str) -> str:
        task_named(name)
        return name

    @field_validator("learner")
    @classmethod
    def _is_a_learner(cls, name: str) -> str:
        if name not in learners.NAMES:
            raise ValueError(f"the learners are {', '.join(learners.NAMES)}")
        return name

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        task, is_other = self.task_kind, self.task != lift.NAME
        is_simple_eye = task.point_count == 2 and not (self.landmarks or self.image_only)
        for is_wrong, need in (
            (is_other and self.suite != "varied", "suite varied"),
            (is_other and (self.reward != "potential" or self.shaping), "reward potential and shaping 0"),
            (is_other and self.plain_look, "plain_look false"),
            (
                self.uses_oracle and task.oracle_kind != self.actions,
                f"teacher_weight 0 and oracle_steps 0: it has no oracle for {self.actions} actions",
            ),
            (self.has_eye and task.point_count > 2, "another network than eye"),
            (self.has_eye and task.point_count > 1 and not is_simple_eye, "landmarks and image_only false"),
        ):
            if is_wrong:
                raise ValueError(f"task {self.task} needs {need}")
        return self

    @model_validator(mode="after")
    def _suits_the_network(self) -> Self:
        sizes = (16, 32, 64) if self.network in ("thesis", "compact") else (64,)
        for is_wrong, need in (
            (self.image_size not in sizes, f"image_size {' or '.join(map(str, sizes))}"),
            (self.landmarks and not self.has_eye, "landmarks false"),
            (self.image_only and not self.sees_images, "image_only false"),
            (self.teacher_weight and not self.has_eye, "teacher_weight 0"),
        ):
            if is_wrong:
                raise ValueError(f"network {self.network} needs {need}")
        return self

    @property
    def task_kind(self) -> type[Task]:
        return task_named(self.task)

    @property
    def action_size(self) -> int:
        return self.task_kind.action_size(self.actions)

    @property
    def step_limit(self) -> int:
        return self.episode_steps or self.task_kind.step_limits[self.actions]

    @property
    def sees_images(self) -> bool:
        return self.network not in ("joints", "state")

    @property
    def has_eye(self) -> bool:
        return self.network == "eye"

    @property
    def uses_oracle(self) -> bool:
        return self.teacher_weight > 0 or self.oracle_steps > 0 or self.oracle_episodes

    def require(self, **values: Any) -> None:
        """For a learner to say what it works with: for each field, a value or a tuple of them."""
        for name, value in values.items():
            if getattr(self, name) not in (allowed := value if isinstance(value, tuple) else (value,)):
                raise InputError(f"learner {self.learner} needs {name} {' or '.join(map(str, allowed))}")

    def check_is_lift_dqn(self, what: str) -> None:
        if (self.task, self.learner) != (lift.NAME, "dqn") or self.network == "state":
            raise InputError(f"{what} takes only a DQN that lifts from the camera or the joints")

    def check_learns_from_graph(self) -> None:
        self.check_is_lift_dqn("learning from the graph or Gazebo")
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
