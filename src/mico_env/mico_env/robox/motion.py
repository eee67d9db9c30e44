"""Moves Robox's worlds through time. MuJoCo runs only while the hand is at an object or one is moving."""

import math
from typing import Any

import numpy as np

from mico_description.arm import FIRST_HAND_SHAPE, JOINT_EFFORT, JOINT_SPEED, SHAPE_COUNT, SHAPE_HALF_SIZE
from mico_description.compiled import compiled
from mico_description.kinematics import body_poses, shape_poses
from mico_description.vectors import Array, column, dot, norm, subtract, vector
from mico_env.actions import FINGER_CLOSED, FINGER_OPEN
from mico_env.limits import ALLOWED, Limits, check_step, closed_after
from mico_env.robox.contact import TIMESTEP, Contact, mj_step, resize
from mico_env.robox.props import MAX_PROPS

SUBSTEPS = 5
TICK = SUBSTEPS * TIMESTEP  # s that a joint step takes
MAX_GRIP_TICKS = 30
NEAR = 0.008  # m that a finger travels in a tick
FINGER_STIFFNESS = 30.0  # N m per rad short of the target

WORLD = np.dtype(
    [
        ("joints", "f8", 6),
        ("fingers", "f8", 2),
        ("object_pose", "f8", 7),
        ("velocity", "f8", 14),  # in MuJoCo's order, as is the next
        ("warm_start", "f8", 14),
        ("ticks", "i8"),
        ("closed", "?"),
        ("object_moving", "?"),
        ("object_shape", "i8"),
        ("object_half", "f8", 3),
        ("props", "i8"),  # how many rows of the next four count. Only the contact's own can be touched
        ("prop_poses", "f8", (MAX_PROPS, 7)),
        ("prop_halves", "f8", (MAX_PROPS, 3)),
        ("prop_shapes", "i8", MAX_PROPS),
        ("prop_shades", "f8", MAX_PROPS),
        ("prop_joints", "f8", 7 * MAX_PROPS),  # MuJoCo's coordinates after the object's, as are the next
        ("prop_velocity", "f8", 6 * MAX_PROPS),
        ("prop_warm_start", "f8", 6 * MAX_PROPS),
    ],
    align=True,
)


@compiled
def _hand_near(shapes: Array, center: Array, half: Array) -> bool:
    reach = norm(vector(half)) + NEAR
    for shape in range(FIRST_HAND_SHAPE, SHAPE_COUNT):
        offset = subtract(vector(center), column(shapes[shape], 3))
        squared = 0.0
        for axis in range(3):
            squared += max(abs(dot(offset, column(shapes[shape], axis))) - SHAPE_HALF_SIZE[shape, axis], 0.0) ** 2
        if squared < reach**2:
            return True
    return False


@compiled
def _hand_near_anything(contact: Contact, world: Any, joints: Array) -> bool:
    shapes = shape_poses(body_poses(joints, world.fingers[0], world.fingers[1]))
    for prop in range(len(contact.prop_bodies)):
        if _hand_near(shapes, world.prop_poses[prop], world.prop_halves[prop]):
            return True
    return contact.is_object_solid and _hand_near(shapes, world.object_pose, world.object_half)


@compiled
def _load_props(contact: Contact, world: Any) -> None:
    for index in range(len(contact.qpos) - 15):
        contact.qpos[15 + index] = world.prop_joints[index]
    for index in range(len(contact.qvel) - 14):
        contact.qvel[14 + index] = world.prop_velocity[index]
        contact.warm_start[14 + index] = world.prop_warm_start[index]


@compiled
def _store_props(contact: Contact, world: Any) -> float:
    """Returns roughly how fast they move, in m/s."""
    for index in range(len(contact.qpos) - 15):
        world.prop_joints[index] = contact.qpos[15 + index]
    speed = 0.0
    for index in range(len(contact.qvel) - 14):
        world.prop_velocity[index] = contact.qvel[14 + index]
        world.prop_warm_start[index] = contact.warm_start[14 + index]
        speed += 0.1 * abs(contact.qvel[14 + index])
    for prop, body in enumerate(contact.prop_bodies):
        for index in range(7):
            world.prop_poses[prop, index] = (
                contact.positions[body, index] if index < 3 else contact.turns[body, index - 3]
            )
    return speed


