"""A teacher of grasping and lifting: it knows where the cube is, and ranks the actions by inverse kinematics."""

import math

import numpy as np

from mico_description.compiled import compiled
from mico_description.kinematics import ArmRecord, body_poses, damped_least_squares, grasp_point, hand_of, jacobian
from mico_description.vectors import Array, Vector, column, cross, dot, norm, store, subtract, vector
from mico_env.cell import Cell
from mico_env.motion.limits import ALLOWED, Limits, check_step, closed_after
from mico_env.motion.steps import CLOSE, OPEN, discrete_steps
from mico_env.specs import JointSteps

# The hand closes when the cube is inside this ellipsoid around the grasp point (m).
REACH_CLOSING = 0.018
REACH_SIDEWAYS = 0.009
REACH_UP = 0.009
HELD_WITHIN = 0.036  # m from the grasp point
FREE_TILT = math.radians(8)  # of the hand from straight down, as is the next
MAX_TILT = math.radians(22)
TILT_WEIGHT = 0.08  # m of position error that one radian of tilt is worth
# One camera judges depth worst, and the fingers forgive most along the line that they close in: so align the two.
FREE_TURN = math.radians(25)
TURN_WEIGHT = 0.04
HOVER = 0.06  # m above the cube, until the hand is lined up
WORST = -1.5


@compiled
def joint_motion(arm: ArmRecord, bodies: Array, hand: Array, travel: Vector, sight_line: Vector) -> Array:
    """That which moves the grasp point by `travel`, and brings the hand towards a good posture for a grasp."""
    pointing = column(hand, 2)
    rows = jacobian(arm, bodies, grasp_point(arm, hand))
    error = np.empty(6)
    store(travel, error)
    excess_tilt = max(tilt_of(hand) - FREE_TILT, 0.0) / max(math.hypot(pointing[0], pointing[1]), 1e-9)
    for axis in range(2):  # the spin rows become how fast the hand's direction swings in x and y
        error[3 + axis] = -TILT_WEIGHT * excess_tilt * pointing[axis]
        for joint in range(rows.shape[1]):
            rows[3 + axis, joint] = TILT_WEIGHT * cross(column(bodies[joint + 1], 2), pointing)[axis]
    closing_axis = column(hand, 0)
    turn = math.atan(cross(closing_axis, sight_line)[2] / dot(closing_axis, sight_line))
    error[5] = TURN_WEIGHT * math.copysign(max(abs(turn) - FREE_TURN, 0.0), turn)
    for joint in range(rows.shape[1]):
        rows[5, joint] *= TURN_WEIGHT if abs(turn) > FREE_TURN else 0.0
    return damped_least_squares(rows, error, 0.04)


@compiled
def tilt_of(hand: Array) -> float:
    return math.acos(min(-hand[2, 2], 1.0))


@compiled
def approach(hand: Array, offset: Vector) -> tuple[Vector, float]:
    """For an open hand whose grasp point is `offset` short of the cube: where to go, and below 1 if to close."""
    tilt = tilt_of(hand)
    level = (offset[0], offset[1], 0.0)
    closing = dot(level, column(hand, 0))
    sideways = dot(level, column(hand, 1))
    astray = max(abs(closing) - 0.02, abs(sideways) - 0.025, 0.2 * (tilt - MAX_TILT + 0.08), 0.0)
    miss = norm((closing / REACH_CLOSING, sideways / REACH_SIDEWAYS, offset[2] / REACH_UP))
    return (offset[0], offset[1], offset[2] + min(1.5 * astray, HOVER)), max(miss, tilt / MAX_TILT)


@compiled
def _score_motion(motion: Array, scores: Array) -> None:
    """The joint with the furthest to go scores 1, and -1 the other way."""
    furthest = 1e-9
    for joint in range(len(motion)):
        furthest = max(furthest, abs(motion[joint]))
    for joint in range(len(motion)):
        scores[2 * joint] = motion[joint] / furthest
        scores[2 * joint + 1] = -motion[joint] / furthest


@compiled
def _scores(
    limits: Limits, steps: JointSteps, sight_line: Vector, joints: Array, closed: Array, object_positions: Array
) -> Array:
    arm = limits.arms[0]
    result = np.full((len(joints), len(steps.grips)), WORST)
    target = np.empty(joints.shape[1])
    for world in range(len(joints)):
        scores = result[world]
        bodies = body_poses(arm, joints[world])
        hand = hand_of(arm, bodies)
        offset = subtract(vector(object_positions[world]), grasp_point(arm, hand))
        if closed[world]:
            _score_motion(jacobian(arm, bodies, grasp_point(arm, hand))[2], scores)
            scores[OPEN] = min(max(1 + (norm(offset) - HELD_WITHIN) / 0.006, WORST), 2.0)
        else:
            travel, miss = approach(hand, offset)
            _score_motion(joint_motion(arm, bodies, hand, travel, sight_line), scores)
            scores[CLOSE] = min(max(2.5 - 1.5 * miss, WORST), 2.0)
        for _ in range(len(scores)):
            best = scores.argmax()
            for joint in range(len(target)):
                target[joint] = joints[world, joint] + steps.increments[best, joint]
            target_closed = closed_after(closed[world], steps.grips[best])
            if check_step(limits, joints[world], closed[world], target, target_closed) == ALLOWED:
                break
            scores[best] = WORST
    return result


def sight_line_of(cell: Cell) -> Vector:
    """The level direction from the camera to the cube's area."""
    x, y, _ = np.subtract(cell.area_center, cell.camera.position).tolist()
    return (x, y, 0.0) if x or y else (1.0, 0.0, 0.0)


class Oracle:
    def __init__(self, cell: Cell) -> None:
        self.steps = discrete_steps(cell.arm.joint_count)
        self._limits = Limits.of(cell)
        self._sight_line = sight_line_of(cell)

    def scores(self, joints: Array, closed: Array, object_positions: Array) -> Array:
        """From -1.5 to 2, for each of `steps`. The highest in each row is one that the limits allow."""
        state = joints.astype(float), closed.astype(bool), object_positions.copy()
        return _scores(self._limits, self.steps, self._sight_line, *state)
