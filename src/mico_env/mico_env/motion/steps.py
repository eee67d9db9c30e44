"""The usual steps. Discrete action 2j turns joint j+1 by +1°, and 2j+1 by -1°. The last two open and close."""

import math

import numpy as np

from mico_env.specs import CLOSE_GRIP, KEEP_GRIP, OPEN_GRIP, JointSteps

STEP = math.radians(1)
CONTINUOUS_STEP = math.radians(2)  # at 1: in a tick of Robox, about the top speed of a joint
OPEN = -2  # as an index of the actions, as is the next
CLOSE = -1


def discrete_steps(joint_count: int, gripper: bool = True) -> JointSteps:
    turns = np.kron(np.eye(joint_count), [[STEP], [-STEP]])
    grips = [OPEN_GRIP, CLOSE_GRIP] * gripper
    increments = np.vstack((turns, np.zeros((len(grips), joint_count))))
    return JointSteps(increments, np.array([KEEP_GRIP] * len(turns) + grips))
