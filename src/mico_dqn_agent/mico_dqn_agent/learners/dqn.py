"""Deep Q-learning, with Double, Dueling, n-step returns and a teacher as options."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from mico_description.vectors import Array
from mico_dqn_agent.data.replay import Transitions
from mico_dqn_agent.learning.learner import Choices
from mico_dqn_agent.learning.q_agent import QAgent
from mico_dqn_agent.learning.q_learner import QLearner
from mico_dqn_agent.learning.q_method import QMethod
from mico_dqn_agent.learning.revisits import ReckonedRevisits, Revisits
from mico_dqn_agent.learning.settings import QRecipe
from mico_dqn_agent.networks.q_network import ADVANTAGE_SCALE, QNetwork
from mico_env.specs import Observation


class Recipe(QRecipe):
    architecture = (*QRecipe.architecture, "dueling")

    double: bool = Field(True, description="the trained network picks the action that the target network values")
    dueling: bool = Field(True, description="Q is a state's value plus each action's advantage")
    teacher_sharpness: float = Field(5.0, gt=0, description="how strongly the oracle's ranking favours its choice")

    def unused(self) -> dict[str, str]:
        unused = super().unused()
        if self.has_eye:
            unused["value_scale"] = "with network eye"
        if not self.teacher_weight:
            unused["teacher_sharpness"] = "with teacher_weight 0"
        return unused


def network(recipe: Recipe) -> QNetwork:
    recipe.require(actions="discrete")
    return QNetwork(recipe, dueling=recipe.dueling)


class Dqn(QMethod[Recipe]):
    def best_actions(self, outputs: Tensor) -> Tensor:
        return outputs.argmax(1)

    def oracle_actions(self, scores: Tensor) -> Tensor:
        return scores.argmax(1)

    def explore(self, actions: Array, epsilon: float, rng: np.random.Generator) -> None:
        is_random = rng.random(len(actions)) < epsilon
        actions[is_random] = rng.integers(self._recipe.action_spec.size, size=is_random.sum())

    def taken_values(self, outputs: Tensor, batch: Transitions) -> Tensor:
        return outputs.gather(1, batch.action[:, None].long())[:, 0]

    def next_values(self, batch: Transitions) -> Tensor:
        values: Tensor = self.target.head(batch.next_inputs, batch.next_image)[0]
        chooser = self.online.head(batch.next_inputs, batch.next_image)[0] if self._recipe.double else values
        return values.gather(1, chooser.argmax(1, keepdim=True))[:, 0]

    def teacher_loss(self, outputs: Tensor, scores: Tensor) -> Tensor:
        ranking = (self._recipe.teacher_sharpness * scores).softmax(1)
        return functional.cross_entropy(outputs / ADVANTAGE_SCALE, ranking)


class Learner(QLearner):
    method_class = Dqn


class Agent(QAgent):
    def new_memory(self) -> Revisits | None:
        recipe = self.recipe
        if self.argmax or recipe.network == "state":
            return None
        return (ReckonedRevisits if recipe.image_only else Revisits)(recipe.cell.arm, recipe.action_spec)

    def choose(self, observations: Observation, memories: Sequence[Revisits | None]) -> Choices:
        q_values, positions = self.evaluate(observations)
        chosen = q_values.argmax(1)
        for at, memory in enumerate(memories):
            if memory is not None:
                closed = bool(observations["gripper_closed"][at, 0])
                chosen[at] = memory.choose(q_values[at], observations["joints"][at], closed)
        return Choices(chosen, q_values[np.arange(len(chosen)), chosen], q_values, positions)
