"""A2C and DDPG from Stable-Baselines3, and TRPO from sb3-contrib. Their files are pickles, so we save tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from mico_description.vectors import Array
from mico_dqn_agent import learning
from mico_dqn_agent.extras import missing
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.replay import check_room
from mico_dqn_agent.run import Run
from mico_env.task_env import Observation

try:
    from sb3_contrib import TRPO
    from stable_baselines3 import A2C, DDPG
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.noise import NormalActionNoise
    from stable_baselines3.common.vec_env import VecEnv
except ImportError:
    raise missing("sb3", "learner sb3") from None

ALGORITHMS: dict[str, Any] = {"a2c": A2C, "trpo": TRPO, "ddpg": DDPG}


def _policy_options(recipe: Recipe) -> dict[str, Any]:
    options: dict[str, Any] = {"net_arch": [recipe.head_width] * recipe.head_layers, "activation_fn": torch.nn.ReLU}
    return options | ({"n_critics": 1} if recipe.algorithm == "ddpg" else {"log_std_init": np.log(_noise(recipe))})


def _noise(recipe: Recipe) -> float:
    return max(recipe.epsilon_start, 0.01)


def _options(recipe: Recipe) -> dict[str, Any]:
    """Where the recipe has no say, the library's defaults hold."""
    if recipe.algorithm == "a2c":
        return {"n_steps": recipe.round_steps, "normalize_advantage": True}
    if recipe.algorithm == "trpo":
        return {"n_steps": recipe.round_steps, "batch_size": recipe.head_batch, "n_critic_updates": recipe.head_updates}
    check_room(
        recipe.replay_size, 4 * (2 * recipe.task_kind.state_size() + recipe.action_size + 3), torch.device("cpu")
    )
    return {
        "buffer_size": recipe.replay_size,
        "learning_starts": recipe.warmup_steps,
        "batch_size": recipe.head_batch,
        "train_freq": recipe.round_steps,
        "gradient_steps": recipe.head_updates,
        "tau": recipe.averaging / recipe.head_updates,
        "action_noise": NormalActionNoise(np.zeros(recipe.action_size), np.full(recipe.action_size, _noise(recipe))),
    }


def network(recipe: Recipe) -> Any:
    recipe.require(actions="continuous", network="state")
    boxes = spaces.Box(-np.inf, np.inf, (recipe.task_kind.state_size(),)), spaces.Box(-1, 1, (recipe.action_size,))
    return ALGORITHMS[recipe.algorithm].policy_aliases["MlpPolicy"](*boxes, lambda _: 0.0, **_policy_options(recipe))


class Agent(learning.Agent):
    @torch.no_grad()
    def choose(self, observations: Observation, memories: Sequence[Any]) -> learning.Choices:
        actions, states = self.network.predict(observations, deterministic=True)[0], torch.from_numpy(observations)
        if self.run.recipe.algorithm == "ddpg":
            values = self.network.critic.q1_forward(states, torch.from_numpy(actions))
        else:
            values = self.network.predict_values(states)
        return learning.Choices(actions, self.run.recipe.value_scale * values[:, 0].numpy())


class _Worlds(VecEnv):
    """The library wants the next episode to begin in the step that ends the last, and values of about one."""

    def __init__(self, learner: Learner) -> None:
        self._learner, env = learner, learner.env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        return self._learner.reset(self._learner.round_rng())

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        states, rewards, succeeded, timed_out = self._learner.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in rewards]
        for world in (ended := np.flatnonzero(succeeded | timed_out)):
            infos[world] = {"terminal_observation": states[world], "TimeLimit.truncated": timed_out[world]}
        states = self._learner.env.restart(ended) if len(ended) else states
        return states, rewards / self._learner.run.recipe.value_scale, succeeded | timed_out, infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._learner.env, attr_name)] * self.num_envs

    def close(self) -> None:
        self._learner.env.close()

    def _unused(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError

    set_attr = env_method = env_is_wrapped = _unused


class Learner(learning.SimpleLearner):
    """A resumed run keeps the networks. It starts with new optimisers, and DDPG with an empty replay."""

    def __init__(self, run: Run, device: torch.device) -> None:
        super().__init__(run, device)
        recipe = run.recipe
        self._model = ALGORITHMS[recipe.algorithm](
            "MlpPolicy",
            _Worlds(self),
            learning_rate=lambda _: self.rate,
            gamma=recipe.discount,
            policy_kwargs=_policy_options(recipe),
            seed=run.seed,
            device="cpu",
            **_options(recipe),
        )
        self._model.set_logger(Logger(None, []))
        self.policy = self._model.policy
        self._agent = Agent(run, self.policy)

    @property
    def epsilon(self) -> float:
        """The library does not follow the recipe's schedule."""
        return np.nan

    def round(self) -> dict[str, float]:
        self._model.learn(self.run.recipe.worlds * self.run.recipe.round_steps, reset_num_timesteps=False)
        self.rounds += 1
        values = self._agent.choose(self.env.observe(), ()).values
        return {"mean_q": float(values.mean())}
