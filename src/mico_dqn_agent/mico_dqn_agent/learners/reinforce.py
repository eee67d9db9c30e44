"""The stochastic policy gradient (REINFORCE): whole episodes' returns, less a learned baseline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mico_description.vectors import Array
from mico_dqn_agent import recipe as settings
from mico_dqn_agent.learning import learner
from mico_dqn_agent.learning.optimizer import Optimizer
from mico_dqn_agent.networks.layers import mlp
from mico_env.specs import Observation

LEAST_NOISE = 0.01


class Recipe(settings.Recipe):
    architecture = (*settings.Recipe.architecture, "value_scale")

    epsilon_end: settings.EpsilonEnd
    optimizer: settings.OptimizerName
    discount: settings.Discount
    value_scale: settings.ValueScale


class Network(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        sizes = recipe.observation_spec.state, *[recipe.head_width] * recipe.head_layers
        self.mean = mlp(*sizes, recipe.action_spec.size)
        self.baseline = mlp(*sizes, 1)
        self._value_scale = recipe.value_scale

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The mean of a Gaussian over the actions, and the return to expect."""
        return self.mean(states).tanh(), self._value_scale * self.baseline(states)[:, 0]


def network(recipe: Recipe) -> Network:
    recipe.require(actions="continuous", network="state")
    return Network(recipe)


def returns_of(rewards: Array, ended: Array, discount: float) -> tuple[Array, Array]:
    """For (steps, worlds): each step's discounted return, and whether its episode ends within those steps."""
    returns = np.zeros(rewards.shape, np.float32)
    later = np.zeros(rewards.shape[1])
    for step in reversed(range(len(rewards))):
        returns[step] = later = rewards[step] + discount * later * ~ended[step]
    return returns, np.logical_or.accumulate(ended[::-1])[::-1]


def policy_loss(means: Tensor, actions: Tensor, advantages: Tensor, noise: float) -> Tensor:
    """Its gradient is minus an estimate of the expected return's."""
    log_likelihoods = -(actions - means).square().sum(1) / (2 * noise**2)
    return -(advantages * log_likelihoods).mean()


class Agent(learner.Agent):
    @torch.inference_mode()
    def choose(self, observations: Observation, memories: Sequence[Any]) -> learner.Choices:
        means, values = self.network(torch.from_numpy(observations))
        return learner.Choices(means.numpy(), values.numpy())


class Learner(learner.Learner):
    """A round plays from new starts until every first episode has ended, and makes one update from whole episodes."""

    def __init__(self, setup: learner.Setup) -> None:
        super().__init__(setup)
        self._agent = Agent(self.recipe, self.policy)
        self._optimizer = Optimizer(self.policy, self.recipe.optimizer == "muon")

    def round(self) -> dict[str, float]:
        recipe = self.recipe
        rng = self.round_rng()
        rows = []
        states = self.reset(rng)
        noise = max(self.epsilon, LEAST_NOISE)
        self._optimizer.rate.fill_(self.rate)
        for _ in range(max(recipe.round_steps, recipe.step_limit + 1)):
            means = self._agent.choose(states, ()).actions
            is_real = ~self.env.episodes["ended"]
            actions = (means + noise * rng.standard_normal(means.shape)).astype(np.float32)
            following, rewards, succeeded, timed_out = self.step(actions)
            rows.append((states, actions, rewards, succeeded | timed_out, is_real))
            states = following
        states, actions, rewards, ended, is_real = map(np.array, zip(*rows, strict=True))
        returns, is_whole = returns_of(rewards, ended, recipe.discount)
        if (kept := is_real & is_whole).sum() < 2:
            return {}
        return self._update(noise, *(torch.from_numpy(column[kept]) for column in (states, actions, returns)))

    def _update(self, noise: float, states: Tensor, actions: Tensor, returns: Tensor) -> dict[str, float]:
        means, values = self.policy(states)
        advantages = returns - values.detach()
        error = (returns - values).square().mean()
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        self._optimizer.descend(policy_loss(means, actions, advantages, noise) + error)
        return {"td_loss": error.item(), "mean_q": values.mean().item()}

    def tensors(self) -> dict[str, Tensor]:
        return super().tensors() | self._optimizer.tensors("optimizer.")
