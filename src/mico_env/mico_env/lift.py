"""The lift task: its episodes, reward and success. The functions take one world or a batch."""

import math
from typing import NamedTuple

import numpy as np

from mico_description.compiled import compiled
from mico_description.kinematics import end_effector
from mico_description.vectors import Array, Vector, add, column, scale
from mico_env.cell import Cell
from mico_env.limits import Limits, clearances
from mico_env.settings import InputError

NAME = "lift"
PLAIN_SUITES = ("varied", "static")  # those that every back end can stage
MAX_STEPS = 400
LIFT_HEIGHT = 0.10  # m above where the cube lay...
HOLD_SECONDS = 1.0  # ...and still there this much later
SUCCESS_REWARD = 1.0
IN_HAND = 0.07  # m from the grasp point: further off, a cube in the air is flying or perched
GRASP_DEPTH = 0.035  # m beyond `end_effector`: where the closed finger pads meet


class Episode(NamedTuple):
    joints: Array
    object_pose: Array  # x, y, z, then the quaternion w, x, y, z


def episode_rng(seed: int, index: int, held_out: bool) -> np.random.Generator:
    """The randomness of one episode. Training never draws a held-out one, whatever its seed."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(held_out), index)))


def draw_episode(cell: Cell, limits: Limits, suite: str, rng: np.random.Generator) -> Episode:
    if suite not in PLAIN_SUITES:
        raise InputError(f"the graph plays suite {' or '.join(PLAIN_SUITES)}, not {suite!r}")
    variety = 0.0 if suite == "static" else 1.0
    across_x, across_y, turn = 0.5 + variety * (rng.random(3) - 0.5)
    (x_low, x_high), (y_low, y_high) = cell.object.area.x, cell.object.area.y
    position = (x_low + across_x * (x_high - x_low), y_low + across_y * (y_high - y_low), cell.rest_height)
    half_yaw = math.pi * (turn - 0.5)
    object_pose = np.array([*position, math.cos(half_yaw), 0, 0, math.sin(half_yaw)])
    for _ in range(1000):
        joints = np.radians(cell.start.joints_deg + variety * cell.start.spread_deg * rng.uniform(-1, 1, 6))
        high_enough = end_effector(joints)[2, 3] - cell.table.height >= cell.start.min_height
        if high_enough and clearances(limits, joints, True, False).min() > 0:
            return Episode(joints, object_pose)
    raise InputError("start: no pose around joints_deg is above min_height and within the motion limits")


@compiled
def grasp_point(hand: Array) -> Vector:
    """Where a held cube's centre is, given the pose of `end_effector`."""
    return add(column(hand, 3), scale(column(hand, 2), GRASP_DEPTH))


@compiled
def hand_states(joints: Array) -> Array:
    """(n, 9) for (n, 6) joints: the grasp point, the direction the hand points, and the one it closes in."""
    states = np.empty((len(joints), 9))
    for index in range(len(joints)):
        hand = end_effector(joints[index])
        point = grasp_point(hand)
        for axis in range(3):
            states[index, axis], states[index, 3 + axis] = point[axis], hand[axis, 2]
            states[index, 6 + axis] = hand[axis, 0]
    return states


def measure(cell: Cell, joints: Array, object_position: Array, rest_height: Array | None = None) -> tuple[Array, Array]:
    """The reward's potential, and whether the cube is in the hand at the height that success asks for.

    The potential rises as the hand nears the cube and as the cube rises from `rest_height`, by default the cell's.
    """
    grasp = hand_states(joints.reshape(-1, 6))[:, :3].reshape(object_position.shape)
    distance = np.linalg.norm(grasp - object_position, axis=-1)
    rise = object_position[..., 2] - (cell.rest_height if rest_height is None else rest_height)
    return 2 * np.minimum(rise, LIFT_HEIGHT) - distance, (rise >= LIFT_HEIGHT) & (distance < IN_HAND)


def reward(progress_before: Array, progress_after: Array, success: Array | bool) -> Array:
    """A difference of potentials, so hovering earns nothing."""
    return np.asarray(progress_after - progress_before + SUCCESS_REWARD * success)
