"""Moves Robox's worlds through time. MuJoCo runs only while the hand is at an object or one is moving."""

import math
from functools import cache
from typing import Any

import numpy as np

from mico_description.arm import Arm
from mico_description.compiled import compiled
from mico_description.kinematics import ArmRecord, body_poses, shape_poses
from mico_description.vectors import Array, column, dot, norm, subtract, vector
from mico_env.motion.limits import ALLOWED, Limits, check_step, closed_after
from mico_env.robox.contact import Contact, mj_step, resize
from mico_env.robox.contact_model import TIMESTEP
from mico_env.robox.props import MAX_PROPS

SUBSTEPS = 5
TICK = SUBSTEPS * TIMESTEP  # s that a joint step takes
MAX_GRIP_TICKS = 30
NEAR = 0.008  # m that a finger travels in a tick
FINGER_STIFFNESS = 30.0  # N m per rad short of the target
FINGERS_AT_REST = 0.05  # rad/s, in all
OBJECTS_AT_REST = 1e-3  # m/s, in all
POSE = 7  # numbers: x, y, z, then the quaternion w, x, y, z
TWIST = 6  # numbers: the velocity, then the spin


@cache
def world_layout(arm: Arm) -> np.dtype[Any]:
    """Of the record that holds one world's state."""
    freedoms = len(arm.position_names) + TWIST
    fields = [
        ("joints", "f8", arm.joint_count),
        ("fingers", "f8", (len(arm.finger_names),)),
        ("object_pose", "f8", POSE),
        ("velocity", "f8", freedoms),  # of the three above, as is the next
        ("warm_start", "f8", freedoms),
        ("ticks", "i8"),
        ("closed", "?"),
        ("object_moving", "?"),
        ("object_shape", "i8"),
        ("object_half", "f8", 3),
        ("props", "i8"),  # how many rows of the next four count. Only the contact's own can be touched
        ("prop_poses", "f8", (MAX_PROPS, POSE)),
        ("prop_halves", "f8", (MAX_PROPS, 3)),
        ("prop_shapes", "i8", MAX_PROPS),
        ("prop_shades", "f8", MAX_PROPS),
        ("prop_joints", "f8", POSE * MAX_PROPS),  # MuJoCo's coordinates after the object's, as are the next
        ("prop_velocity", "f8", TWIST * MAX_PROPS),
        ("prop_warm_start", "f8", TWIST * MAX_PROPS),
    ]
    return np.dtype(fields, align=True)


@compiled
def _hand_near(arm: ArmRecord, shapes: Array, center: Array, half: Array) -> bool:
    reach = norm(vector(half)) + NEAR
    for shape in range(arm.first_hand_shape, len(shapes)):
        offset = subtract(vector(center), column(shapes[shape], 3))
        squared = 0.0
        for axis in range(3):
            squared += max(abs(dot(offset, column(shapes[shape], axis))) - arm.shape_half_size[shape, axis], 0.0) ** 2
        if squared < reach**2:
            return True
    return False


@compiled
def _hand_near_anything(contact: Contact, world: Any, joints: Array) -> bool:
    arm = contact.arms[0]
    shapes = shape_poses(arm, body_poses(arm, joints), world.fingers)
    for prop in range(len(contact.prop_bodies)):
        if _hand_near(arm, shapes, world.prop_poses[prop], world.prop_halves[prop]):
            return True
    return contact.is_object_solid and _hand_near(arm, shapes, world.object_pose, world.object_half)


@compiled
def _copy(source: Array, target: Array) -> None:
    """As much as both have room for. Numba's own slice assignment is slow to compile."""
    for index in range(min(len(source), len(target))):
        target[index] = source[index]


@compiled
def _load(contact: Contact, world: Any) -> None:
    resize(contact, world.object_half)
    object_at = len(world.joints) + len(world.fingers)
    _copy(world.joints, contact.qpos)
    _copy(world.fingers, contact.qpos[len(world.joints) :])
    _copy(world.object_pose, contact.qpos[object_at:])
    _copy(world.prop_joints, contact.qpos[object_at + POSE :])
    _copy(world.velocity, contact.qvel)
    _copy(world.prop_velocity, contact.qvel[object_at + TWIST :])
    _copy(world.warm_start, contact.warm_start)
    _copy(world.prop_warm_start, contact.warm_start[object_at + TWIST :])


