"""A second potential for the lift task's reward, for learning without the oracle.

It says what a good grasp looks like, and nothing about which joint to turn.
"""

import math

import numpy as np

from mico_description.vectors import Array
from mico_env.cell import Cell

# The weights are in the units of the task's own potential: metres of the way to the cube.
FREE_TILT = math.radians(8)  # of the hand from straight down
TILT_WEIGHT = 0.15  # per rad
FREE_TURN = math.radians(20)  # of the fingers' closing line from the camera's line of sight
TURN_WEIGHT = 0.05  # per rad
ASIDE_WEIGHT = 0.7  # of the level distance, so that lining up comes before descending
FUNNEL_RADIUS = 0.025  # m. A hand below this funnel would push the cube
FUNNEL_SLOPE = 1.5
FUNNEL_HEIGHT = 0.06  # m
GRIP_GAIN = 0.1
GRIP_REACH = 0.02  # m from the cube's centre, within which closing pays
CLOSED_COST = 0.03


def grasp_potential(cell: Cell, joints: Array, closed: Array, object_positions: Array) -> Array:
    """For n states. It is highest with the hand pointing down and closed around the cube."""
    grasp_point, pointing, closing = cell.arm.hand_states(joints)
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
