"""What happens to the object in mid-episode, once, in the suites `knocked` and `dropped`."""

import math

import numpy as np

from mico_description.vectors import Array
from mico_env.robox.dynamics import TWIST
from mico_env.robox.simulator import Robox, object_distances, rest_heights
from mico_env.suites import Levels

KNOCK_DISTANCES = (0.06, 0.12)  # m from the grasp point to the object
KNOCK_SPEEDS = (0.9, 1.3)  # m/s: a cube tumbles some 5 to 10 cm
DROP_RISES = (0.03, 0.08)  # m
SLIP_SECONDS = 0.6

# Zero where none is to come.
DISTURBANCE = np.dtype([("knock_distance", "f8"), ("knock_velocity", "f8", 2), ("drop_rise", "f8")])


def draw_disturbance(levels: Levels, rng: np.random.Generator) -> Array:
    bearing = rng.uniform(0, math.tau)
    velocity = rng.uniform(*KNOCK_SPEEDS) * np.array([math.cos(bearing), math.sin(bearing)])
    distance = rng.uniform(*KNOCK_DISTANCES)
    rise = rng.uniform(*DROP_RISES)
    return np.array((distance * ("knocked" in levels), velocity, rise * ("dropped" in levels)), DISTURBANCE)


def disturb(robox: Robox, pending: Array) -> None:
    """Those that are due. After a drop, the fingers close again on nothing, and the gripper's state never shows it."""
    worlds = robox.worlds
    if pending["knock_distance"].any():
        due = object_distances(robox.cell, worlds) < pending["knock_distance"]
        worlds["velocity"][due, -TWIST : 2 - TWIST] = pending["knock_velocity"][due]
        worlds["object_moving"][due] = True
        pending["knock_distance"][due] = 0
    if pending["drop_rise"].any():
        is_high = worlds["object_pose"][:, 2] - rest_heights(robox.cell, worlds) > pending["drop_rise"]
        for index in np.flatnonzero((pending["drop_rise"] > 0) & is_high & worlds["closed"]).tolist():
            for worlds["closed"][index] in (False, True):
                robox.wait(index, SLIP_SECONDS)
            pending["drop_rise"][index] = 0
