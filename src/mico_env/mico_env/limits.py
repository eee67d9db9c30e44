"""The motion limits: where the arm may go. Robox and the step server ask the same questions here."""

import math
from typing import NamedTuple

import numpy as np

from mico_description.arm import (
    FIRST_HAND_SHAPE,
    JOINT_HIGH,
    JOINT_LOW,
    SHAPE_BODY,
    SHAPE_COUNT,
    SHAPE_HALF_SIZE,
    SHAPE_IS_ROUND,
)
from mico_description.compiled import compiled
from mico_description.kinematics import body_poses, shape_poses
from mico_description.vectors import Array, Vector, add, column, dot, norm, scale, subtract
from mico_env.actions import CLOSE_GRIP, FINGER_CLOSED, FINGER_OPEN, KEEP_GRIP
from mico_env.cell import Cell

ALLOWED, JOINT_RANGE, TABLE, WORKSPACE, KEEP_OUT, SELF = range(6)
CAUSES = ("", "a joint's range", "the table", "the workspace box", "a keep-out box", "the arm itself")

TABLE_MARGIN = 0.004  # m
JOINT_MARGIN = math.radians(2)  # a joint driven into its stop can stick there
TRUNK_RADIUS = 0.045  # m, of the column and the upper arm
LONGEST_FINGER_ANGLE = 1.0  # rad: here the fingers reach 20 mm further than when open


class Limits(NamedTuple):
    table: float
    boxes: Array  # (n, 3, 2) spans in x, y, z: the workspace, then each keep-out box

    @classmethod
    def of(cls, cell: Cell) -> Limits:
        return cls(cell.table.height, np.array([(box.x, box.y, box.z) for box in (cell.workspace, *cell.keep_out)]))


@compiled
def _extent(shape: int, pose: Array, axis: int) -> float:
    """Half the shape's width along a world axis."""
    half = SHAPE_HALF_SIZE[shape]
    x, y, z = half[0] * pose[axis, 0], half[1] * pose[axis, 1], half[2] * pose[axis, 2]
    return float((math.sqrt(x * x + y * y) if SHAPE_IS_ROUND[shape] else abs(x) + abs(y)) + abs(z))


@compiled
def _distance_to_segment(point: Vector, start: Vector, end: Vector) -> float:
    along, offset = subtract(end, start), subtract(point, start)
    return norm(subtract(offset, scale(along, min(max(dot(offset, along) / dot(along, along), 0.0), 1.0))))


@compiled
def lower_by_boxes(limits: Limits, center: Vector, extent: Vector, clearances: Array) -> None:
    """Lower `clearances` to those of something that reaches `extent` along each world axis."""
    for box in range(len(limits.boxes)):
        inside, outside = np.inf, -np.inf
        for axis in range(3):
            depth = min(center[axis] - limits.boxes[box, axis, 0], limits.boxes[box, axis, 1] - center[axis])
            inside, outside = min(inside, depth - extent[axis]), max(outside, -depth - extent[axis])
        if box == 0:
            clearances[WORKSPACE] = min(clearances[WORKSPACE], inside)
        else:
            clearances[KEEP_OUT] = min(clearances[KEEP_OUT], outside)


@compiled
def gap_to_trunk(bodies: Array, point: Vector, is_on_hand: bool) -> float:
    """To the column; from the hand, which can fold back that far, to the upper arm too."""
    gap = _distance_to_segment(point, (0.0, 0.0, 0.0), column(bodies[2], 3))
    if is_on_hand:
        offset = scale(column(bodies[2], 2), -0.024)
        shoulder, elbow = add(column(bodies[2], 3), offset), add(column(bodies[3], 3), offset)
        gap = min(gap, _distance_to_segment(point, shoulder, elbow))
    return gap - TRUNK_RADIUS


@compiled
def lower_by_arm(limits: Limits, joints: Array, finger: float, clearances: Array) -> None:
    """Lower `clearances` to those of the links, with both fingers at one angle."""
    bodies = body_poses(joints, finger, finger)
    shapes = shape_poses(bodies)
    for shape in range(SHAPE_COUNT):
        if SHAPE_BODY[shape] < 2:  # these only spin in place
            continue
        pose = shapes[shape]
        center = column(pose, 3)
        extent = (_extent(shape, pose, 0), _extent(shape, pose, 1), _extent(shape, pose, 2))
        clearances[TABLE] = min(clearances[TABLE], center[2] - extent[2] - limits.table - TABLE_MARGIN)
        lower_by_boxes(limits, center, extent, clearances)
        if SHAPE_BODY[shape] >= 4:
            half = SHAPE_HALF_SIZE[shape]
            gap = gap_to_trunk(bodies, center, shape >= FIRST_HAND_SHAPE) - norm((half[0], half[1], half[2]))
            clearances[SELF] = min(clearances[SELF], gap)


@compiled
def clearances(limits: Limits, joints: Array, opened: bool, closed: bool) -> Array:
    """The room left before each cause, negative past it, with the fingers open, closed or sweeping between."""
    room = np.full(len(CAUSES), np.inf)
    for joint in range(6):
        to_stop = min(joints[joint] - JOINT_LOW[joint], JOINT_HIGH[joint] - joints[joint])
        room[JOINT_RANGE] = min(room[JOINT_RANGE], to_stop - JOINT_MARGIN)
    if opened:
        lower_by_arm(limits, joints, FINGER_OPEN, room)
    if opened and closed:  # a tilted finger is lowest part of the way through
        lower_by_arm(limits, joints, FINGER_OPEN + (LONGEST_FINGER_ANGLE - FINGER_OPEN) / 3, room)
        lower_by_arm(limits, joints, LONGEST_FINGER_ANGLE - (LONGEST_FINGER_ANGLE - FINGER_OPEN) / 3, room)
    if closed:  # where the fingers stop depends on what they hold
        lower_by_arm(limits, joints, LONGEST_FINGER_ANGLE, room)
        lower_by_arm(limits, joints, FINGER_CLOSED, room)
    return room


@compiled
def closed_after(closed: bool, grip: int) -> bool:
    return closed if grip == KEEP_GRIP else grip == CLOSE_GRIP


@compiled
def check_step(limits: Limits, joints: Array, closed: bool, target: Array, target_closed: bool) -> int:
    """ALLOWED, or what forbids a step of a few degrees. An arm that is past a limit may move away from it."""
    for joint in range(6):
        if not math.isfinite(target[joint]):
            return JOINT_RANGE
    after = clearances(limits, target, not (closed and target_closed), closed or target_closed)
    for cause in range(1, len(CAUSES)):
        if after[cause] < 0 and after[cause] < clearances(limits, joints, not closed, closed)[cause]:
            return cause
    return ALLOWED
