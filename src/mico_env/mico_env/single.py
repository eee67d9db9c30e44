"""One world of the environment, as `gymnasium.make` gives it."""

import sys
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import TimeLimit

from mico_env.environment import UNLIMITED, Environment, part_of
from mico_env.specs import Observation


class SingleEnv(gymnasium.Env[Observation, Any]):
    """One world, with no time limit. It takes the keyword arguments of `Environment`."""

    metadata = {key: Environment.metadata[key] for key in ("render_modes", "render_fps")}

    def __init__(self, task: str, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = render_mode
        self._vector = Environment(task=task, max_episode_steps=UNLIMITED, **options)
        self.task_step_limit = self._vector.task_step_limit
        self.action_space = self._vector.single_action_space
        self.observation_space = self._vector.single_observation_space

    def oracle_action(self) -> Any:
        (action,) = self._vector.oracle_actions()
        return action.astype(np.float32) if action.ndim else int(action)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return part_of(self._vector.reset(seed=seed)[0], 0), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminated, truncated, _ = self._vector.step(np.array([action]))
        success = bool(terminated[0])
        return part_of(observations, 0), float(rewards[0]), success, bool(truncated[0]), {"is_success": success}

    def render(self) -> Any:
        return self._vector.render()[0]


def single_env(task: str, **options: Any) -> gymnasium.Env[Observation, Any]:
    """One world under the task's own time limit, unless `gymnasium.make` is about to set another, or none.

    That limit depends on the keyword `actions`, so it cannot be registered with the id. And `make` keeps
    `max_episode_steps` from an entry point, so we read it from the call.
    """
    env = SingleEnv(task, **options)
    caller = sys._getframe(1)
    given = caller.f_locals if caller.f_code is gymnasium.make.__code__ else {}
    if given.get("max_episode_steps") or getattr(given.get("id"), "max_episode_steps", None):  # `id` may be a spec
        return env
    return TimeLimit(env, env.task_step_limit)


single_env.metadata = SingleEnv.metadata  # type: ignore[attr-defined]  # `make` looks here for the render modes
