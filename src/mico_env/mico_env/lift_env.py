"""The lift task in Robox, as Gymnasium environments."""

from pathlib import Path
from typing import Any, Literal, get_args

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mico_description.vectors import Array
from mico_env import actions, lift
from mico_env.camera import frame_pinhole, observation_pinhole
from mico_env.cell import Cell
from mico_env.feasibility import load_cell
from mico_env.observation import SIZE
from mico_env.oracle import Oracle
from mico_env.robox.appearance import plain_look
from mico_env.robox.motion import TICK
from mico_env.robox.render import Renderer
from mico_env.robox.simulator import Robox
from mico_env.settings import InputError
from mico_env.suites import FIXED_STARTS, Suite
from mico_env.thesis_rewards import ThesisReward, thesis_reward
from mico_env.upsets import UPSET, cause_upsets, draw_upset
from mico_env.variations import vary

Observation = dict[str, Array]
Reward = Literal["potential", ThesisReward]
REWARDS = get_args(Reward)
RENDER_SIZE = 256
EPISODE = np.dtype([("index", "i8"), ("steps", "i8"), ("progress", "f8"), ("ended", "?")], align=True)


class LiftVectorEnv(VectorEnv[Observation, Array, Array]):
    """A world whose episode has ended starts the next one on the following step, and ignores that step's action.

    Episodes are numbered in the order they start. Each depends only on the seed, its number and `held_out`.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": ["rgb_array"], "render_fps": round(1 / TICK)}

    def __init__(
        self,
        num_envs: int = 1,
        cell: Cell | Path | str | None = None,
        suite: str = "varied",
        held_out: bool = False,
        max_episode_steps: int = lift.MAX_STEPS,
        render_mode: str | None = None,
        threads: int = 1,
        reward: Reward = "potential",
        plain: bool = False,
    ) -> None:
        if reward not in REWARDS:
            raise InputError(f"unknown reward {reward!r}; the rewards are {', '.join(REWARDS)}")
        self.cell = cell if isinstance(cell, Cell) else load_cell(cell)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_action_space = spaces.Discrete(actions.COUNT)
        self.single_observation_space = spaces.Dict(
            image=spaces.Box(0, 255, (SIZE, SIZE, 1), np.uint8),
            joints=spaces.Box(-100, 100, (6,), np.float32),  # rad; endless joints are not wrapped
            gripper_closed=spaces.Box(0, 1, (1,), np.float32),
        )
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.robox = Robox(self.cell, num_envs, threads)
        self.episodes = np.zeros(num_envs, EPISODE)
        self.upsets = np.zeros(num_envs, UPSET)
        self.keypoints = np.zeros((num_envs, 0), np.float32)  # true pixels of the cube and the arm: for teaching only
        self._suite, self._held_out, self._max_steps = Suite.parse(suite), held_out, max_episode_steps
        self._reward, self._is_plain = reward, plain
        self._seed, self._oracle = 0, Oracle(self.cell)
        pinhole = observation_pinhole(self.cell.camera)
        self._renderers = [Renderer(self.cell, pinhole, part.stop - part.start) for part in self.robox.shards.slices]
        self._viewer: Renderer | None = None

    @property
    def object_positions(self) -> Array:
        """The cubes' true positions: for teaching only."""
        return self.robox.worlds["object_pose"][:, :3].copy()

    def oracle_scores(self) -> Array:
        """(num_envs, 14): the oracle's ranking of the actions. It takes the highest."""
        worlds = self.robox.worlds
        return self._oracle.scores(worlds["joints"], worlds["closed"], self.object_positions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._seed = int(self.np_random.integers(2**63)) if seed is None else seed
        self.episodes["index"] = -1
        self._start(np.arange(self.num_envs))
        self.episodes["progress"] = self._measure()[0]
        return self.observe(), {}

    def step(self, chosen: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        chosen = np.asarray(chosen)
        if (
            chosen.shape != (self.num_envs,)
            or chosen.dtype.kind not in "iu"
            or not 0 <= chosen.min() <= chosen.max() < actions.COUNT
        ):
            raise InputError(f"expected {self.num_envs} whole-number actions from 0 to {actions.COUNT - 1}")
        episodes, restarting = self.episodes, self.episodes["ended"].copy()
        was_closed = self.robox.worlds["closed"].copy()
        self.robox.step(actions.INCREMENTS[chosen], actions.GRIPS[chosen])
        cause_upsets(self.robox, self.upsets)
        episodes["steps"] += 1
        self._start(restarting.nonzero()[0])
        progress, lifted = self._measure()
        for index in lifted.nonzero()[0].tolist():
            self.robox.wait(index, lift.HOLD_SECONDS)
        progress, still_lifted = self._measure() if lifted.any() else (progress, lifted)
        success = lifted & still_lifted
        if self._reward == "potential":
            rewards = lift.reward(episodes["progress"], progress, success)
        else:
            rewards = thesis_reward(self._reward, self.robox, was_closed, chosen, success)
        truncated = ~success & (episodes["steps"] >= self._max_steps)
        episodes["progress"], episodes["ended"] = progress, success | truncated
        return self.observe(), rewards * ~restarting, success, truncated, {}

    def observe(self) -> Observation:
        worlds, looks = self.robox.worlds, self.robox.looks
        parts = self.robox.shards.map(lambda shard, part: self._renderers[shard].render(worlds[part], looks[part]))
        images, self.keypoints = map(np.concatenate, zip(*parts, strict=True))
        return {
            "image": images[..., None],
            "joints": worlds["joints"].astype(np.float32),
            "gripper_closed": worlds["closed"].astype(np.float32)[:, None],
        }

    def render(self) -> tuple[Array, ...]:
        """What the camera sees in each world, at 256x256 and before the crop."""
        if self._viewer is None:
            pinhole = frame_pinhole(self.cell.camera, RENDER_SIZE, RENDER_SIZE)
            self._viewer = Renderer(self.cell, pinhole, self.num_envs, RENDER_SIZE, RENDER_SIZE)
        return tuple(self._viewer.render(self.robox.worlds, self.robox.looks)[0][..., None].repeat(3, axis=-1))

    def state(self) -> dict[str, Array]:
        """Live views of everything but the seed: copy from them to save the state, into them to restore it."""
        records = {
            "worlds": self.robox.worlds,
            "looks": self.robox.looks,
            "episodes": self.episodes,
            "upsets": self.upsets,
        }
        return {f"{name}.{field}": array[field] for name, array in records.items() for field in array.dtype.names or ()}

    def _start(self, worlds: Array) -> None:
        for world in worlds:
            index = int(self.episodes["index"].max()) + 1
            rng = lift.episode_rng(self._seed, index, self._held_out)
            start = "static" if self._suite.name in FIXED_STARTS else "varied"
            self.robox.reset(world, *lift.draw_episode(self.cell, self.robox.limits, start, rng), rng)
            self.episodes[world], self.upsets[world] = (index, 0, 0.0, False), 0
            looks = self.robox.looks[world : world + 1]
            if self._is_plain:
                looks[:] = plain_look(looks["seed"])
            if levels := self._suite.draw(rng):
                vary(self.cell, self.robox.worlds[world], looks, levels, rng)
                self.upsets[world] = draw_upset(levels, rng)

    def _measure(self) -> tuple[Array, Array]:
        return lift.measure(
            self.cell, self.robox.worlds["joints"].copy(), self.object_positions, self.robox.rest_heights
        )


class LiftEnv(gymnasium.Env[Observation, int]):
    """One world. It takes the keyword arguments of `LiftVectorEnv`."""

    metadata = {key: LiftVectorEnv.metadata[key] for key in ("render_modes", "render_fps")}

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = render_mode
        self._vector = LiftVectorEnv(1, **options)
        self.action_space = self._vector.single_action_space
        self.observation_space = self._vector.single_observation_space

    def oracle_action(self) -> int:
        return int(self._vector.oracle_scores().argmax())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        observations, _ = self._vector.reset(seed=seed)
        return {key: value[0] for key, value in observations.items()}, {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminated, truncated, _ = self._vector.step(np.array([action]))
        observation, success = {key: value[0] for key, value in observations.items()}, bool(terminated[0])
        return observation, float(rewards[0]), success, bool(truncated[0]), {"is_success": success}

    def render(self) -> Any:
        return self._vector.render()[0]
