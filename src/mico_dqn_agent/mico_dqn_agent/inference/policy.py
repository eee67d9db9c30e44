"""A trained policy, with its own cell and preprocessing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mico_description.arm import Arm
from mico_description.vectors import Array
from mico_dqn_agent import learners
from mico_dqn_agent.learning.learner import Agent
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.runs.weights import load_weights
from mico_env.settings import InputError
from mico_env.specs import Observation
from mico_env.vision.observation import observe

Joints = Sequence[float] | Array
RANGE_TOLERANCE = 0.1  # rad


def _checked(arm: Arm, joints: Joints) -> Array:
    angles = np.array(joints, float)
    if angles.shape != (arm.joint_count,) or not np.isfinite(angles).all():
        raise InputError(f"expected {arm.joint_count} finite joint angles, got {angles.tolist()}")
    beyond = np.maximum(arm.joint_low - angles, angles - arm.joint_high)
    for joint in (beyond > RANGE_TOLERANCE).nonzero()[0]:
        span = f"{arm.joint_low[joint]:.2f} to {arm.joint_high[joint]:.2f} rad"
        raise InputError(f"joint {joint + 1} is {angles[joint]:g}, outside its range of {span}")
    return angles


class Policy:
    """After each action, `q_values` holds a DQN's values, and `object_position` where an eye believes the cube to be.

    If `image_only`, it ignores any joint angles and gripper state that it is given.
    """

    def __init__(self, run: Run, argmax: bool = False) -> None:
        recipe = run.recipe
        self.cell = run.cell
        self.task = recipe.bound_task
        self.observation_spec = recipe.observation_spec
        self.action_spec = recipe.action_spec
        self.image_only = not (self.observation_spec.joints or self.observation_spec.state)
        self.q_values: Array = np.zeros(len(self.task.grips), np.float32)
        self.object_position: Array = np.zeros(3)
        self.agent: Agent = learners.named(recipe.learner).Agent(recipe, load_weights(run), argmax)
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
        """The action for the camera's whole frame and the joint angles in radians: an int, or an array."""
        return self.act_on(observe(rgb, self.cell.camera), joints, gripper_closed)

    def act_on(
        self,
        image: Array,
        joints: Joints | None = None,
        gripper_closed: bool | None = None,
        points: Array | None = None,
    ) -> Any:
        """`act` for a frame that is already cropped and shrunk. Only the network `state` reads the task's `points`."""
        arm = self.cell.arm
        if self.image_only:
            joints = np.zeros(arm.joint_count)
        elif joints is None or gripper_closed is None:
            raise InputError("this policy needs the joint angles and the gripper's state")
        else:
            joints = _checked(arm, joints)
        closed = np.array([gripper_closed], bool)
        if not self.observation_spec.state:
            images = image.reshape(1, *self.cell.camera.image.shape)
            return self._choose({"image": images, "joints": joints[None], "gripper_closed": closed[:, None]})
        if points is None:
            raise InputError("this policy sees the task's state and no image: call predict(observation)")
        return self._choose(self.task.state(joints[None], closed, np.reshape(points, (1, -1, 3))))

    def predict(self, observation: Observation) -> Any:
        """The action for an observation of the task's Gymnasium environment."""
        if size := self.observation_spec.state:
            if np.shape(observation) != (size,) or not np.isfinite(observation).all():
                raise InputError(f"this policy takes the observation `state`: {size} finite numbers")
            return self._choose(np.array([observation], np.float32))
        image = self.cell.camera.image
        if not isinstance(observation, dict) or np.shape(observation.get("image", ()))[:-1] != image.shape[:-1]:
            raise InputError("this policy takes the observation `pixels` of one world")
        newest = observation["image"][..., -image.channels :]
        return self.act_on(newest, observation["joints"], observation["gripper_closed"][0])

    def _choose(self, observations: Observation) -> Any:
        (action,), _, q_values, positions = self.agent.choose(observations, [self._memory])
        self.q_values = self.q_values if q_values is None else q_values[0]
        self.object_position = np.full(3, np.nan) if positions is None else positions[0]
        return action if action.ndim else int(action)

    @torch.inference_mode()
    def find_keypoints(self, image: Array) -> Array:
        """Where the cube and then the palm show in an observation: a row each of x, y and the log spread, in px."""
        if (eye := getattr(self.agent.network, "eye", None)) is None:
            raise InputError(f"{self._run.folder}: its network has no eye, which must check the scene on an arm")
        found = eye(torch.tensor(image.reshape(1, *self.cell.camera.image.shape)))
        return np.asarray(found[0, :6].view(2, 3))
