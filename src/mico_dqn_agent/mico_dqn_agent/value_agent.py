"""Runs a `QNetwork` on observations."""

from typing import Any

import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent import body
from mico_dqn_agent.learning import Agent
from mico_dqn_agent.recorded import Recorded
from mico_dqn_agent.run import Run
from mico_env.task_env import Observation


class ValueAgent(Agent):
    def __init__(self, run: Run, network: Any, argmax: bool = False) -> None:
        super().__init__(run, network, argmax)
        self._body, self._for_one = body.Body(run.cell, run.recipe), Recorded(network)

    @torch.inference_mode()
    def evaluate(self, observations: Observation) -> tuple[Array, Array]:
        """The network's outputs, and where it believes the cube to be (n, 3)."""
        if self.run.recipe.network == "state":
            images, features = np.zeros((len(observations), 0, 0)), observations
        else:
            images = observations["image"][..., -1]
            features = np.zeros((len(images), body.SIZE), np.float32)
            if not self.run.recipe.image_only:
                features = self._body.features(observations["joints"], observations["gripper_closed"] > 0)
        network = self._for_one if len(images) == 1 else self.network
        outputs, positions = network(torch.tensor(images), torch.from_numpy(features))
        return outputs.numpy(), self.run.cell.area_center + positions.numpy()
