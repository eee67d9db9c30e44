"""Gathers experience in Robox."""

import numpy as np
import torch
from torch import Tensor, nn

from mico_description.vectors import Array
from mico_dqn_agent.cuda_graph import Replayed
from mico_dqn_agent.experience import Experience, TimeSteps
from mico_dqn_agent.replay import SUCCEEDED, TIMED_OUT
from mico_dqn_agent.run import Run
from mico_env import lift
from mico_env.robox.appearance import redraw_looks
from mico_env.task_env import Observation

KNOCK_MARGIN = 0.08  # m around the cube's area
OPEN_HAND_REACH = 0.14  # m from the grasp point, within which a cube could land inside a finger


class Actor:
    """Its whole state is that of `env`, and the last row of the replay."""

    def __init__(self, run: Run, head: nn.Module, experience: Experience, threads: int) -> None:
        self.env = run.environment(run.recipe.worlds, run.recipe.suite, threads=threads)
        self._recipe, self._experience = run.recipe, experience
        self._greedy = Replayed(lambda inputs, images: self._best(head(inputs, images)[0]))
        nothing = np.zeros(self.env.action_space.shape or ())
        self._record(self.env.reset(seed=run.seed)[0], nothing, *np.zeros((2, run.recipe.worlds)))

    def _best(self, outputs: Tensor) -> Tensor:
        return outputs.argmax(1)

    def _oracles(self) -> Array:
        return self._experience.replay.latest("scores").argmax(1).cpu().numpy()

    def _explore(self, chosen: Array, epsilon: float, rng: np.random.Generator) -> None:
        random = rng.random(len(chosen)) < epsilon
        chosen[random] = rng.integers(self._recipe.action_size, size=random.sum())

    def _record(self, observation: Observation, action: Array, reward: Array, status: Array) -> None:
        joints, closed, points = self.env.truth()
        images = (
            observation["image"][..., -1] if isinstance(observation, dict) else np.zeros((len(joints), 0, 0), np.uint8)
        )
        state = images, joints.astype(np.float32), closed
        self._experience.record(TimeSteps(*state, action, reward, status, points, self.env.keypoints))

    def _knock(self, world: int, rng: np.random.Generator) -> None:
        """Move the cube somewhere in or around its area, out of the hand if need be, to teach recovery."""
        cell, state = self.env.cell, self.env.robox.worlds[world]
        x, y = (
            rng.uniform(low - KNOCK_MARGIN, high + KNOCK_MARGIN)
            for low, high in (cell.object.area.x, cell.object.area.y)
        )
        z = self.env.robox.rest_heights[world]
        away = lift.hand_states(state["joints"][None])[0, :3] - (x, y, z)
        if away[2] > 2 * state["object_half"][2] + 0.01 or np.hypot(*away[:2]) > OPEN_HAND_REACH:
            self.env.robox.place_object(world, np.array([x, y, z, 1, 0, 0, 0]))

    @torch.no_grad()
    def step(self, steps: int, rng: np.random.Generator) -> None:
        """One exploring step in every world; `steps` is the position in the recipe's schedules."""
        recipe, count, replay = self._recipe, self.env.num_envs, self._experience.replay
        chosen = self._greedy(replay.latest("inputs"), replay.latest("image")).cpu().numpy()
        if steps < recipe.oracle_steps:
            helped = rng.random(count) > steps / recipe.oracle_steps
            chosen[helped] = self._oracles()[helped]
            self._experience.disown(helped)
        self._explore(chosen, recipe.epsilon(steps), rng)
        if recipe.oracle_episodes:
            self._experience.disown((self.env.episodes["steps"] == 0) & (rng.random(count) < recipe.epsilon(steps)))
            chosen[self._experience.disowned] = self._oracles()[self._experience.disowned]
        if (
            recipe.look_steps and not recipe.plain_look and recipe.network != "state"
        ):  # each new look is a new example for the eye
            redraw_looks(self.env.robox.looks, rng.random(count) * recipe.look_steps < 1, rng)
        for world in np.flatnonzero(rng.random(count) < recipe.knock_rate * (recipe.task == lift.NAME)).tolist():
            self._knock(world, rng)
        observation, reward, succeeded, timed_out, _ = self.env.step(chosen)
        self._record(observation, chosen, reward, SUCCEEDED * succeeded + TIMED_OUT * timed_out)
