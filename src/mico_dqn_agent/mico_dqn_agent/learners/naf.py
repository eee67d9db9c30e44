"""Normalised advantage functions (Gu et al., 2016): Q-learning with continuous actions.

Q(s, a) = V(s) - |L(s)ᵀ (a - μ(s))|² / 2, so the best action is μ. All else is the DQN's: replay, target network, eye.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from mico_description.vectors import Array
from mico_dqn_agent.data.replay import Transitions
from mico_dqn_agent.learning.learner import Choices
from mico_dqn_agent.learning.q_agent import QAgent
from mico_dqn_agent.learning.q_learner import QLearner
from mico_dqn_agent.learning.q_method import QMethod
from mico_dqn_agent.learning.settings import QRecipe
from mico_dqn_agent.networks.q_network import ADVANTAGE_SCALE, QNetwork
from mico_env.specs import Observation

ANCHORS = 4  # local models in an update
NEIGHBOURS = 128  # transitions that fit each
STARTS = 16  # rollouts from each
RIDGE = 0.01


class Recipe(QRecipe):
    imagination: int = Field(0, ge=0, le=16, description="length of the imagined rollouts")
    imagination_steps: int = Field(50_000, ge=1, description="steps over which their weight falls to nothing")

    def unused(self) -> dict[str, str]:
        return super().unused() | ({} if self.imagination else {"imagination_steps": "with imagination 0"})


def network(recipe: Recipe) -> QNetwork:
    """Its outputs are μ before its tanh, V, and the rows of L, of which only the lower triangle counts."""
    recipe.require(actions="continuous", **({"network": "state", "n_step": 1} if recipe.imagination else {}))
    size = recipe.action_spec.size
    return QNetwork(recipe, outputs=size + 1 + size * size)


def best_actions(outputs: Tensor, recipe: Recipe) -> Tensor:
    return outputs[:, : recipe.action_spec.size].tanh()


def state_values(outputs: Tensor, recipe: Recipe) -> Tensor:
    return recipe.value_scale * outputs[:, recipe.action_spec.size]


def action_values(outputs: Tensor, actions: Tensor, recipe: Recipe) -> Tensor:
    size = recipe.action_spec.size
    entries = 0.3 * outputs[:, size + 1 :].unflatten(1, (size, size))
    lower = entries.tril(-1) + entries.diagonal(dim1=1, dim2=2).clamp(max=4).exp().diag_embed()
    misses: Tensor = ((actions - best_actions(outputs, recipe))[..., None] * lower).sum(1)
    return state_values(outputs, recipe) - ADVANTAGE_SCALE / 2 * misses.square().sum(1)


def imagined(real: Transitions, policy: Callable[[Tensor], Tensor], steps: int, discount: float) -> Transitions:
    """Rollouts of `policy` in linear models of the state's change and the reward, each fitted around one transition.

    They explore by the noise of the real actions. No model covers a success, and so no rollout ends.
    """
    is_ordinary = real.valid * (real.discount > 0)
    distances = torch.cdist(real.inputs[:ANCHORS], real.inputs) + 1e6 * (1 - is_ordinary)
    near = distances.topk(min(NEIGHBOURS, len(is_ordinary)), largest=False).indices
    states = real.inputs[near]
    actions = real.action[near]
    weights = is_ordinary[near][..., None]
    middle = states.mean(1, keepdim=True)

    def terms(states: Tensor, actions: Tensor) -> Tensor:
        return torch.cat((states - middle, actions, torch.ones_like(states[..., :1])), 2)

    def act(states: Tensor) -> Tensor:
        return policy(states.flatten(0, 1)).view(*states.shape[:2], -1)

    causes = weights * terms(states, actions)
    effects = torch.cat((real.next_inputs[near] - states, real.reward[near][..., None]), 2)
    gram = causes.mT @ causes + RIDGE * torch.eye(causes.shape[2], device=causes.device)
    model = torch.linalg.solve_ex(gram, causes.mT @ effects)[0]
    noise = actions - act(states)
    states = states[:, :STARTS]
    rows = []
    for step in range(steps):
        actions = (act(states) + noise.roll(step + 1, 1)[:, : states.shape[1]]).clamp(-1, 1)
        effects = terms(states, actions) @ model
        following = states + effects[..., :-1]
        rows.append((states, actions, effects[..., -1], following))
        states = following
    inputs, action, reward, next_inputs = (torch.cat(column).flatten(0, 1) for column in zip(*rows, strict=True))
    blank = Transitions(*(column.new_zeros(len(reward), *column.shape[1:]) for column in real))
    known = {"inputs": inputs, "action": action, "reward": reward, "next_inputs": next_inputs}
    return blank._replace(**known, discount=blank.discount + discount, valid=blank.valid + 1)


class Naf(QMethod[Recipe]):
    def __init__(self, recipe: Recipe, network: QNetwork, device: torch.device) -> None:
        super().__init__(recipe, network, device)
        self._trust = torch.ones((), device=device)
        self._imagines = recipe.imagination > 0

    def schedule(self, steps: int) -> None:
        """Imagination must end early: values of states that never occur have nothing to check them, and run away."""
        super().schedule(steps)
        self._trust.fill_(trust := max(1 - steps / self._recipe.imagination_steps, 0))
        self._imagines &= trust > 0

    def best_actions(self, outputs: Tensor) -> Tensor:
        return best_actions(outputs, self._recipe)

    def oracle_actions(self, scores: Tensor) -> Tensor:
        return scores

    def explore(self, actions: Array, epsilon: float, rng: np.random.Generator) -> None:
        actions[:] = (actions + epsilon * rng.standard_normal(actions.shape)).clip(-1, 1)

    def taken_values(self, outputs: Tensor, batch: Transitions) -> Tensor:
        return action_values(outputs, batch.action, self._recipe)

    def next_values(self, batch: Transitions) -> Tensor:
        return state_values(self.target.head(batch.next_inputs, batch.next_image)[0], self._recipe)

    def teacher_loss(self, outputs: Tensor, scores: Tensor) -> Tensor:
        return (self.best_actions(outputs) - scores).abs().sum(1).mean()

    def _update_head(self, batch: Transitions) -> Tensor:
        if self._imagines:
            with torch.no_grad():
                more = imagined(batch, self._policy, self._recipe.imagination, self._recipe.discount)
            batch = Transitions(*map(torch.cat, zip(batch, more._replace(valid=self._trust * more.valid), strict=True)))
        return super()._update_head(batch)

    def _policy(self, inputs: Tensor) -> Tensor:
        return best_actions(self.target.head(inputs, None)[0], self._recipe)


class Learner(QLearner):
    method_class = Naf


class Agent(QAgent):
    def choose(self, observations: Observation, memories: Sequence[Any]) -> Choices:
        outputs, positions = self.evaluate(observations)
        read = torch.tensor(outputs)
        return Choices(
            best_actions(read, self.recipe).numpy(), state_values(read, self.recipe).numpy(), None, positions
        )
