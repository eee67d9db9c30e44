"""Continuous actions by inverse kinematics: towards a point, and the whole of picking a cube up and putting it down."""

import math

import numpy as np

from mico_description.compiled import compiled
from mico_description.kinematics import ArmRecord, body_poses, grasp_point, hand_of
from mico_description.vectors import Array, Vector, add, norm, store, subtract, vector
from mico_env.cell import Cell
from mico_env.motion.limits import ALLOWED, Limits, check_step
from mico_env.motion.oracle import HELD_WITHIN, approach, joint_motion, sight_line_of
from mico_env.motion.steps import CONTINUOUS_STEP

GAIN = 0.7  # of the way that is left, per step
ROOM = 0.003  # m above the cube's centre at which to grasp it: the fingers must not near the table
CARRY = 0.04  # m above its goal at which the cube travels
DROP = 0.007  # m above it at which it is let go
PLACED_WITHIN = 0.009  # m
ESCAPE = 0.01  # m by which the hand rises where the limits forbid its step


@compiled
def _steer(limits: Limits, sight_line: Vector, joints: Array, closed: bool, travel: Vector, action: Array) -> None:
    """Fills in the joints of an action whose gripper is already set."""
    bodies = body_poses(limits.arms[0], joints)
    hand = hand_of(limits.arms[0], bodies)
    for way in (travel, (0.0, 0.0, ESCAPE)):
        motion = GAIN / CONTINUOUS_STEP * joint_motion(limits.arms[0], bodies, hand, way, sight_line)
        action[:-1] = motion / max(np.abs(motion).max(), 1.0)
        if check_step(limits, joints, closed, joints + CONTINUOUS_STEP * action[:-1], action[-1] > 0) == ALLOWED:
            return


@compiled
def _towards(limits: Limits, sight_line: Vector, joints: Array, closed: Array, travels: Array, grips: Array) -> Array:
    actions = np.empty((len(joints), joints.shape[1] + 1))
    for world in range(len(joints)):
        actions[world, -1] = grips[world]
        _steer(limits, sight_line, joints[world], closed[world], vector(travels[world]), actions[world])
    return actions


@compiled
def _carry(way: Vector) -> tuple[Vector, float]:
    """For a held cube that is `way` short of its goal: where to go, and below 1 if to let go."""
    aside = math.hypot(way[0], way[1])
    rise = way[2] + DROP + min(1.5 * max(aside - PLACED_WITHIN, 0.0), CARRY)
    share = min(max(1.5 - rise / 0.03, 0.0), 1.0)  # it goes up before it goes across
    return (share * way[0], share * way[1], rise), math.hypot(aside, way[2] + DROP) / PLACED_WITHIN


@compiled
def _pick_and_place(arm: ArmRecord, joints: Array, closed: Array, cubes: Array, goals: Array) -> tuple[Array, Array]:
    travels = np.empty((len(joints), 3))
    grips = np.empty(len(joints))
    for world in range(len(joints)):
        hand = hand_of(arm, body_poses(arm, joints[world]))
        offset = subtract(vector(cubes[world]), grasp_point(arm, hand))
        if closed[world] and norm(offset) < HELD_WITHIN:
            travel, miss = _carry(subtract(vector(goals[world]), vector(cubes[world])))
            grip = miss - 1
        else:
            travel, miss = approach(hand, add(offset, (0.0, 0.0, ROOM)))
            grip = -1.0 if closed[world] else 1 - miss
        store(travel, travels[world])
        grips[world] = min(max(grip, -1.0), 1.0)
    return travels, grips


class Steering:
    """Both methods give continuous actions that keep the hand pointing down."""

    def __init__(self, cell: Cell) -> None:
        self._limits = Limits.of(cell)
        self._sight_line = sight_line_of(cell)

    def towards(self, joints: Array, closed: Array, travels: Array, grips: Array) -> Array:
        """`travels` are the metres that each grasp point has to go, and `grips` the actions' last numbers."""
        return _towards(self._limits, self._sight_line, joints.astype(float), closed.astype(bool), travels, grips)

    def pick_and_place(self, joints: Array, closed: Array, cubes: Array, goals: Array) -> Array:
        """An oracle: it knows where each cube's centre is, and where it should end."""
        state = joints.astype(float), closed.astype(bool), cubes.copy(), goals.copy()
        travels, grips = _pick_and_place(self._limits.arms[0], *state)
        return self.towards(joints, closed, travels, grips)
