"""Turns time steps, from Robox or from the ROS graph, into labelled rows of a replay."""

from typing import Any, NamedTuple

import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent.data.episode_stats import EpisodeStats
from mico_dqn_agent.data.replay import RUNNING, SUCCEEDED, Column, Replay
from mico_dqn_agent.learning.settings import QRecipe
from mico_dqn_agent.networks.cuda_graph import CudaGraphed
from mico_dqn_agent.networks.head_inputs import arm_features
from mico_dqn_agent.networks.q_network import QNetwork
from mico_env.task import Truth


class TimeSteps(NamedTuple):
    """One per stream: a state, and the action and reward that led to it."""

    images: Array
    truth: Truth
    keypoints: Array
    action: Array
    reward: Array
    status: Array


def replay_layout(recipe: QRecipe, network: QNetwork) -> dict[str, Column]:
    actions = recipe.action_spec
    layout = {
        "inputs": Column(torch.float32, (network.head.input_size,)),  # as the eye saw the image at the time
        "action": Column(torch.uint8) if actions.is_discrete else Column(torch.float32, (actions.size,)),
        "reward": Column(torch.float32),
        "status": Column(torch.uint8),
    }
    if image := recipe.observation_spec.image:
        layout["image"] = Column(torch.uint8, image.shape)
    # Labels that only a simulator can give:
    if recipe.has_eye:
        layout["keypoints"] = Column(torch.float32, (2 * recipe.keypoint_count,))
        layout["offset"] = Column(torch.float32, (3 * recipe.bound_task.point_count,))
    if recipe.has_eye and recipe.image_only:
        layout["arm"] = Column(torch.float16, (arm_features(recipe).size,))
    if recipe.uses_oracle:
        layout["scores"] = Column(torch.float32, (actions.size,))
    return layout


class Experience(EpisodeStats):
    def __init__(self, recipe: QRecipe, network: QNetwork, size: int, streams: int, device: torch.device) -> None:
        super().__init__(streams)
        self.replay = Replay(size, streams, device, replay_layout(recipe, network))
        self._recipe = recipe
        self._task = recipe.bound_task
        self._features = arm_features(recipe)
        self._see = CudaGraphed(network.see)
        self._potentials = np.full(streams, np.nan)  # of the last states; NaN where nothing follows from one

    def _shaped_rewards(self, steps: TimeSteps) -> Array:
        if not (self._recipe.shaping and self._task.shaping):
            return steps.reward
        potentials = self._task.shaping(steps.truth)
        gains = np.nan_to_num(potentials - self._potentials)
        self._potentials = np.where(steps.status == RUNNING, potentials, np.nan)
        return np.asarray(steps.reward + self._recipe.shaping * gains)

    @torch.no_grad()
    def record(self, steps: TimeSteps) -> None:
        recipe = self._recipe
        truth = steps.truth
        features = self._task.state(*truth) if recipe.network == "state" else self._features(truth.joints, truth.closed)
        images = torch.from_numpy(steps.images).to(self.replay.device)
        labels = {"scores": self._task.oracle(*truth)} if recipe.uses_oracle else {}
        if recipe.has_eye:
            grasp_points = self._task.cell.area_center + features[:, None, self._features.grasp_point]
            labels["offset"] = (truth.points - grasp_points).reshape(len(features), -1)
            labels["keypoints"] = steps.keypoints[:, : self.replay.columns["keypoints"].shape[2]]
        self.replay.add(
            image=images,
            inputs=self._see(images, torch.from_numpy(features).to(self.replay.device)),
            action=steps.action,
            reward=self._shaped_rewards(steps),
            status=steps.status,
            arm=features,
            **labels,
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
