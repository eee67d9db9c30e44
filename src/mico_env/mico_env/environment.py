"""Any task in Robox, as a Gymnasium vector environment."""

import math
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mico_description.vectors import Array
from mico_env import tasks
from mico_env.cell import Cell
from mico_env.episode import episode_rng
from mico_env.feasibility import load_cell
from mico_env.robox.dynamics import TICK
from mico_env.robox.render import Renderer
from mico_env.robox.simulator import Robox
from mico_env.settings import InputError
from mico_env.specs import ActionKind, Observation, ObservationKind
from mico_env.suites import PLAIN, Suite
from mico_env.suites.disturbances import DISTURBANCE, disturb, draw_disturbance
from mico_env.suites.variations import vary
from mico_env.task import Outcome, Task, Truth, potential_reward
from mico_env.vision.pinhole import frame_pinhole

RENDER_SIZE = 256  # px
UNLIMITED = -1  # as `max_episode_steps`, in Gymnasium
PROGRESS = np.dtype([("index", "i8"), ("steps", "i8"), ("progress", "f8"), ("ended", "?")], align=True)


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")


def check_offered(task: type[Task], suite: str, reward: str = "potential") -> None:
    rewards = ("potential", *task.other_rewards)
    for kind, name, offered in (("suite", Suite.parse(suite).name, task.suites), ("reward", reward, rewards)):
        if name not in offered:
            raise InputError(f"this task has no {kind} {name!r}; choose from {', '.join(offered)}")


def part_of(observations: Observation, index: Any) -> Observation:
    """Of a batch."""
    if isinstance(observations, dict):
        return {key: value[index] for key, value in observations.items()}
    return observations[index]


