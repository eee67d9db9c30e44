"""Gathers a Q-learner's experience in its environment."""

import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent.data.replay import SUCCEEDED, TIMED_OUT
from mico_dqn_agent.learning.experience import Experience, TimeSteps
from mico_dqn_agent.learning.learner import Setup
from mico_dqn_agent.learning.q_method import QMethod
from mico_dqn_agent.learning.settings import QRecipe
from mico_dqn_agent.networks.cuda_graph import CudaGraphed
from mico_env.robox.simulator import rest_heights
from mico_env.specs import Observation
from mico_env.task import upright

KNOCK_MARGIN = 0.08  # m around the cube's area
OPEN_HAND_REACH = 0.14  # m from the grasp point, within which a cube could land inside a finger
HAND_CLEARANCE = 0.01  # m above the cube


class Actor:
    """Its whole state is that of the environment, and the last row of the replay."""

    def __init__(self, setup: Setup, method: QMethod[QRecipe], experience: Experience) -> None:
        self._recipe: QRecipe = setup.recipe
        self._env = env = setup.env
        self._method = method
        self._experience = experience
        self._greedy = CudaGraphed(lambda inputs, images: method.best_actions(method.target.head(inputs, images)[0]))
        unused = self._recipe.unused()
        self._look_steps = 0 if "look_steps" in unused else self._recipe.look_steps
        self._knock_rate = 0.0 if "knock_rate" in unused else self._recipe.knock_rate
        no_actions = np.zeros(env.action_space.shape or ())
        self._record(env.reset(seed=setup.seed)[0], no_actions, *np.zeros((2, env.num_envs)))

    def _oracle_actions(self) -> Array:
        return self._method.oracle_actions(self._experience.replay.latest("scores")).cpu().numpy()

    def _record(self, observation: Observation, action: Array, reward: Array, status: Array) -> None:
        env = self._env
        image = env.observation_spec.image
        images = observation["image"][..., -image.channels :] if image else observation[:, :0]
        truth = env.truth()
        truth = truth._replace(joints=truth.joints.astype(np.float32))  # as a policy is told them
        self._experience.record(TimeSteps(images, truth, env.keypoints, action, reward, status))

    def _knock(self, index: int, rng: np.random.Generator) -> None:
        """Move the cube somewhere in or around its area, out of the hand if need be, to teach recovery."""
        cell = self._env.cell
        world = self._env.robox.worlds[index : index + 1]
        spans = cell.object.area.x, cell.object.area.y
        x, y = (rng.uniform(low - KNOCK_MARGIN, high + KNOCK_MARGIN) for low, high in spans)
        place = x, y, rest_heights(cell, world)[0]
        away = cell.arm.grasp_points(world["joints"])[0] - place
        if away[2] > 2 * world["object_half"][0, 2] + HAND_CLEARANCE or np.hypot(*away[:2]) > OPEN_HAND_REACH:
            self._env.robox.place_object(index, upright(place))

    @torch.no_grad()
    def step(self, steps: int, rng: np.random.Generator) -> None:
        """One exploring step in every world; `steps` is the position in the recipe's schedules."""
        recipe = self._recipe
        env = self._env
        experience = self._experience
        count = env.num_envs
        epsilon = recipe.epsilon(steps)
        inputs = experience.replay.latest("inputs")
        images = experience.replay.latest("image") if recipe.head_sees_images else inputs[:, :0]
        actions = self._greedy(inputs, images).cpu().numpy()
        if steps < recipe.oracle_steps:
            helped = rng.random(count) > steps / recipe.oracle_steps
            actions[helped] = self._oracle_actions()[helped]
            experience.mark_helped(helped)
        self._method.explore(actions, epsilon, rng)
        if recipe.oracle_episodes:
            experience.mark_helped((env.episodes["steps"] == 0) & (rng.random(count) < epsilon))
            actions[experience.is_helped] = self._oracle_actions()[experience.is_helped]
        if self._look_steps:  # each new look is a new example for the eye
            env.robox.appearance.redraw(env.robox.looks, rng.random(count) * self._look_steps < 1, rng)
        for world in np.flatnonzero(rng.random(count) < self._knock_rate).tolist():
            self._knock(world, rng)
        observation, reward, succeeded, timed_out, _ = env.step(actions)
        self._record(observation, actions, reward, SUCCEEDED * succeeded + TIMED_OUT * timed_out)
