"""Runs a `QNetwork` on observations."""

import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent.learning.learner import Agent
from mico_dqn_agent.networks.head_inputs import arm_features
from mico_dqn_agent.networks.q_network import QNetwork
from mico_dqn_agent.networks.recorded import Recorded
from mico_dqn_agent.networks.settings import NetworkRecipe
from mico_env.specs import Observation


class QAgent(Agent):
    def __init__(self, recipe: NetworkRecipe, network: QNetwork, argmax: bool = False) -> None:
        super().__init__(recipe, network, argmax)
        self._features = arm_features(recipe)
        self._for_one = Recorded(network)
        self._spec = recipe.observation_spec
        self._channels = recipe.image.channels
        self._origin = np.array(recipe.cell.area_center)

    @torch.inference_mode()
    def evaluate(self, observations: Observation) -> tuple[Array, Array]:
        """The network's outputs, and where it believes the cube to be (n, 3)."""
        images = observations[:, :0] if self._spec.state else observations["image"][..., -self._channels :]
        if self._spec.joints:
            features = self._features(observations["joints"], observations["gripper_closed"] > 0)
        else:
            features = observations if self._spec.state else np.zeros((len(images), self._features.size), np.float32)
        network = self._for_one if len(images) == 1 else self.network
        outputs, positions = network(torch.tensor(images), torch.from_numpy(features))
        return outputs.numpy(), self._origin + positions.numpy()
