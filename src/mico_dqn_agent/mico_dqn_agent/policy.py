"""A trained policy, with its own cell and preprocessing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mico_description.arm import JOINT_HIGH, JOINT_LOW
from mico_description.vectors import Array
from mico_dqn_agent import learners
from mico_dqn_agent.eye import SIGHT_SIZE
from mico_dqn_agent.learning import Agent
from mico_dqn_agent.run import Run
from mico_dqn_agent.weights import load_weights
from mico_env.observation import SIZE, observe
from mico_env.settings import InputError
from mico_env.task_env import Observation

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
    """After each action, `q_values` holds a DQN's values, and `object_position` where an eye believes the cube to be.

    If `image_only`, it ignores any joint angles and gripper state that it is given.
    """

    def __init__(self, run: Run, argmax: bool = False) -> None:
        self.cell, self.image_only, self.task = run.cell, run.recipe.image_only, run.recipe.task_kind(run.cell)
        self.q_values: Array = np.zeros(len(self.task.grips), np.float32)
        self.object_position: Array = np.zeros(3)
        self.agent: Agent = learners.named(run.recipe.learner).Agent(run, load_weights(run), argmax)
        self._run = run
        self.reset()

    @classmethod
    def load(cls, source: Path | str | None = None, argmax: bool = False) -> Policy:
        """From a run folder or a shipped policy's name. `argmax` turns the rule against oscillation off."""
        return cls(Run.open(source), argmax)

    def reload(self) -> None:
        """Pick up the latest weights of a run that is still training."""
        self.agent.network.load_state_dict(load_weights(self._run).state_dict())

    def reset(self) -> None:
        """Call before each episode."""
        self._memory = self.agent.new_memory()

    def act(self, rgb: Array, joints: Joints | None = None, gripper_closed: bool | None = None) -> Any:
        """The action for the camera's whole frame and six joint angles in radians: an int, or an array."""
        return self.act_on(observe(rgb, self.cell.camera), joints, gripper_closed)

    def act_on(
        self,
        image: Array,
        joints: Joints | None = None,
        gripper_closed: bool | None = None,
        points: Array | None = None,
    ) -> Any:
        """`act` for a frame that is already 64x64. Only a policy of the network `state` reads the task's `points`."""
        if self.image_only:
            angles, closed = np.zeros((1, 6)), np.zeros(1, bool)
        elif joints is None or gripper_closed is None:
            raise InputError("this policy needs the joint angles and the gripper's state")
        else:
            angles, closed = _checked(joints)[None], np.array([gripper_closed], bool)
        if self._run.recipe.network != "state":
            return self._choose({"image": image[None, ..., None], "joints": angles, "gripper_closed": closed[:, None]})
        if points is None:
            raise InputError("this policy sees the task's state and no image: call predict(observation)")
        return self._choose(self.task.state(angles, closed, np.reshape(points, (1, -1, 3))))

    def predict(self, observation: Observation) -> Any:
        """The action for an observation of the task's Gymnasium environment."""
        if self._run.recipe.network != "state":
            if not isinstance(observation, dict) or np.shape(observation.get("image", ()))[:-1] != (SIZE, SIZE):
                raise InputError("this policy takes the observation `pixels` of one world")
            return self.act_on(observation["image"][..., -1], observation["joints"], observation["gripper_closed"][0])
        if np.shape(observation) != (self.task.state_size(),) or not np.isfinite(observation).all():
            raise InputError(f"this policy takes the observation `state`: {self.task.state_size()} finite numbers")
        return self._choose(np.array([observation], np.float32))

    def _choose(self, observations: Observation) -> Any:
        (action,), _, q_values, positions = self.agent.choose(observations, [self._memory])
        self.q_values = self.q_values if q_values is None else q_values[0]
        self.object_position = np.full(3, np.nan) if positions is None else positions[0]
        return action if action.ndim else int(action)

    @torch.inference_mode()
    def sight(self, observation: Array) -> Array:
        """Where the cube and then the palm show in an observation: each as x, y and the log of its spread, in px."""
        if not self._run.recipe.has_eye:
            raise InputError(f"{self._run.folder}: its network has no eye, which must check the scene on an arm")
        return np.asarray(self.agent.network.eye(torch.tensor(observation[None]))[0, :SIGHT_SIZE])
