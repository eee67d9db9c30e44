"""Actions, compiled into the joint step that every back end takes.

Of the 14 discrete ones, 2j turns joint j+1 by +1°, and 2j+1 by -1°. Action 12 opens the gripper and 13 closes it.
A continuous one has a number from -1 to 1 for each joint that may move, then one that closes the gripper if positive.
"""

import math
from typing import Literal

import numpy as np

from mico_description.vectors import Array

Kind = Literal["discrete", "continuous"]
COUNT = 14
OPEN, CLOSE = 12, 13
STEP = math.radians(1)
CONTINUOUS_STEP = math.radians(2)  # at 1: in a tick of Robox, about the top speed of a joint
NAMES = (*(f"j{joint}{sign}" for joint in range(1, 7) for sign in "+-"), "open", "close")

FINGER_OPEN, FINGER_CLOSED = 0.3, 1.4  # rad
KEEP_GRIP, OPEN_GRIP, CLOSE_GRIP = 0, 1, 2  # a joint step's gripper command

INCREMENTS = np.vstack([np.kron(np.eye(6), [[STEP], [-STEP]]), np.zeros((2, 6))])
GRIPS = np.array([KEEP_GRIP] * 12 + [OPEN_GRIP, CLOSE_GRIP])


def action_of(increments: Array, grip: int) -> int:
    """The discrete action that equals a joint step, or -1."""
    matches = (np.abs(INCREMENTS - increments).max(axis=1) < 1e-9) & (grip == GRIPS)
    return int(matches.argmax()) if matches.any() else -1


def finger_angle(closed: bool) -> float:
    return FINGER_CLOSED if closed else FINGER_OPEN
