"""Turns time steps, from Robox or from the ROS graph, into labelled rows of a replay."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent.body import Body
from mico_dqn_agent.cuda_graph import Replayed
from mico_dqn_agent.networks import QNetwork
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.replay import RUNNING, SUCCEEDED, Replay
from mico_env import actions
from mico_env.cell import Cell
from mico_env.oracle import Oracle
from mico_env.shaping import grasp_potential

RECENT_EPISODES = 100


class TimeSteps(NamedTuple):
    """One per stream: a state, and the action and reward that led to it."""

    images: Array
    joints: Array
    closed: Array
    action: Array
    reward: Array
    status: Array
    object_positions: Array
    keypoints: Array


class Experience:
    def __init__(self, cell: Cell, network: QNetwork, replay: Replay, recipe: Recipe) -> None:
        self.replay = replay
        self.recent: deque[tuple[bool, float]] = deque(maxlen=RECENT_EPISODES)  # each episode's success and reward
        self._rewards = np.zeros(replay.streams)
        self._potentials = np.full(replay.streams, np.nan)  # of the last states; NaN where nothing follows from one
        self._cell, self._shaping = cell, recipe.shaping
        self._body, self._oracle = Body(cell, recipe), Oracle(cell) if recipe.uses_oracle else None
        self._see = Replayed(network.see)

    def _shaped_rewards(self, steps: TimeSteps) -> Array:
        if not self._shaping:
            return steps.reward
        potentials = grasp_potential(self._cell, steps.joints, steps.closed, steps.object_positions)
        gains = np.nan_to_num(potentials - self._potentials)
        self._potentials = np.where(steps.status == RUNNING, potentials, np.nan)
        return np.asarray(steps.reward + self._shaping * gains)

    def _scores(self, steps: TimeSteps) -> Array:
        if self._oracle is None:
            return np.zeros((len(steps.joints), actions.COUNT))
        return self._oracle.scores(steps.joints, steps.closed, steps.object_positions)

    @torch.no_grad()
    def add(self, steps: TimeSteps) -> None:
        features = self._body.features(steps.joints, steps.closed)
        images, on_device = (torch.from_numpy(array).to(self.replay.device) for array in (steps.images, features))
        self.replay.add(
            image=images,
            inputs=self._see(images, on_device),
            action=steps.action,
            reward=self._shaped_rewards(steps),
            status=steps.status,
            keypoints=steps.keypoints[:, : self.replay.columns["keypoints"].shape[2]],
            arm=features,
            offset=steps.object_positions - self._body.grasp_points(features),
            scores=self._scores(steps),
        )
        self._rewards += steps.reward
        ended = steps.status != RUNNING
        self.recent.extend(zip((steps.status[ended] == SUCCEEDED).tolist(), self._rewards[ended].tolist(), strict=True))
        self._rewards[ended] = 0

    @property
    def disowned(self) -> Array:
        return np.isnan(self._rewards)

    def disown(self, streams: Array) -> None:
        """Keep these streams' running episodes out of `summary`: the oracle has had a part in them."""
        self._rewards[streams] = np.nan

    def cut_episodes(self) -> None:
        """The next time steps will not follow from the last ones."""
        self.replay.cut_episodes()
        self._rewards[:], self._potentials[:] = 0, np.nan

    def summary(self) -> tuple[float, float]:
        """The share of successes and the mean reward of the network's own recent episodes."""
        own = [episode for episode in self.recent if not np.isnan(episode[1])]
        successes, rewards = np.reshape(own, (-1, 2)).sum(axis=0).tolist()
        # Successes end sooner than failures, so the first few episodes to end would flatter the rate.
        return successes / max(len(own), min(self.replay.streams, RECENT_EPISODES)), rewards / max(len(own), 1)

    def get_state(self) -> dict[str, Any]:
        return {"recent": list(self.recent), "rewards": self._rewards.tolist(), "potentials": self._potentials.tolist()}

    def set_state(self, state: dict[str, Any]) -> None:
        self.recent = deque(map(tuple, state["recent"]), maxlen=RECENT_EPISODES)
        self._rewards[:] = state["rewards"]
        self._potentials[:] = state.get("potentials", np.nan)  # older checkpoints have none
