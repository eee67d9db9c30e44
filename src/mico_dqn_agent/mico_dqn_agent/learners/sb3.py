"""A2C and DDPG from Stable-Baselines3, and TRPO from sb3-contrib. Their files are pickles, so we save tensors.

The libraries are optional and slow to import, so only the functions that need them do that.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field

from mico_description.vectors import Array
from mico_dqn_agent import recipe as settings
from mico_dqn_agent.data.replay import check_fits
from mico_dqn_agent.learning import learner
from mico_dqn_agent.system.extras import require
from mico_env.specs import Observation

LEAST_NOISE = 0.01


class Recipe(settings.Recipe):
    architecture = (*settings.Recipe.architecture, "algorithm", "value_scale")

    algorithm: Literal["a2c", "trpo", "ddpg"] = Field("a2c", description="a2c, trpo or ddpg")
    discount: settings.Discount
    value_scale: settings.ValueScale
    head_batch: settings.HeadBatch
    head_updates: settings.HeadUpdates
    replay_size: settings.ReplaySize
    warmup_steps: settings.WarmupSteps
    averaging: settings.Averaging

    def unused(self) -> dict[str, str]:
        names = ["replay_size", "warmup_steps", "averaging"] * (self.algorithm != "ddpg")
        names += ["head_batch", "head_updates"] * (self.algorithm == "a2c")
        return super().unused() | dict.fromkeys(names, f"with algorithm {self.algorithm}")

    @property
    def noise(self) -> float:
        return max(self.epsilon_start, LEAST_NOISE)


def _algorithm(recipe: Recipe) -> Any:
    require("sb3", "learner sb3")
    from sb3_contrib import TRPO
    from stable_baselines3 import A2C, DDPG

    return {"a2c": A2C, "trpo": TRPO, "ddpg": DDPG}[recipe.algorithm]


def _policy_options(recipe: Recipe) -> dict[str, Any]:
    options: dict[str, Any] = {"net_arch": [recipe.head_width] * recipe.head_layers, "activation_fn": torch.nn.ReLU}
    return options | ({"n_critics": 1} if recipe.algorithm == "ddpg" else {"log_std_init": np.log(recipe.noise)})


def _options(recipe: Recipe) -> dict[str, Any]:
    """Where the recipe has no say, the library's defaults hold."""
    from stable_baselines3.common.noise import NormalActionNoise

    if recipe.algorithm == "a2c":
        return {"n_steps": recipe.round_steps, "normalize_advantage": True}
    if recipe.algorithm == "trpo":
        return {"n_steps": recipe.round_steps, "batch_size": recipe.head_batch, "n_critic_updates": recipe.head_updates}
    size = recipe.action_spec.size
    step_bytes = 4 * (2 * recipe.observation_spec.state + size + 3)
    check_fits(f"replay_size {recipe.replay_size}", recipe.replay_size * step_bytes)
    return {
        "buffer_size": recipe.replay_size,
        "learning_starts": recipe.warmup_steps,
        "batch_size": recipe.head_batch,
        "train_freq": recipe.round_steps,
        "gradient_steps": recipe.head_updates,
        "tau": recipe.averaging / recipe.head_updates,
        "action_noise": NormalActionNoise(np.zeros(size), np.full(size, recipe.noise)),
    }


def network(recipe: Recipe) -> Any:
    recipe.require(actions="continuous", network="state")
    spaces = recipe.observation_spec.space(), recipe.action_spec.space()
    return _algorithm(recipe).policy_aliases["MlpPolicy"](*spaces, lambda _: 0.0, **_policy_options(recipe))


class Agent(learner.Agent):
    @torch.no_grad()
    def choose(self, observations: Observation, memories: Sequence[Any]) -> learner.Choices:
        actions = self.network.predict(observations, deterministic=True)[0]
        states = torch.from_numpy(observations)
        if self.recipe.algorithm == "ddpg":
            values = self.network.critic.q1_forward(states, torch.from_numpy(actions))
        else:
            values = self.network.predict_values(states)
        return learner.Choices(actions, self.recipe.value_scale * values[:, 0].numpy())


def _worlds_of(player: learner.Learner) -> Any:
    """The library wants the next episode to begin in the step that ends the last, and values of about one."""
    from stable_baselines3.common.vec_env import VecEnv

    env = player.env

    class Worlds(VecEnv):
        def reset(self) -> Any:
            return player.reset(player.round_rng())

        def step_async(self, actions: Array) -> None:
            self._actions = actions

        def step_wait(self) -> Any:
            states, rewards, succeeded, timed_out = player.step(self._actions)
            infos: list[dict[str, Any]] = [{} for _ in rewards]
            for world in (ended := np.flatnonzero(succeeded | timed_out)):
                infos[world] = {"terminal_observation": states[world], "TimeLimit.truncated": timed_out[world]}
            states = env.restart(ended) if len(ended) else states
            return states, rewards / player.recipe.value_scale, succeeded | timed_out, infos

        def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
            return [getattr(env, attr_name)] * self.num_envs

        def _unused(self, *_: Any, **__: Any) -> Any:
            raise NotImplementedError

        close = set_attr = env_method = env_is_wrapped = _unused

    return Worlds(env.num_envs, env.single_observation_space, env.single_action_space)


class Learner(learner.Learner):
    """A resumed run keeps the networks. It starts with new optimisers, and DDPG with an empty replay."""

    def __init__(self, setup: learner.Setup) -> None:
        from stable_baselines3.common.logger import Logger

        super().__init__(setup)
        self._model = _algorithm(self.recipe)(
            "MlpPolicy",
            _worlds_of(self),
            learning_rate=lambda _: self.rate,
            gamma=self.recipe.discount,
            policy_kwargs=_policy_options(self.recipe),
            seed=self.seed,
            device="cpu",
            **_options(self.recipe),
        )
        self._model.set_logger(Logger(None, []))
        self.policy = self._model.policy
        self._agent = Agent(self.recipe, self.policy)

    def round(self) -> dict[str, float]:
        self._model.learn(self.recipe.worlds * self.recipe.round_steps, reset_num_timesteps=False)
        return {"mean_q": float(self._agent.choose(self.env.observe(), ()).values.mean())}
