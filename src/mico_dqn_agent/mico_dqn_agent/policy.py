"""A trained policy, with its own cell and preprocessing."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mico_description.arm import JOINT_HIGH, JOINT_LOW
from mico_description.vectors import Array
from mico_dqn_agent import body
from mico_dqn_agent.eye import SIGHT_SIZE
from mico_dqn_agent.revisits import ReckonedRevisits, Revisits
from mico_dqn_agent.run import Run
from mico_dqn_agent.traced import Traced
from mico_dqn_agent.weights import load_weights
from mico_env import actions
from mico_env.observation import SIZE, observe
from mico_env.settings import InputError

Joints = Sequence[float] | Array


def _checked(joints: Joints) -> Array:
    angles = np.array(joints, float)
    if angles.shape != (6,) or not np.isfinite(angles).all():
        raise InputError(f"expected six finite joint angles, got {angles.tolist()}")
    for joint in np.flatnonzero((angles < JOINT_LOW[:6] - 0.1) | (angles > JOINT_HIGH[:6] + 0.1)):
        span = f"{JOINT_LOW[joint]:.2f} to {JOINT_HIGH[joint]:.2f} rad"
        raise InputError(f"joint {joint + 1} is {angles[joint]:g}, outside its range of {span}")
    return angles


class Policy:
    """After each action, `q_values` holds the 14 values and `object_position` where the cube is believed to be.

    If `image_only`, it ignores any joint angles and gripper state that it is given.
    """

    def __init__(self, run: Run, argmax: bool = False) -> None:
        self.cell, self.argmax, self.image_only = run.cell, argmax, run.recipe.image_only
        self.q_values: Array = np.zeros(actions.COUNT, np.float32)
        self.object_position: Array = np.zeros(3)
        self._run, self._network, self._body = run, load_weights(run), body.Body(run.cell, run.recipe)
        self._for_one = Traced(self._network)
        self.reset()

    @classmethod
    def load(cls, source: Path | str | None = None, argmax: bool = False) -> "Policy":
        """From a run folder or a shipped policy's name. `argmax` turns the rule against oscillation off."""
        return cls(Run.open(source), argmax)

    def reload(self) -> None:
        """Pick up the latest weights of a run that is still training."""
        self._network.load_state_dict(load_weights(self._run).state_dict())  # in place, for the trace

    def reset(self) -> None:
        """Call before each episode."""
        self._memory = self.new_memory()

    def act(self, rgb: Array, joints: Joints | None = None, gripper_closed: bool | None = None) -> int:
        """The action, 0 to 13, for the camera's whole frame and six joint angles in radians."""
        return self.act_on(observe(rgb, self.cell.camera), joints, gripper_closed)

    def act_on(self, observation: Array, joints: Joints | None = None, gripper_closed: bool | None = None) -> int:
        """`act` for a frame that is already the 64x64 observation."""
        if self.image_only:
            angles, closed = np.zeros(6), False
        elif joints is None or gripper_closed is None:
            raise InputError("this policy needs the joint angles and the gripper's state")
        else:
            angles, closed = _checked(joints), bool(gripper_closed)
        q_values, positions = self.evaluate(observation[None], angles[None], np.array([closed]))
        self.q_values, self.object_position = q_values[0], positions[0]
        return self._memory.choose(self.q_values, angles, closed)

    @torch.inference_mode()
    def sight(self, observation: Array) -> Array:
        """Where the cube and then the palm show in an observation: each as x, y and the log of its spread, in px."""
        if self._network.eye is None:
            raise InputError(f"{self._run.folder}: its network has no eye, which must check the scene on an arm")
        return np.asarray(self._network.eye(torch.tensor(observation[None]))[0, :SIGHT_SIZE])

    def new_memory(self) -> Revisits:
        """What turns Q-values into actions through one episode. Episodes that run side by side need one each."""
        return (ReckonedRevisits if self.image_only else Revisits)(enabled=not self.argmax)

    @torch.inference_mode()
    def evaluate(self, observations: Array, joints: Array, closed: Array) -> tuple[Array, Array]:
        """Q-values (n, 14) and believed cube positions (n, 3) for n observations."""
        if self.image_only:
            features = torch.zeros(len(observations), body.SIZE)
        else:
            features = torch.from_numpy(self._body.features(joints, closed))
        network = self._for_one if observations.shape == (1, SIZE, SIZE) else self._network
        q_values, positions = network(torch.tensor(observations), features)
        return q_values.numpy(), self.cell.area_center + positions.numpy()
