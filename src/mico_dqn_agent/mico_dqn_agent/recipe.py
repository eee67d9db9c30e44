"""A recipe: the settings of a training. Each learner extends it with its own, and each field is a flag too."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from mico_env import tasks
from mico_env.cell import Cell
from mico_env.environment import Environment, check_offered
from mico_env.settings import InputError, Settings
from mico_env.specs import ActionKind, ActionSpec, ObservationKind, ObservationSpec
from mico_env.task import Task

# Settings that several learners take, but not all.
Discount = Annotated[float, Field(0.97, ge=0.5, lt=1, description="per step")]
ValueScale = Annotated[float, Field(1.0, gt=0, description="value per unit of the network's output")]
EpsilonEnd = Annotated[float, Field(0.03, ge=0, le=1, description="epsilon after decay_steps")]
OptimizerName = Annotated[
    Literal["muon", "adam"], Field("muon", description="muon, which leaves small tensors to Adam, or adam")
]
ReplaySize = Annotated[int, Field(65_536, ge=1024, description="steps kept, at up to 4.3 kB each")]
HeadBatch = Annotated[int, Field(256, ge=1, le=65_536, description="samples in an update of the head")]
HeadUpdates = Annotated[int, Field(6, ge=1, le=1024, description="updates of the head in a round")]
WarmupSteps = Annotated[int, Field(0, ge=0, description="steps before the first update")]
Averaging = Annotated[
    float, Field(0.1, gt=0, le=1, description="how far the target network moves to the trained one each round")
]
LookSteps = Annotated[int, Field(6, ge=0, description="mean steps between new appearances; 0 keeps an episode's")]


class Recipe(Settings):
    """It is read for a cell, whose arm and camera give the sizes of observations and actions."""

    architecture: ClassVar[tuple[str, ...]] = ("learner", "network", "head_width", "head_layers")  # shape the weights

    task: str = Field(tasks.DEFAULT, description=", ".join(tasks.CLASSES))
    actions: ActionKind = Field("discrete", description="discrete or continuous")
    learner: str = Field("dqn", description="a file of learners/")
    network: Literal["eye", "thesis", "compact", "joints", "state"] = Field(
        "eye",
        description="eye, which learns from labels; thesis, compact or joints, which do not; state, which is told them",
    )
    suite: str = Field("varied", description="how training episodes are drawn")
    reward: str = Field("potential", description="ours; to lift, also the thesis's sparse, penalised, distance, shaped")
    plain_look: bool = Field(False, description="one plain appearance in all episodes, the scored ones included")
    episode_steps: int = Field(0, ge=0, le=10_000, description="limit of an episode, scored too; 0 is the task's own")
    worlds: int = Field(64, ge=1, le=4096, description="Robox worlds stepped together")
    round_steps: int = Field(8, ge=1, le=1024, description="steps of every world between two rounds of updates")
    head_width: int = Field(128, ge=8, le=2048, description="units in each hidden layer of the network's head")
    head_layers: int = Field(3, ge=1, le=8, description="its hidden layers")
    head_rate: float = Field(2e-3, gt=0, le=1, description="its learning rate")
    epsilon_start: float = Field(0.3, ge=0, le=1, description="share of random actions at first; or their noise")
    decay_steps: int = Field(300_000, ge=1, description="steps over which epsilon and the learning rates fall")
    final_rate: float = Field(0.15, gt=0, le=1, description="share of each learning rate left after decay_steps")

    _cell: Cell = PrivateAttr(Cell())

    @field_validator("task")
    @classmethod
    def _is_a_task(cls, name: str) -> str:
        tasks.task_named(name)
        return name

    @model_validator(mode="after")
    def _task_offers_them(self) -> Self:
        check_offered(tasks.task_named(self.task), self.suite, self.reward)
        return self

    @classmethod
    def for_cell(cls, cell: Cell, values: Mapping[str, Any], source: object) -> Self:
        recipe = cls.parse(values, source)
        recipe._cell = cell
        return recipe

    def replace(self, **values: Any) -> Self:
        return self.for_cell(self._cell, self.model_dump() | values, "recipe")

    def unused(self) -> dict[str, str]:
        """The fields that the others leave without effect, each with the circumstance: "with network state"."""
        return {}

    def require(self, **values: Any) -> None:
        """For a learner to say what it works with: for each field, a value or a tuple of them."""
        for name, value in values.items():
            if getattr(self, name) not in (allowed := value if isinstance(value, tuple) else (value,)):
                raise InputError(f"learner {self.learner} needs {name} {' or '.join(map(str, allowed))}")

    @property
    def cell(self) -> Cell:
        return self._cell

    @cached_property
    def bound_task(self) -> Task:
        """The task, in the cell."""
        return tasks.task_named(self.task)(self._cell)

    @property
    def observation_kind(self) -> ObservationKind:
        return "state" if self.network == "state" else "pixels"

    @cached_property
    def observation_spec(self) -> ObservationSpec:
        """The part of the environment's observation that the policy is given."""
        spec = self.bound_task.observation_spec(self.observation_kind)._replace(frames=1)
        return spec._replace(image=None) if self.network == "joints" else spec

    @cached_property
    def action_spec(self) -> ActionSpec:
        return self.bound_task.action_spec(self.actions)

    @property
    def step_limit(self) -> int:
        return self.episode_steps or tasks.task_named(self.task).step_limits[self.actions]

    def environment(self, worlds: int, suite: str, **options: Any) -> Environment:
        options |= {"reward": self.reward, "plain": self.plain_look, "max_episode_steps": self.episode_steps}
        options |= {"actions": self.actions, "observation": self.observation_kind}
        return Environment(worlds, self._cell, self.task, suite, **options)

    def decayed(self, start: float, end: float, steps: int) -> float:
        return start + (end - start) * min(steps / self.decay_steps, 1.0)

    def rate_share(self, steps: int) -> float:
        return self.decayed(1.0, self.final_rate, steps)
