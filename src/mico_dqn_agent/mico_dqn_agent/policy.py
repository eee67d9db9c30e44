"""A trained policy, with its own cell and preprocessing."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mico_description.arm import JOINT_HIGH, JOINT_LOW
from mico_description.vectors import Array
from mico_dqn_agent.body import Body
from mico_dqn_agent.revisits import Revisits
from mico_dqn_agent.run import Run
from mico_dqn_agent.weights import load_weights
from mico_env import actions
from mico_env.observation import observe
from mico_env.settings import InputError


class Policy:
    """After each action, `q_values` holds the 14 values and `object_position` where the cube is believed to be."""

    def __init__(self, run: Run, argmax: bool = False) -> None:
        self.cell, self.argmax = run.cell, argmax
        self.q_values: Array = np.zeros(actions.COUNT, np.float32)
        self.object_position: Array = np.zeros(3)
        self._run, self._network, self._body = run, load_weights(run), Body(run.cell)
        self.reset()

    @classmethod
    def load(cls, source: Path | str | None = None, argmax: bool = False) -> "Policy":
        """From a run folder or a shipped policy's name. `argmax` turns the rule against oscillation off."""
        return cls(Run.open(source), argmax)

    def reload(self) -> None:
        """Pick up the latest weights of a run that is still training."""
        self._network = load_weights(self._run)

    def reset(self) -> None:
        """Call before each episode."""
        self._memory = self.new_memory()

    def act(self, rgb: Array, joints: Sequence[float] | Array, gripper_closed: bool) -> int:
        """The action, 0 to 13, for the camera's whole frame and six joint angles in radians."""
        return self.act_on(observe(rgb, self.cell.camera), joints, gripper_closed)

    def act_on(self, observation: Array, joints: Sequence[float] | Array, gripper_closed: bool) -> int:
        """`act` for a frame that is already the 64x64 observation."""
        angles, closed = np.array(joints, float), bool(gripper_closed)
        if angles.shape != (6,) or not np.isfinite(angles).all():
            raise InputError(f"expected six finite joint angles, got {angles.tolist()}")
        for joint in np.flatnonzero((angles < JOINT_LOW[:6] - 0.1) | (angles > JOINT_HIGH[:6] + 0.1)):
            span = f"{JOINT_LOW[joint]:.2f} to {JOINT_HIGH[joint]:.2f} rad"
            raise InputError(f"joint {joint + 1} is {angles[joint]:g}, outside its range of {span}")
        q_values, positions = self.evaluate(observation[None], angles[None], np.array([closed]))
        self.q_values, self.object_position = q_values[0], positions[0]
        return self._memory.choose(self.q_values, angles, closed)

    @torch.inference_mode()
    def sight(self, observation: Array) -> Array:
        """Where the cube and then the palm show in an observation: each as x, y and the log of its spread, in px."""
        return np.asarray(self._network.eye(torch.tensor(observation[None]))[0])

    def new_memory(self) -> Revisits:
        """What turns Q-values into actions through one episode. Episodes that run side by side need one each."""
        return Revisits(enabled=not self.argmax)

    @torch.inference_mode()
    def evaluate(self, observations: Array, joints: Array, closed: Array) -> tuple[Array, Array]:
        """Q-values (n, 14) and believed cube positions (n, 3) for n observations."""
        features = self._body.features(joints, closed)
        q_values, offsets = self._network(torch.tensor(observations), torch.from_numpy(features))
        return q_values.numpy(), self._body.grasp_points(features) + offsets.numpy()
