"""The part of a recipe that every Q-learner takes."""

from typing import Self

from pydantic import Field, model_validator

from mico_dqn_agent import recipe
from mico_dqn_agent.networks.settings import NetworkRecipe
from mico_env.settings import InputError
from mico_env.tasks import task_named


class QRecipe(NetworkRecipe):
    look_steps: recipe.LookSteps
    knock_rate: float = Field(0.004, ge=0, le=1, description="chance per step that the object moves, to teach recovery")
    replay_size: recipe.ReplaySize
    epsilon_end: recipe.EpsilonEnd
    oracle_steps: int = Field(20_000, ge=0, description="steps over which the oracle hands control to the network")
    oracle_episodes: bool = Field(False, description="O-greedy: the oracle plays a share epsilon of the episodes")
    warmup_steps: recipe.WarmupSteps
    optimizer: recipe.OptimizerName
    averaging: recipe.Averaging
    eye_batch: int = Field(128, ge=1, le=16_384, description="images in an update of the eye")
    eye_updates: int = Field(4, ge=1, le=1024, description="updates of the eye in a round")
    eye_rate: float = Field(5e-3, gt=0, le=1, description="the eye's learning rate")
    head_batch: recipe.HeadBatch
    head_updates: recipe.HeadUpdates
    discount: recipe.Discount
    n_step: int = Field(5, ge=1, le=32, description="rewards summed before bootstrapping")
    td_weight: float = Field(20.0, ge=0, description="weight of the temporal-difference loss")
    td_huber: float = Field(0.2, gt=0, description="temporal-difference error beyond which its loss grows linearly")
    shaping: float = Field(0.0, ge=0, description="weight of a second potential in the reward, for a good grasp")
    teacher_weight: float = Field(1.0, ge=0, description="weight of the oracle's ranking of the actions")
    position_weight: float = Field(1.0, ge=0, description="weight of the prediction of the cube's position")

    @model_validator(mode="after")
    def _can_learn(self) -> Self:
        task = task_named(self.task)
        if self.replay_size < (needed := self.worlds * (self.n_step + self.round_steps)):
            raise ValueError(f"replay_size must be at least worlds x (n_step + round_steps) = {needed}")
        if self.uses_oracle and task.oracle_kind != self.actions:
            cause = f"it has no oracle for {self.actions} actions"
            raise ValueError(f"task {self.task} needs teacher_weight 0 and oracle_steps 0: {cause}")
        if self.shaping and task.shaping is None:
            raise ValueError(f"task {self.task} needs shaping 0: it has no second potential")
        if self.teacher_weight and not self.has_eye:
            raise ValueError(f"network {self.network} needs teacher_weight 0")
        return self

    def unused(self) -> dict[str, str]:
        unused = super().unused()
        if not self.has_eye:
            names = "eye_batch", "eye_updates", "eye_rate", "position_weight"
            unused |= dict.fromkeys(names, f"with network {self.network}")
        if self.network == "state":
            unused |= dict.fromkeys(("look_steps", "plain_look"), "with network state")
        elif self.plain_look:
            unused["look_steps"] = "with plain_look"
        if "knocked" not in task_named(self.task).suites:
            unused["knock_rate"] = f"in task {self.task}"
        return unused

    @property
    def uses_oracle(self) -> bool:
        return self.teacher_weight > 0 or self.oracle_steps > 0 or self.oracle_episodes

    def epsilon(self, steps: int) -> float:
        return self.decayed(self.epsilon_start, self.epsilon_end, steps)


def with_replay(given: recipe.Recipe, purpose: str) -> QRecipe:
    """Refuses a learner that cannot learn from steps that others took."""
    if not isinstance(given, QRecipe):
        raise InputError(f"{purpose} needs a Q-learner, which {given.learner} is not")
    return given


def check_learns_outside_robox(given: recipe.Recipe) -> None:
    """The graph and Gazebo report a discrete action, a frame, and the place of one solid object."""
    purpose = "learning from the graph or Gazebo"
    task = with_replay(given, purpose).bound_task
    if task.furniture.props or task.starts_closed or not given.action_spec.is_discrete or given.network == "state":
        raise InputError(f"{purpose} needs discrete actions, the camera or the joints, and a task without props")
    if given.reward != "potential" or given.plain_look:
        raise InputError("only Robox has the thesis's rewards and the plain look: train this recipe there alone")
