"""Normalised advantage functions (Gu et al., 2016): Q-learning with continuous actions.

Q(s, a) = V(s) - |L(s)ᵀ (a - μ(s))|² / 2, so the best action is μ. All else is the DQN's: replay, target network, eye.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mico_description.vectors import Array
from mico_dqn_agent.actor import Actor
from mico_dqn_agent.dqn import Dqn
from mico_dqn_agent.learning import Choices
from mico_dqn_agent.networks import ADVANTAGE_SCALE, QNetwork
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.replay import Transitions
from mico_dqn_agent.trainer import Trainer
from mico_dqn_agent.value_agent import ValueAgent
from mico_env.task_env import Observation

ANCHORS, NEIGHBOURS, STARTS = 4, 128, 16  # local models in an update; transitions that fit each; rollouts from each
RIDGE = 0.01


def network(recipe: Recipe) -> QNetwork:
    """Its outputs are μ before its tanh, V, and the rows of L, of which only the lower triangle counts."""
    recipe.require(actions="continuous", **({"network": "state", "n_step": 1} if recipe.imagination else {}))
    return QNetwork(recipe, recipe.action_size * (recipe.action_size + 1) + 1)


def best_actions(outputs: Tensor, recipe: Recipe) -> Tensor:
    return outputs[:, : recipe.action_size].tanh()


def state_values(outputs: Tensor, recipe: Recipe) -> Tensor:
    return recipe.value_scale * outputs[:, recipe.action_size]


def action_values(outputs: Tensor, actions: Tensor, recipe: Recipe) -> Tensor:
    size = recipe.action_size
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
    states, actions, weights = real.inputs[near], real.action[near], is_ordinary[near][..., None]
    middle = states.mean(1, keepdim=True)

    def terms(states: Tensor, actions: Tensor) -> Tensor:
        return torch.cat((states - middle, actions, torch.ones_like(states[..., :1])), 2)

    def act(states: Tensor) -> Tensor:
        return policy(states.flatten(0, 1)).view(*states.shape[:2], -1)

    causes = weights * terms(states, actions)
    effects = torch.cat((real.next_inputs[near] - states, real.reward[near][..., None]), 2)
    gram = causes.mT @ causes + RIDGE * torch.eye(causes.shape[2], device=causes.device)
    model = torch.linalg.solve_ex(gram, causes.mT @ effects)[0]
    noise, states, rows = actions - act(states), states[:, :STARTS], []
    for step in range(steps):
        actions = (act(states) + noise.roll(step + 1, 1)[:, : states.shape[1]]).clamp(-1, 1)
        effects = terms(states, actions) @ model
        rows.append((states, actions, effects[..., -1], states := states + effects[..., :-1]))
    inputs, action, reward, next_inputs = (torch.cat(column).flatten(0, 1) for column in zip(*rows, strict=True))
    blank = Transitions(*(column.new_zeros(len(reward), *column.shape[1:]) for column in real))
    known = {"inputs": inputs, "action": action, "reward": reward, "next_inputs": next_inputs}
    return blank._replace(**known, discount=blank.discount + discount, valid=blank.valid + 1)


class Naf(Dqn):
    def __init__(self, recipe: Recipe, seed: int, device: torch.device) -> None:
        super().__init__(recipe, seed, device)
        self._trust, self._imagines = torch.ones((), device=device), recipe.imagination > 0

    def schedule(self, steps: int) -> None:
        """Imagination must end early: values of states that never occur have nothing to check them, and run away."""
        super().schedule(steps)
        self._trust.fill_(trust := max(1 - steps / self._recipe.imagination_steps, 0))
        self._imagines &= trust > 0

    @torch.no_grad()
    def td_targets(self, batch: Transitions) -> Tensor:
        outputs = self.target.head(batch.next_inputs, batch.next_image)[0]
        return batch.reward + batch.discount * state_values(outputs, self._recipe)

    def _judge(self, outputs: Tensor, batch: Transitions) -> tuple[Tensor, Tensor]:
        teacher = (best_actions(outputs, self._recipe) - batch.scores).abs().sum(1).mean()
        return action_values(outputs, batch.action, self._recipe), teacher * bool(self._recipe.teacher_weight)

    def _update_head(self, batch: Transitions) -> Tensor:
        if self._imagines:
            with torch.no_grad():
                more = imagined(batch, self._policy, self._recipe.imagination, self._recipe.discount)
            batch = Transitions(*map(torch.cat, zip(batch, more._replace(valid=self._trust * more.valid), strict=True)))
        return super()._update_head(batch)

    def _policy(self, inputs: Tensor) -> Tensor:
        return best_actions(self.target.head(inputs, None)[0], self._recipe)


class NoisyActor(Actor):
    def _best(self, outputs: Tensor) -> Tensor:
        return best_actions(outputs, self._recipe)

    def _oracles(self) -> Array:
        return self._experience.replay.latest("scores").cpu().numpy()

    def _explore(self, chosen: Array, epsilon: float, rng: np.random.Generator) -> None:
        chosen[:] = (chosen + epsilon * rng.standard_normal(chosen.shape)).clip(-1, 1)


class Learner(Trainer):
    dqn_kind, actor_kind = Naf, NoisyActor


class Agent(ValueAgent):
    def choose(self, observations: Observation, memories: Sequence[Any]) -> Choices:
        outputs, positions = self.evaluate(observations)
        actions, values = (
            read(torch.tensor(outputs), self.run.recipe).numpy() for read in (best_actions, state_values)
        )
        return Choices(actions, values, None, positions)
