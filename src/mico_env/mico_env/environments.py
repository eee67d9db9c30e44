"""What Gymnasium's ids make."""

import sys
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import TimeLimit

from mico_env import lift
from mico_env.lift_env import LiftVectorEnv
from mico_env.settings import InputError
from mico_env.task_env import UNLIMITED, Observation, TaskVectorEnv


def vector_env(task: str, num_envs: int = 1, suite: str = "varied", **options: Any) -> TaskVectorEnv:
    if task == lift.NAME:
        return LiftVectorEnv(num_envs, suite=suite, **options)
    if suite != "varied":
        raise InputError(f"only the task lift has suite {suite!r}; {task} has only varied")
    return TaskVectorEnv(task, num_envs, **options)


def part_of(observations: Observation, index: Any) -> Observation:
    """Of a batch."""
    if isinstance(observations, dict):
        return {key: value[index] for key, value in observations.items()}
    return observations[index]


class SingleEnv(gymnasium.Env[Observation, Any]):
    """One world, with no time limit. It takes the keyword arguments of `vector_env`."""

    metadata = {key: TaskVectorEnv.metadata[key] for key in ("render_modes", "render_fps")}

    def __init__(self, task: str, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = render_mode
        self._vector = vector_env(task, max_episode_steps=UNLIMITED, **options)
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
    env, caller = SingleEnv(task, **options), sys._getframe(1)
    given = caller.f_locals if caller.f_code is gymnasium.make.__code__ else {}
    if given.get("max_episode_steps") or getattr(given.get("id"), "max_episode_steps", None):  # `id` may be a spec
        return env
    return TimeLimit(env, env.task_step_limit)


single_env.metadata = SingleEnv.metadata  # type: ignore[attr-defined]  # `make` looks here for the render modes
