"""Turns time steps, from Robox or from the ROS graph, into labelled rows of a replay."""

from typing import Any, NamedTuple

import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent.body import Body
from mico_dqn_agent.cuda_graph import Replayed
from mico_dqn_agent.networks import QNetwork
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.replay import RUNNING, SUCCEEDED, Replay
from mico_dqn_agent.tally import Tally
from mico_env.cell import Cell
from mico_env.shaping import grasp_potential


class TimeSteps(NamedTuple):
    """One per stream: a state, and the action and reward that led to it."""

    images: Array
    joints: Array
    closed: Array
    action: Array
    reward: Array
    status: Array
    points: Array  # the task's
    keypoints: Array


class Experience(Tally):
    def __init__(self, cell: Cell, network: QNetwork, replay: Replay, recipe: Recipe) -> None:
        super().__init__(replay.streams)
        self.replay = replay
        self._potentials = np.full(replay.streams, np.nan)  # of the last states; NaN where nothing follows from one
        self._task, self._recipe, self._body = recipe.task_kind(cell), recipe, Body(cell, recipe)
        self._see = Replayed(network.see)

    def _shaped_rewards(self, steps: TimeSteps) -> Array:
        if not self._recipe.shaping:
            return steps.reward
        potentials = grasp_potential(self._task.cell, steps.joints, steps.closed, steps.points[:, 0])
        gains = np.nan_to_num(potentials - self._potentials)
        self._potentials = np.where(steps.status == RUNNING, potentials, np.nan)
        return np.asarray(steps.reward + self._recipe.shaping * gains)

    @torch.no_grad()
    def record(self, steps: TimeSteps) -> None:
        truth, features = (steps.joints, steps.closed, steps.points), self._body.features(steps.joints, steps.closed)
        given = self._task.state(*truth) if self._recipe.network == "state" else features
        images, on_device = (torch.from_numpy(array).to(self.replay.device) for array in (steps.images, given))
        self.replay.add(
            image=images,
            inputs=self._see(images, on_device),
            action=steps.action,
            reward=self._shaped_rewards(steps),
            status=steps.status,
            keypoints=steps.keypoints[:, : self.replay.columns["keypoints"].shape[2]],
            arm=features,
            offset=(steps.points - self._body.grasp_points(features)[:, None]).reshape(len(features), -1),
            scores=self._task.oracle(*truth) if self._recipe.uses_oracle else np.zeros(()),
        )
        self.add(steps.reward, steps.status == SUCCEEDED, steps.status != RUNNING)

    def cut_episodes(self) -> None:
        """The next time steps will not follow from the last ones."""
        super().cut_episodes()
        self.replay.cut_episodes()
        self._potentials[:] = np.nan

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"potentials": self._potentials.tolist()}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._potentials[:] = state.get("potentials", np.nan)  # older checkpoints have none