@compiled
def _tick_with_contact(contact: Contact, world: Any, joints: Array, finger_target: float) -> bool:
    """False, with the world untouched, if the cube blocks the arm."""
    resize(contact, world.object_half)
    for index in range(14):
        contact.qvel[index], contact.warm_start[index] = world.velocity[index], world.warm_start[index]
    for joint in range(6):
        contact.qpos[joint], contact.qvel[joint] = world.joints[joint], (joints[joint] - world.joints[joint]) / TICK
    contact.qpos[6], contact.qpos[7] = world.fingers[0], world.fingers[1]
    for index in range(7):
        contact.qpos[8 + index] = world.object_pose[index]
    _load_props(contact, world)
    for _ in range(SUBSTEPS):
        for finger in range(2):
            torque = FINGER_STIFFNESS * (finger_target - contact.qpos[6 + finger])
            contact.torques[finger] = min(max(torque, -JOINT_EFFORT[6]), JOINT_EFFORT[6])
        mj_step(contact.model, contact.data)
        for joint in range(6):
            travel = joints[joint] - world.joints[joint]
            if abs(travel) > 1e-9 and contact.contact_torques[joint] * math.copysign(1, travel) < -JOINT_EFFORT[joint]:
                return False
    for index in range(14):
        world.velocity[index], world.warm_start[index] = contact.qvel[index], contact.warm_start[index]
    world.fingers[0], world.fingers[1] = contact.qpos[6], contact.qpos[7]
    for index in range(7):
        world.object_pose[index] = contact.qpos[8 + index]
    speed = _store_props(contact, world)
    for axis in range(3):
        speed += abs(world.velocity[8 + axis]) + 0.03 * abs(world.velocity[11 + axis])
    world.object_moving = speed > 1e-3
    return True


@compiled
def tick(contact: Contact, world: Any, joints: Array, finger_target: float) -> None:
    """One tick, over which the arm moves to `joints`, unless it stalls, and the fingers towards their target."""
    if world.object_moving or _hand_near_anything(contact, world, joints):
        if not _tick_with_contact(contact, world, joints, finger_target):
            _tick_with_contact(contact, world, world.joints, finger_target)
            world.ticks += 1
            return
    else:
        for finger in range(2):
            speed = min(max((finger_target - world.fingers[finger]) / TICK, -JOINT_SPEED[6]), JOINT_SPEED[6])
            world.fingers[finger] += speed * TICK
            world.velocity[6 + finger] = speed
    for joint in range(6):
        world.joints[joint] = joints[joint]
    world.ticks += 1


@compiled
def wait(contact: Contact, world: Any, ticks: int, until_fingers_stop: bool) -> None:
    for _ in range(ticks):
        if until_fingers_stop and abs(world.velocity[6]) + abs(world.velocity[7]) < 0.05:
            return
        tick(contact, world, world.joints, FINGER_CLOSED if world.closed else FINGER_OPEN)


@compiled
def step(contact: Contact, limits: Limits, worlds: Array, increments: Array, grips: Array) -> None:
    """A joint step in each world whose object has the contact's shape. If the limits forbid it, the arm stays."""
    target = np.empty(6)
    for index in range(len(worlds)):
        world = worlds[index]
        if world.object_shape != contact.shape:
            continue
        was_closed, closed = world.closed, closed_after(world.closed, grips[index])
        for joint in range(6):
            target[joint] = world.joints[joint] + increments[index, joint]
        if check_step(limits, world.joints, was_closed, target, closed) == ALLOWED:
            world.closed = closed
            tick(contact, world, target, FINGER_CLOSED if closed else FINGER_OPEN)
            if closed != was_closed:
                wait(contact, world, MAX_GRIP_TICKS, True)
        else:
            wait(contact, world, 1, False)
