"""The motion limits: where the arm may go. Robox and the step server ask the same questions here."""

import math
from typing import NamedTuple

import numpy as np

from mico_description.compiled import compiled
from mico_description.kinematics import ArmRecord, body_poses, in_world, shape_poses
from mico_description.vectors import Array, Vector, column, dot, norm, scale, subtract, vector
from mico_env.cell import Cell
from mico_env.specs import CLOSE_GRIP, KEEP_GRIP

ALLOWED, JOINT_RANGE, TABLE, WORKSPACE, KEEP_OUT, SELF = range(6)
CAUSES = ("", "a joint's range", "the table", "the workspace box", "a keep-out box", "the arm itself")

TABLE_MARGIN = 0.004  # m
JOINT_MARGIN = math.radians(2)  # a joint driven into its stop can stick there


class Limits(NamedTuple):
    arms: Array  # `Arm.records`
    table: float
    boxes: Array  # (n, 3, 2) spans in x, y, z: the workspace, then each keep-out box

    @classmethod
    def of(cls, cell: Cell) -> Limits:
        boxes = np.array([(box.x, box.y, box.z) for box in (cell.workspace, *cell.keep_out)])
        return cls(cell.arm.records, cell.table.height, boxes)


@compiled
def _extent(half: Vector, is_round: bool, pose: Array, axis: int) -> float:
    """Half a shape's width along a world axis."""
    x = half[0] * pose[axis, 0]
    y = half[1] * pose[axis, 1]
    return float((math.sqrt(x * x + y * y) if is_round else abs(x) + abs(y)) + abs(half[2] * pose[axis, 2]))


@compiled
def _distance_to_segment(point: Vector, start: Vector, end: Vector) -> float:
    along = subtract(end, start)
    offset = subtract(point, start)
    return norm(subtract(offset, scale(along, min(max(dot(offset, along) / dot(along, along), 0.0), 1.0))))


@compiled
def lower_by_boxes(limits: Limits, center: Vector, extent: Vector, clearances: Array) -> None:
    """Lower `clearances` to those of something that reaches `extent` along each world axis."""
    for box in range(len(limits.boxes)):
        inside = np.inf
        outside = -np.inf
        for axis in range(3):
            depth = min(center[axis] - limits.boxes[box, axis, 0], limits.boxes[box, axis, 1] - center[axis])
            inside = min(inside, depth - extent[axis])
            outside = max(outside, -depth - extent[axis])
        if box == 0:
            clearances[WORKSPACE] = min(clearances[WORKSPACE], inside)
        else:
            clearances[KEEP_OUT] = min(clearances[KEEP_OUT], outside)


@compiled
def gap_to_trunk(arm: ArmRecord, bodies: Array, point: Vector, body: int) -> float:
    """From a point on `body` to the nearest capsule that this body can fold back into."""
    gap = np.inf
    for capsule in range(len(arm.trunk_radius)):
        if body >= arm.trunk_reached_by[capsule]:
            start = in_world(bodies[arm.trunk_body[capsule, 0]], arm.trunk_point[capsule, 0])
            end = in_world(bodies[arm.trunk_body[capsule, 1]], arm.trunk_point[capsule, 1])
            gap = min(gap, _distance_to_segment(point, start, end) - arm.trunk_radius[capsule])
    return gap


@compiled
def lower_by_arm(limits: Limits, bodies: Array, fingers: Array, clearances: Array) -> None:
    """Lower `clearances` to those of the links and the fingers."""
    arm = limits.arms[0]
    shapes = shape_poses(arm, bodies, fingers)
    for shape in range(len(arm.shape_body)):
        if arm.shape_body[shape] < arm.first_moving_body:
            continue
        pose = shapes[shape]
        center = column(pose, 3)
        half = vector(arm.shape_half_size[shape])
        is_round = arm.shape_is_round[shape] > 0
        extent = _extent(half, is_round, pose, 0), _extent(half, is_round, pose, 1), _extent(half, is_round, pose, 2)
        clearances[TABLE] = min(clearances[TABLE], center[2] - extent[2] - limits.table - TABLE_MARGIN)
        lower_by_boxes(limits, center, extent, clearances)
        clearances[SELF] = min(clearances[SELF], gap_to_trunk(arm, bodies, center, arm.shape_body[shape]) - norm(half))


@compiled
def clearances(limits: Limits, joints: Array, opened: bool, closed: bool) -> Array:
    """The room left before each cause, negative past it, with the fingers open, closed or sweeping between."""
    arm = limits.arms[0]
    room = np.full(len(CAUSES), np.inf)
    for joint in range(len(arm.joint_low)):
        to_stop = min(joints[joint] - arm.joint_low[joint], arm.joint_high[joint] - joints[joint])
        room[JOINT_RANGE] = min(room[JOINT_RANGE], to_stop - JOINT_MARGIN)
    bodies = body_poses(arm, joints)
    # A tilted finger is lowest part of the way through. Where closed fingers stop depends on what they hold.
    stages = len(arm.finger_sweep)
    for stage in range(0 if opened else stages - 2, stages if closed else 1):
        lower_by_arm(limits, bodies, arm.finger_sweep[stage], room)
    return room


@compiled
def closed_after(closed: bool, grip: int) -> bool:
    return closed if grip == KEEP_GRIP else grip == CLOSE_GRIP


@compiled
def check_step(limits: Limits, joints: Array, closed: bool, target: Array, target_closed: bool) -> int:
    """ALLOWED, or what forbids a step of a few degrees. An arm that is past a limit may move away from it."""
    for joint in range(len(target)):
        if not math.isfinite(target[joint]):
            return JOINT_RANGE
    after = clearances(limits, target, not (closed and target_closed), closed or target_closed)
    for cause in range(1, len(CAUSES)):
        if after[cause] < 0 and after[cause] < clearances(limits, joints, not closed, closed)[cause]:
            return cause
    return ALLOWED
