"""Deep Q-learning. Double, Dueling, n-step returns and the teacher are fields of the recipe."""

from collections.abc import Sequence

import numpy as np

from mico_dqn_agent.learning import Choices
from mico_dqn_agent.networks import QNetwork
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.revisits import ReckonedRevisits, Revisits
from mico_dqn_agent.trainer import Trainer
from mico_dqn_agent.value_agent import ValueAgent
from mico_env.task_env import Observation

Learner = Trainer


def network(recipe: Recipe) -> QNetwork:
    recipe.require(actions="discrete", imagination=0)
    return QNetwork(recipe)


class Agent(ValueAgent):
    def new_memory(self) -> Revisits | None:
        recipe = self.run.recipe
        if self.argmax or recipe.network == "state":
            return None
        return (ReckonedRevisits if recipe.image_only else Revisits)(recipe.task_kind)

    def choose(self, observations: Observation, memories: Sequence[Revisits | None]) -> Choices:
        q_values, positions = self.evaluate(observations)
        chosen = q_values.argmax(1)
        for at, memory in enumerate(memories):
            if memory is not None:
                closed = bool(observations["gripper_closed"][at, 0])
                chosen[at] = memory.choose(q_values[at], observations["joints"][at], closed)
        return Choices(chosen, q_values[np.arange(len(chosen)), chosen], q_values, positions)