class Environment(VectorEnv[Observation, Array, Array]):
    """A world whose episode has ended starts the next one on the following step, and ignores that step's action.

    Episodes are numbered in the order they start. Each depends only on the seed, its number and `held_out`.
    docs/python.md has the keywords. `simulator` stands in for Robox.
    """

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": ["rgb_array"], "render_fps": round(1 / TICK)}

    def __init__(
        self,
        num_envs: int = 1,
        cell: Cell | Path | str | None = None,
        task: str = tasks.DEFAULT,
        suite: str = "varied",
        reward: str = "potential",
        plain: bool = False,
        held_out: bool = False,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        threads: int = 1,
        actions: ActionKind | None = None,
        observation: ObservationKind | None = None,
        simulator: Robox | None = None,
    ) -> None:
        self.cell = cell if isinstance(cell, Cell) else load_cell(cell)
        self.task = tasks.task_named(task)(self.cell)
        actions = actions or self.task.default_actions
        observation = observation or self.task.default_observation
        _check_choice("actions", actions, get_args(ActionKind))
        _check_choice("observation", observation, get_args(ObservationKind))
        check_offered(type(self.task), suite, reward)
        if max_episode_steps and max_episode_steps < UNLIMITED:
            raise InputError(f"max_episode_steps must be positive, or {UNLIMITED} for no limit")
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.action_spec = self.task.action_spec(actions)
        self.observation_spec = self.task.observation_spec(observation)
        self.single_action_space = self.action_spec.space()
        self.single_observation_space = self.observation_spec.space()
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.task_step_limit = self.task.step_limits[actions]
        self.robox = simulator or Robox(self.cell, num_envs, threads, self.task.furniture)
        self.episodes = np.zeros(num_envs, PROGRESS)
        self.disturbances = np.zeros(num_envs, DISTURBANCE)
        self.keypoints = np.zeros((num_envs, 0), np.float32)  # true pixels of the points and the arm: for teaching only
        self._max_steps = math.inf if max_episode_steps == UNLIMITED else max_episode_steps or self.task_step_limit
        self._suite = Suite.parse(suite)
        self._other_reward = self.task.other_rewards.get(reward)
        self._is_plain = plain
        self._held_out = held_out
        self._seed = 0
        size = self.cell.camera.image.size
        self._stacks = np.zeros((num_envs, self.task.frames, size, size), np.uint8)  # last observed, if of several

    def truth(self) -> Truth:
        return self.task.truth(self.robox.worlds)

    def oracle_actions(self) -> Array:
        if self.task.oracle_kind != self.action_spec.kind:
            raise InputError(f"this task has no oracle for {self.action_spec.kind} actions")
        answers = self.task.oracle(*self.truth())
        return np.asarray(answers.argmax(1)) if self.action_spec.is_discrete else answers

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
        self.episodes["progress"][worlds] = self.task.measure_worlds(self.robox.worlds)[0][worlds]
        return self._next_observation(worlds, worlds)

    def _checked(self, actions: Array) -> Array:
        actions = np.asarray(actions)
        count = self.num_envs
        size = self.action_spec.size
        if not self.action_spec.is_discrete:
            if actions.shape != (count, size) or actions.dtype.kind not in "fiu" or not np.isfinite(actions).all():
                raise InputError(f"expected {count} actions of {size} finite numbers each")
        elif actions.shape != (count,) or actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() >= size:
            raise InputError(f"expected {count} whole-number actions from 0 to {size - 1}")
        return actions

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        episodes = self.episodes
        worlds = self.robox.worlds
        restarting = episodes["ended"].copy()
        was_closed = worlds["closed"].copy()
        steps = self.action_spec.joint_steps(self._checked(actions))
        self.robox.step(steps)
        if self._suite.name not in PLAIN:
            disturb(self.robox, self.disturbances)
        episodes["steps"] += 1
        self._start(restarting.nonzero()[0])
        progress, success = self.task.measure_worlds(worlds)
        if self.task.hold_seconds and success.any():
            for index in success.nonzero()[0].tolist():
                self.robox.wait(index, self.task.hold_seconds)
            progress, lasted = self.task.measure_worlds(worlds)
            success &= lasted
        if self._other_reward:
            rewards = self._other_reward(self.cell, Outcome(worlds, was_closed, steps.grips, success))
        else:
            rewards = potential_reward(episodes["progress"], progress, success)
        truncated = ~success & (episodes["steps"] >= self._max_steps)
        episodes["progress"] = progress
        episodes["ended"] = success | truncated
        return self._next_observation(slice(None), restarting), rewards * ~restarting, success, truncated, {}

    def images(self) -> Array:
        """What the policy's camera sees now, in grey. This also renews `keypoints`."""
        images, self.keypoints = self.robox.observe()
        if self.task.point_count > 1:  # the first point, the palm, then the second
            pixels = self.robox.pixels_of(self.task.points(self.robox.worlds))
            self.keypoints = np.hstack((pixels[:, 0], self.keypoints[:, 2:4], pixels[:, 1]))
        return images

    def observe(self) -> Observation:
        if self.observation_spec.state:
            return self.task.state(*self.truth())
        stacks = self.images()[:, None]
        if self.task.frames > 1:
            stacks = np.concatenate((self._stacks[:, 1:], stacks), axis=1)
        return {
            "image": stacks.transpose(0, 2, 3, 1),  # a view: interleaving the frames would cost more than drawing them
            "joints": self.robox.worlds["joints"].astype(np.float32),
            "gripper_closed": self.robox.worlds["closed"].astype(np.float32)[:, None],
        }

    def _next_observation(self, advanced: Array | slice, started: Array) -> Observation:
        """An episode's first frame fills its whole stack. A world that has not advanced shows its last one again."""
        observation = self.observe()
        if self.observation_spec.frames > 1:
            stacks = observation["image"].transpose(0, 3, 1, 2)
            stacks[started] = stacks[started, -1:]
            self._stacks[advanced] = stacks[advanced]
            if not isinstance(advanced, slice):
                stacks[:] = self._stacks
        return observation

    @cached_property
    def _viewer(self) -> Renderer:
        pinhole = frame_pinhole(self.cell.camera, RENDER_SIZE, RENDER_SIZE)
        return Renderer(self.cell, pinhole, self.num_envs, RENDER_SIZE, RENDER_SIZE)

    def render(self) -> tuple[Array, ...]:
        """What the camera sees in each world, before the crop."""
        return tuple(self._viewer.render(self.robox.worlds, self.robox.looks).images[..., None].repeat(3, axis=-1))

    def state(self) -> dict[str, Array]:
        """Live views of everything but the seed, by their names in a checkpoint. Copy into them to restore it."""
        robox = self.robox
        records = {"worlds": robox.worlds, "looks": robox.looks, "episodes": self.episodes, "upsets": self.disturbances}
        views = {f"{name}.{key}": array[key] for name, array in records.items() for key in array.dtype.names or ()}
        return views | ({"frames": self._stacks[:, 1:]} if self.task.frames > 1 else {})

    def _start(self, worlds: Array, seed: int | None = None) -> None:
        for world in worlds.tolist():
            index = int(self.episodes["index"].max()) + 1
            self.episodes[world] = (index, 0, 0.0, False)
            if seed is None:
                self._stage(world, episode_rng(self._seed, index, self._held_out))
            else:
                self._stage(world, episode_rng(seed, world, self._held_out))

    def _stage(self, world: int, rng: np.random.Generator) -> None:
        robox = self.robox
        start = self.task.draw_for(self._suite.name, rng)
        robox.reset(world, start.joints, start.object_pose, rng, self.task.starts_closed)
        if len(start.prop_poses):
            robox.place_props(world, start.prop_poses)
        looks = robox.looks[world : world + 1]
        if self._is_plain:
            looks[:] = robox.appearance.plain(looks["seed"])
        self.disturbances[world] = 0
        if levels := self._suite.draw(rng):
            vary(self.cell, robox.worlds[world], looks, levels, rng)
            self.disturbances[world] = draw_disturbance(levels, rng)
