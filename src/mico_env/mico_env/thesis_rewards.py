"""The rewards of Stephen James's 2016 thesis. Unlike ours, they pay for a state each time that the arm is in it."""

from typing import Literal

import numpy as np

from mico_description.vectors import Array
from mico_env import actions, lift
from mico_env.robox.simulator import Robox

ThesisReward = Literal["sparse", "penalised", "distance", "shaped"]
SUCCESS, STEP, REDUNDANT = 100.0, -1.0, -10.0
DECAY = 20.0  # per m
HEIGHT = 5.0  # for a cube at the height of success
FIRM = 0.012  # m from the grasp point: on the table, a pinch at the cube's edge is no grasp
STOPPED_SHORT = 0.1  # rad: fingers that far from shut have something between them


def thesis_reward(kind: ThesisReward, robox: Robox, was_closed: Array, grips: Array, success: Array) -> Array:
    """For the gripper commands that led to the worlds' present states."""
    worlds = robox.worlds
    if kind in ("sparse", "penalised"):
        is_redundant = grips == np.where(was_closed, actions.CLOSE_GRIP, actions.OPEN_GRIP)
        return np.where(success, SUCCESS, np.where(is_redundant & (kind == "penalised"), REDUNDANT, STEP))
    positions = worlds["object_pose"][:, :3]
    distance = np.linalg.norm(lift.hand_states(worlds["joints"].copy())[:, :3] - positions, axis=1)
    reward = SUCCESS * success + np.exp(-DECAY * distance)
    if kind == "shaped":
        is_stopped = worlds["fingers"].max(axis=1) < actions.FINGER_CLOSED - STOPPED_SHORT
        rise = np.clip((positions[:, 2] - robox.rest_heights) / lift.LIFT_HEIGHT, 0, 1)
        is_firm = distance < FIRM + rise * (lift.IN_HAND - FIRM)
        reward += (worlds["closed"] & is_stopped & is_firm) * (1 + HEIGHT * rise)
    return np.asarray(reward)
