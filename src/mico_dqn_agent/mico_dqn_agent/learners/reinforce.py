"""The stochastic policy gradient (REINFORCE): whole episodes' returns, less a learned baseline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mico_description.vectors import Array
from mico_dqn_agent import learning
from mico_dqn_agent.eye import mlp
from mico_dqn_agent.optimizer import Optimizer
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.run import Run
from mico_env.task_env import Observation


class Network(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        sizes, self._value_scale = (
            (recipe.task_kind.state_size(), *[recipe.head_width] * recipe.head_layers),
            recipe.value_scale,
        )
        self.mean, self.baseline = mlp(*sizes, recipe.action_size), mlp(*sizes, 1)

    def forward(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The mean of a Gaussian over the actions, and the return to expect."""
        return self.mean(states).tanh(), self._value_scale * self.baseline(states)[:, 0]


def network(recipe: Recipe) -> Network:
    recipe.require(actions="continuous", network="state")
    return Network(recipe)


def returns_of(rewards: Array, ended: Array, discount: float) -> tuple[Array, Array]:
    """For (steps, worlds): each step's discounted return, and whether its episode ends within those steps."""
    returns, later = np.zeros(rewards.shape, np.float32), np.zeros(rewards.shape[1])
    for step in reversed(range(len(rewards))):
        returns[step] = later = rewards[step] + discount * later * ~ended[step]
    return returns, np.logical_or.accumulate(ended[::-1])[::-1]


def policy_loss(means: Tensor, actions: Tensor, advantages: Tensor, noise: float) -> Tensor:
    """Its gradient is minus an estimate of the expected return's."""
    log_likelihoods = -(actions - means).square().sum(1) / (2 * noise**2)
    return -(advantages * log_likelihoods).mean()


class Agent(learning.Agent):
    @torch.inference_mode()
    def choose(self, observations: Observation, memories: Sequence[Any]) -> learning.Choices:
        means, values = self.network(torch.from_numpy(observations))
        return learning.Choices(means.numpy(), values.numpy())


class Learner(learning.SimpleLearner):
    """A round plays from new starts until every first episode has ended, and makes one update from whole episodes."""

    def __init__(self, run: Run, device: torch.device) -> None:
        super().__init__(run, device)
        self._agent, self._optimizer = Agent(run, self.policy), Optimizer(self.policy, run.recipe.optimizer == "muon")

    def round(self) -> dict[str, float]:
        recipe, rng, rows = self.run.recipe, self.round_rng(), []
        states, noise = self.reset(rng), max(self.epsilon, 0.01)
        self._optimizer.rate.fill_(self.rate)
        for _ in range(max(recipe.round_steps, recipe.step_limit + 1)):
            means, is_real = self._agent.choose(states, ()).actions, ~self.env.episodes["ended"]
            actions = (means + noise * rng.standard_normal(means.shape)).astype(np.float32)
            following, rewards, succeeded, timed_out = self.step(actions)
            rows.append((states, actions, rewards, succeeded | timed_out, is_real))
            states = following
        states, actions, rewards, ended, is_real = map(np.array, zip(*rows, strict=True))
        returns, is_whole = returns_of(rewards, ended, recipe.discount)
        self.rounds += 1
        if (kept := is_real & is_whole).sum() < 2:
            return {}
        return self._update(noise, *(torch.from_numpy(column[kept]) for column in (states, actions, returns)))

    def _update(self, noise: float, states: Tensor, actions: Tensor, returns: Tensor) -> dict[str, float]:
        means, values = self.policy(states)
        advantages, error = returns - values.detach(), (returns - values).square().mean()
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        self._optimizer.descend(policy_loss(means, actions, advantages, noise) + error)
        return {"td_loss": error.item(), "mean_q": values.mean().item()}

    def tensors(self) -> dict[str, Tensor]:
        return super().tensors() | self._optimizer.tensors("optimizer.")