@compiled
def _store(contact: Contact, world: Any) -> None:
    object_at = len(world.joints) + len(world.fingers)
    _copy(contact.qpos[len(world.joints) :], world.fingers)
    _copy(contact.qpos[object_at:], world.object_pose)
    _copy(contact.qpos[object_at + POSE :], world.prop_joints)
    _copy(contact.qvel, world.velocity)
    _copy(contact.qvel[object_at + TWIST :], world.prop_velocity)
    _copy(contact.warm_start, world.warm_start)
    _copy(contact.warm_start[object_at + TWIST :], world.prop_warm_start)
    for prop, body in enumerate(contact.prop_bodies):
        _copy(contact.positions[body], world.prop_poses[prop])
        _copy(contact.turns[body], world.prop_poses[prop, 3:])
    speed = 0.0  # m/s, roughly
    for index in range(object_at + TWIST, len(contact.qvel)):
        speed += 0.1 * abs(contact.qvel[index])
    for axis in range(3):
        speed += abs(contact.qvel[object_at + axis]) + 0.03 * abs(contact.qvel[object_at + 3 + axis])
    world.object_moving = speed > OBJECTS_AT_REST


@compiled
def _tick_with_contact(contact: Contact, world: Any, joints: Array, finger_target: float) -> bool:
    """False, with the world untouched, if something blocks the arm."""
    count = len(world.joints)
    efforts = contact.arms[0].joint_effort
    _load(contact, world)
    for joint in range(count):
        contact.qvel[joint] = (joints[joint] - world.joints[joint]) / TICK
    for _ in range(SUBSTEPS):
        for finger in range(len(world.fingers)):
            torque = FINGER_STIFFNESS * (finger_target - contact.qpos[count + finger])
            contact.torques[finger] = min(max(torque, -efforts[count + finger]), efforts[count + finger])
        mj_step(contact.model, contact.data)
        for joint in range(count):
            travel = joints[joint] - world.joints[joint]
            if abs(travel) > 1e-9 and contact.contact_torques[joint] * math.copysign(1, travel) < -efforts[joint]:
                return False
    _store(contact, world)
    return True


@compiled
def tick(contact: Contact, world: Any, joints: Array, finger_target: float) -> None:
    """One tick, over which the arm moves to `joints`, unless it stalls, and the fingers towards their target."""
    world.ticks += 1
    if world.object_moving or _hand_near_anything(contact, world, joints):
        if not _tick_with_contact(contact, world, joints, finger_target):
            _tick_with_contact(contact, world, world.joints, finger_target)
            return
    else:
        for finger in range(len(world.fingers)):
            top_speed = contact.arms[0].joint_speed[len(world.joints) + finger]
            speed = min(max((finger_target - world.fingers[finger]) / TICK, -top_speed), top_speed)
            world.fingers[finger] += speed * TICK
            world.velocity[len(world.joints) + finger] = speed
    _copy(joints, world.joints)


@compiled
def _finger_target(arm: ArmRecord, world: Any) -> float:
    return float(arm.finger_closed if world.closed else arm.finger_open)


@compiled
def wait(contact: Contact, world: Any, ticks: int, until_fingers_stop: bool) -> None:
    for _ in range(ticks):
        speed = 0.0
        for finger in range(len(world.fingers)):
            speed += abs(world.velocity[len(world.joints) + finger])
        if until_fingers_stop and speed < FINGERS_AT_REST:
            return
        tick(contact, world, world.joints, _finger_target(contact.arms[0], world))


@compiled
def step(contact: Contact, limits: Limits, worlds: Array, increments: Array, grips: Array) -> None:
    """A joint step in each world whose object has the contact's shape. If the limits forbid it, the arm stays."""
    target = np.empty(increments.shape[1])
    for index in range(len(worlds)):
        world = worlds[index]
        if world.object_shape != contact.shape:
            continue
        was_closed = world.closed
        closed = closed_after(was_closed, grips[index])
        for joint in range(len(world.joints)):
            target[joint] = world.joints[joint] + increments[index, joint]
        if check_step(limits, world.joints, was_closed, target, closed) == ALLOWED:
            world.closed = closed
            tick(contact, world, target, _finger_target(contact.arms[0], world))
            if closed != was_closed:
                wait(contact, world, MAX_GRIP_TICKS, True)
        else:
            wait(contact, world, 1, False)
