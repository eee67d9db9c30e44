"""What Gymnasium's ids make."""

from typing import Any

import gymnasium
import numpy as np

from mico_env import lift
from mico_env.lift_env import LiftVectorEnv
from mico_env.settings import InputError
from mico_env.task_env import Observation, TaskVectorEnv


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
    """One world. It takes the keyword arguments of `vector_env`."""

    metadata = {key: TaskVectorEnv.metadata[key] for key in ("render_modes", "render_fps")}

    def __init__(self, task: str, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = render_mode
        self._vector = vector_env(task, **options)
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
