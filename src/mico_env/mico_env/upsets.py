"""What happens to the object in mid-episode, once, in the suites `knocked` and `dropped`."""

import math

import numpy as np

from mico_description.vectors import Array
from mico_env import lift
from mico_env.robox.simulator import Robox
from mico_env.suites import Levels

KNOCK_DISTANCES = (0.06, 0.12)  # m from the grasp point to the object
KNOCK_SPEEDS = (0.9, 1.3)  # m/s: a cube tumbles some 5 to 10 cm
DROP_RISES = (0.03, 0.08)  # m
SLIP_SECONDS = 0.6

# Zero where none is to come.
UPSET = np.dtype([("knock_distance", "f8"), ("knock_velocity", "f8", 2), ("drop_rise", "f8")])


def draw_upset(levels: Levels, rng: np.random.Generator) -> tuple[float, Array, float]:
    bearing = rng.uniform(0, math.tau)
    velocity = rng.uniform(*KNOCK_SPEEDS) * np.array([math.cos(bearing), math.sin(bearing)])
    distance, rise = rng.uniform(*KNOCK_DISTANCES), rng.uniform(*DROP_RISES)
    return distance * ("knocked" in levels), velocity, rise * ("dropped" in levels)


def cause_upsets(robox: Robox, upsets: Array) -> None:
    """Those that are due. After a drop, the fingers close again on nothing, and the gripper's state never shows it."""
    worlds = robox.worlds
    positions = worlds["object_pose"][:, :3]
    if upsets["knock_distance"].any():
        distances = np.linalg.norm(lift.hand_states(worlds["joints"].copy())[:, :3] - positions, axis=1)
        due = distances < upsets["knock_distance"]
        worlds["velocity"][due, 8:10], worlds["object_moving"][due] = upsets["knock_velocity"][due], True
        upsets["knock_distance"][due] = 0
    if upsets["drop_rise"].any():
        is_high = positions[:, 2] - robox.rest_heights > upsets["drop_rise"]
        for index in np.flatnonzero((upsets["drop_rise"] > 0) & is_high & worlds["closed"]).tolist():
            for worlds["closed"][index] in (False, True):
                robox.wait(index, SLIP_SECONDS)
            upsets["drop_rise"][index] = 0
