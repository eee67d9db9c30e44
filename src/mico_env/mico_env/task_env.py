"""A task in Robox, as a Gymnasium vector environment."""

import math
from pathlib import Path
from typing import Any, get_args

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mico_description.vectors import Array
from mico_env import lift
from mico_env.actions import Kind, finger_angle
from mico_env.camera import frame_pinhole, observation_pinhole
from mico_env.cell import Cell
from mico_env.feasibility import load_cell
from mico_env.observation import SIZE
from mico_env.robox.motion import TICK
from mico_env.robox.render import Renderer, pixels_of
from mico_env.robox.simulator import Robox
from mico_env.settings import InputError
from mico_env.task import Sense, task_named

Observation = Any  # for pixels, a dict of arrays; for the state, one array
RENDER_SIZE = 256
UNLIMITED = -1  # as `max_episode_steps`, in Gymnasium
EPISODE = np.dtype([("index", "i8"), ("steps", "i8"), ("progress", "f8"), ("ended", "?")], align=True)


def check_choice(name: str, value: str, choices: Any) -> None:
    if value not in get_args(choices):
        raise InputError(f"unknown {name} {value!r}; choose from {', '.join(get_args(choices))}")


class TaskVectorEnv(VectorEnv[Observation, Array, Array]):
    """A world whose episode has ended starts the next one on the following step, and ignores that step's action.

    Episodes are numbered in the order they start. Each depends only on the seed, its number and `held_out`.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": ["rgb_array"], "render_fps": round(1 / TICK)}

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        cell: Cell | Path | str | None = None,
        held_out: bool = False,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        threads: int = 1,
        actions: Kind | None = None,
        observation: Sense | None = None,
    ) -> None:
        self.cell = cell if isinstance(cell, Cell) else load_cell(cell)
        self.task, self.num_envs, self.render_mode = task_named(task)(self.cell), num_envs, render_mode
        self._kind, self._sense = actions or self.task.default_actions, observation or self.task.default_observation
        check_choice("actions", self._kind, Kind)
        check_choice("observation", self._sense, Sense)
        self._make_spaces()
        self.robox = Robox(self.cell, num_envs, threads, self.task.furniture)
        self.episodes = np.zeros(num_envs, EPISODE)
        self.keypoints = np.zeros((num_envs, 0), np.float32)  # true pixels of the points and the arm: for teaching only
        self._seed, self._held_out = 0, held_out
        if max_episode_steps and max_episode_steps < UNLIMITED:
            raise InputError(f"max_episode_steps must be positive, or {UNLIMITED} for no limit")
        self.task_step_limit = self.task.step_limits[self._kind]
        self._max_steps = math.inf if max_episode_steps == UNLIMITED else max_episode_steps or self.task_step_limit
        self._pinhole = observation_pinhole(self.cell.camera)
        shards = self.robox.shards.slices
        self._renderers = [Renderer(self.cell, self._pinhole, part.stop - part.start) for part in shards]
        self._viewer: Renderer | None = None
        self._stacks = np.zeros((num_envs, self.task.frames, SIZE, SIZE), np.uint8)  # last observed, if of several

    @property
    def _frames(self) -> Array:
        """Those before the next."""
        return self._stacks[:, 1:]

    def _make_spaces(self) -> None:
        size = self.task.action_size(self._kind)
        self.single_action_space = spaces.Discrete(size) if self._kind == "discrete" else spaces.Box(-1, 1, (size,))
        self.single_observation_space = spaces.Dict(
            image=spaces.Box(0, 255, (SIZE, SIZE, self.task.frames), np.uint8),
            joints=spaces.Box(-100, 100, (6,), np.float32),  # rad; endless joints are not wrapped
            gripper_closed=spaces.Box(0, 1, (1,), np.float32),
        )
        if self._sense == "state":
            self.single_observation_space = spaces.Box(-1000, 1000, (self.task.state_size(),))
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def truth(self) -> tuple[Array, Array, Array]:
        """The joints, the gripper's state and the task's true points. The last are for teaching only."""
        worlds = self.robox.worlds
        return worlds["joints"].copy(), worlds["closed"].copy(), self.task.points(worlds)

    def oracle_actions(self) -> Array:
        if self.task.oracle_kind != self._kind:
            raise InputError(f"this task has no oracle for {self._kind} actions")
        answers = self.task.oracle(*self.truth())
        return np.asarray(answers.argmax(1)) if self._kind == "discrete" else answers

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options["reset_mask"]` may choose the worlds. The others go on, and so does the numbering."""
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool or not mask.any():
            raise InputError(f"reset_mask must be {self.num_envs} booleans, at least one of them true")
        if not mask.all():
            return self.restart(mask.nonzero()[0], seed), {}
        super().reset(seed=seed)
        self._seed = int(self.np_random.integers(2**63)) if seed is None else seed
        self.episodes["index"] = -1
        return self.restart(np.arange(self.num_envs)), {}

    def restart(self, worlds: Array, seed: int | None = None) -> Observation:
        """Begin these worlds' next episodes now, without spending a step on it, or their first ones under `seed`."""
        self._start(worlds, seed)
        self.episodes["progress"][worlds] = self._measure()[0][worlds]
        return self._next_observation(worlds, worlds)

    def _checked(self, chosen: Array) -> Array:
        chosen, size = np.asarray(chosen), self.task.action_size(self._kind)
        if self._kind == "continuous":
            if chosen.shape != (self.num_envs, size) or chosen.dtype.kind not in "fiu" or not np.isfinite(chosen).all():
                raise InputError(f"expected {self.num_envs} actions of {size} finite numbers each")
        elif (
            chosen.shape != (self.num_envs,)
            or chosen.dtype.kind not in "iu"
            or not 0 <= chosen.min() <= chosen.max() < size
        ):
            raise InputError(f"expected {self.num_envs} whole-number actions from 0 to {size - 1}")
        return chosen

    def step(self, chosen: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        episodes, restarting = self.episodes, self.episodes["ended"].copy()
        self._move(*self.task.joint_steps(self._checked(chosen)))
        episodes["steps"] += 1
        self._start(restarting.nonzero()[0])
        progress, success = self._measure()
        if self.task.hold_seconds and success.any():
            for index in success.nonzero()[0].tolist():
                self.robox.wait(index, self.task.hold_seconds)
            progress, lasted = self._measure()
            success &= lasted
        rewards = self._rewards(progress, success)
        truncated = ~success & (episodes["steps"] >= self._max_steps)
        episodes["progress"], episodes["ended"] = progress, success | truncated
        return self._next_observation(slice(None), restarting), rewards * ~restarting, success, truncated, {}

    def images(self) -> Array:
        """(n, 64, 64): what the policy's camera sees now. This also renews `keypoints`."""
        worlds, looks = self.robox.worlds, self.robox.looks
        parts = self.robox.shards.map(lambda shard, part: self._renderers[shard].render(worlds[part], looks[part]))
        images, self.keypoints = map(np.concatenate, zip(*parts, strict=True))
        if self.task.point_count > 1:  # the first point, the palm, then the second
            pixels = pixels_of(self._pinhole, looks, self.task.points(worlds).copy())
            self.keypoints = np.hstack((pixels[:, 0], self.keypoints[:, 2:4], pixels[:, 1]))
        return np.asarray(images)

    def observe(self) -> Observation:
        if self._sense == "state":
            return self.task.state(*self.truth())
        worlds, images = self.robox.worlds, self.images()[:, None]
        stacks = np.concatenate((self._frames, images), axis=1) if self._frames.size else images
        return {
            "image": stacks.transpose(0, 2, 3, 1),  # a view: interleaving the frames would cost more than drawing them
            "joints": worlds["joints"].astype(np.float32),
            "gripper_closed": worlds["closed"].astype(np.float32)[:, None],
        }

    def _next_observation(self, advanced: Array | slice, started: Array) -> Observation:
        """An episode's first frame fills its whole stack. A world that has not advanced shows its last one again."""
        observation = self.observe()
        if self._frames.size and self._sense == "pixels":
            stacks = observation["image"].transpose(0, 3, 1, 2)
            stacks[started] = stacks[started, -1:]
            self._stacks[advanced] = stacks[advanced]
            if not isinstance(advanced, slice):
                stacks[:] = self._stacks
        return observation

    def render(self) -> tuple[Array, ...]:
        """What the camera sees in each world, at 256x256 and before the crop."""
        if self._viewer is None:
            pinhole = frame_pinhole(self.cell.camera, RENDER_SIZE, RENDER_SIZE)
            self._viewer = Renderer(self.cell, pinhole, self.num_envs, RENDER_SIZE, RENDER_SIZE)
        return tuple(self._viewer.render(self.robox.worlds, self.robox.looks)[0][..., None].repeat(3, axis=-1))

    def _records(self) -> dict[str, Array]:
        return {"worlds": self.robox.worlds, "looks": self.robox.looks, "episodes": self.episodes}

    def state(self) -> dict[str, Array]:
        """Live views of everything but the seed: copy from them to save the state, into them to restore it."""
        records = self._records().items()
        views = {f"{name}.{field}": array[field] for name, array in records for field in array.dtype.names or ()}
        return views | ({"frames": self._frames} if self._frames.size else {})

    def _start(self, worlds: Array, seed: int | None = None) -> None:
        for world in worlds.tolist():
            index = int(self.episodes["index"].max()) + 1
            self.episodes[world] = (index, 0, 0.0, False)
            episode = (self._seed, index) if seed is None else (seed, world)
            self._stage(world, lift.episode_rng(*episode, self._held_out))

    def _stage(self, world: int, rng: np.random.Generator) -> None:
        start, closed = self.task.draw(rng), self.task.starts_closed
        self.robox.reset(world, start.joints, start.object_pose, rng)
        self.robox.place_props(world, start.prop_poses)
        self.robox.worlds["closed"][world], self.robox.worlds["fingers"][world] = closed, finger_angle(closed)

    def _move(self, increments: Array, grips: Array) -> None:
        self.robox.step(increments, grips)

    def _measure(self) -> tuple[Array, Array]:
        return self.task.measure(*self.truth())

    def _rewards(self, progress: Array, success: Array) -> Array:
        return lift.reward(self.episodes["progress"], progress, success)
