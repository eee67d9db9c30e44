"""The lift task's environment, which alone has suites, the thesis's rewards and the plain look."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from mico_description.vectors import Array
from mico_env import lift
from mico_env.cell import Cell
from mico_env.robox.appearance import plain_look
from mico_env.suites import FIXED_STARTS, Suite
from mico_env.task_env import TaskVectorEnv, check_choice
from mico_env.thesis_rewards import ThesisReward, thesis_reward
from mico_env.upsets import UPSET, cause_upsets, draw_upset
from mico_env.variations import vary

Reward = Literal["potential", ThesisReward]


class LiftVectorEnv(TaskVectorEnv):
    def __init__(
        self,
        num_envs: int = 1,
        cell: Cell | Path | str | None = None,
        suite: str = "varied",
        reward: Reward = "potential",
        plain: bool = False,
        **options: Any,
    ) -> None:
        check_choice("reward", reward, Reward)
        super().__init__(lift.NAME, num_envs, cell, **options)
        self.upsets = np.zeros(num_envs, UPSET)
        self._suite, self._reward, self._is_plain = Suite.parse(suite), reward, plain

    @property
    def object_positions(self) -> Array:
        """The cubes' true positions: for teaching only."""
        return self.robox.worlds["object_pose"][:, :3].copy()

    def _records(self) -> dict[str, Array]:
        return super()._records() | {"upsets": self.upsets}

    def _stage(self, world: int, rng: np.random.Generator) -> None:
        start = "static" if self._suite.name in FIXED_STARTS else "varied"
        self.robox.reset(world, *lift.draw_episode(self.cell, self.robox.limits, start, rng), rng)
        self.upsets[world], looks = 0, self.robox.looks[world : world + 1]
        if self._is_plain:
            looks[:] = plain_look(looks["seed"])
        if levels := self._suite.draw(rng):
            vary(self.cell, self.robox.worlds[world], looks, levels, rng)
            self.upsets[world] = draw_upset(levels, rng)

    def _move(self, increments: Array, grips: Array) -> None:
        self._was_closed, self._grips = self.robox.worlds["closed"].copy(), grips
        super()._move(increments, grips)
        cause_upsets(self.robox, self.upsets)

    def _measure(self) -> tuple[Array, Array]:
        joints = self.robox.worlds["joints"].copy()
        return lift.measure(self.cell, joints, self.object_positions, self.robox.rest_heights)

    def _rewards(self, progress: Array, success: Array) -> Array:
        if self._reward == "potential":
            return super()._rewards(progress, success)
        return thesis_reward(self._reward, self.robox, self._was_closed, self._grips, success)
