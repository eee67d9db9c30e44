"""A second potential for the lift task's reward, for learning without the oracle.

It says what a good grasp looks like, and nothing about which joint to turn.
"""

import math

import numpy as np

from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.lift import hand_states

# The weights are in the units of the task's own potential: metres of the way to the cube.
FREE_TILT, TILT_WEIGHT = math.radians(8), 0.15  # of the hand from straight down; per rad
FREE_TURN, TURN_WEIGHT = math.radians(20), 0.05  # of the fingers' closing line from the camera's line of sight
ASIDE_WEIGHT = 0.7  # of the level distance, so that lining up comes before descending
FUNNEL_RADIUS, FUNNEL_SLOPE, FUNNEL_HEIGHT = 0.025, 1.5, 0.06  # a hand below this funnel would push the cube
GRIP_GAIN, GRIP_REACH, CLOSED_COST = 0.1, 0.02, 0.03  # closing pays only within about 2 cm of the cube's centre


def grasp_potential(cell: Cell, joints: Array, closed: Array, object_positions: Array) -> Array:
    """For n states. It is highest with the hand pointing down and closed around the cube."""
    grasp_point, pointing, closing = np.split(hand_states(joints.astype(float)), 3, axis=1)
    offset = object_positions - grasp_point
    aside = np.hypot(offset[:, 0], offset[:, 1])
    too_low = np.clip(FUNNEL_SLOPE * (aside - FUNNEL_RADIUS), 0, FUNNEL_HEIGHT) + offset[:, 2]
    tilt = np.arccos(np.clip(-pointing[:, 2], -1, 1))
    sight_x, sight_y, _ = np.subtract(cell.area_center, cell.camera.position)
    turn = np.arctan2(closing[:, 1], closing[:, 0]) - math.atan2(sight_y, sight_x)
    turn = np.abs((turn + math.pi / 2) % math.pi - math.pi / 2)  # the two fingers are alike
    grip = GRIP_GAIN * np.exp(-(offset**2).sum(axis=1) / GRIP_REACH**2) - CLOSED_COST
    posture = TILT_WEIGHT * np.maximum(tilt - FREE_TILT, 0) + TURN_WEIGHT * np.maximum(turn - FREE_TURN, 0)
    return np.asarray(closed * grip - posture - ASIDE_WEIGHT * aside - np.maximum(too_low, 0))
