"""The MuJoCo model of the hand, the object and any props."""

from itertools import combinations
from typing import Any

import mujoco
import numpy as np

from mico_description.arm import Arm
from mico_description.vectors import Array, Vector
from mico_env import shapes
from mico_env.cell import Cell
from mico_env.robox.props import Furniture, Prop

TIMESTEP = 0.01  # s; at 0.02 the grasp fails
SLIDING_FRICTION = 1.0
ROLLING_FRICTION = 0.001  # m, also against spinning, or what is round would never stop. A guess for a foam ball
ARM_INERTIA = 300.0  # kg m²: the arm's joints are too heavy for contact to disturb
FINGER_INERTIA = 0.03  # kg m²
FIXTURE_MASS = 1e8  # kg
HINGE = {"axis": (0, 0, -1), "range": (0, 110), "damping": 0.05, "frictionloss": 0.1}  # degrees, N m s and N m

_GEOM = mujoco.mjtGeom
_JOINT = mujoco.mjtJoint
_FLAG = mujoco.mjtDisableBit


def _placed(pose: Array) -> dict[str, Array]:
    return {"pos": pose[:, 3], "xyaxes": pose[:, :2].T.flatten()}


def _form(shape: int, half: Array) -> dict[str, Any]:
    x, y, z = half
    return {
        shapes.BOX: {"type": _GEOM.mjGEOM_BOX, "size": (x, y, z)},
        shapes.CYLINDER: {"type": _GEOM.mjGEOM_CYLINDER, "size": (x, z, 0)},
        shapes.SPHERE: {"type": _GEOM.mjGEOM_SPHERE, "size": (x, 0, 0)},
        shapes.HULL: {"type": _GEOM.mjGEOM_MESH, "meshname": "hull"},
    }[shape]


def _add_arm(world: Any, arm: Arm) -> None:
    """Only the hand has shapes. A finger is a motor with a stall torque and a top speed."""
    bodies = [world]
    for joint, parent in enumerate(arm.joint_parent):
        light = {"mass": 0.001, "inertia": (1e-6,) * 3, "ipos": (0, 0, 0), "explicitinertial": True}
        bodies.append(bodies[parent].add_body(**_placed(arm.joint_origin[joint]), **light))
        if joint < arm.joint_count:
            bodies[-1].add_joint(armature=ARM_INERTIA)
        else:
            bodies[-1].add_joint(armature=FINGER_INERTIA, damping=arm.joint_effort[joint] / arm.joint_speed[joint])
    for shape in range(arm.first_hand_shape, len(arm.shape_body)):
        form = _form(shapes.CYLINDER if arm.shape_is_round[shape] else shapes.BOX, arm.shape_half_size[shape])
        bodies[arm.shape_body[shape]].add_geom(name=f"shape{shape}", **form, **_placed(arm.shape_pose[shape]))


def _add_solid(parent: Any, name: str, shape: int, size: Vector, mass: float, **body: Any) -> Any:
    added = parent.add_body(name=name, **body)
    added.add_geom(name=name, mass=mass, **_form(shape, np.divide(size, 2)))
    return added


def _add_props(world: Any, furniture: Furniture) -> None:
    def add(parent: Any, mount: str) -> list[Any]:
        return [
            _add_solid(parent, f"prop{index}", prop.shape, prop.size, prop.mass, pos=prop.offset)
            for index, prop in enumerate(furniture.props)
            if prop.mount == mount
        ]

    if furniture.has_fixture:
        # The worlds share one model, so where a fixture stands is a state: that of joints too heavy to move.
        frame = world.add_body()
        for axis in np.eye(3):
            frame.add_joint(type=_JOINT.mjJNT_SLIDE, axis=axis, armature=FIXTURE_MASS)
        add(frame, "framed")
        if furniture.has_hinge:
            leaf = frame.add_body()
            leaf.add_joint(**HINGE)
            add(leaf, "hinged")
    for body in add(world, "loose"):
        body.add_freejoint()


def _add_pairs(spec: Any, arm: Arm, shape: int, furniture: Furniture) -> None:
    """Listing what can touch what spares MuJoCo its search."""
    props: dict[str, Prop] = {f"prop{index}": prop for index, prop in enumerate(furniture.props)}
    loose = {"object": shape} if furniture.is_object_solid else {}
    loose |= {name: prop.shape for name, prop in props.items() if prop.mount == "loose"}
    hand = [f"shape{shape}" for shape in range(arm.first_hand_shape, len(arm.shape_body))]
    mounted = [name for name, prop in props.items() if prop.mount in ("framed", "hinged")]
    pairs = [(other, name) for name in loose for other in ("table", *hand, *mounted)]
    pairs += [*combinations(loose, 2), *((part, name) for name in mounted for part in hand)]
    for first, second in pairs:
        pair = spec.add_pair(geomname1=first, geomname2=second, solref=(0.02, 1))
        pair.solimp[:3] = 0.99, 0.999, 0.001
        pair.friction[:2] = SLIDING_FRICTION
        if loose.get(second) in (shapes.CYLINDER, shapes.SPHERE):
            pair.condim = 6
            pair.friction[2:] = ROLLING_FRICTION


def contact_model(cell: Cell, shape: int, furniture: Furniture) -> Any:
    """Its coordinates are the arm's joints, the fingers, the object's pose, and then the props' joints."""
    spec = mujoco.MjSpec()
    spec.option.timestep = TIMESTEP
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    spec.option.tolerance = (
        1e-10  # relative to the heavy arm: a looser one leaves the object unsolved, and it flies off
    )
    unneeded = [_FLAG.mjDSBL_ISLAND, _FLAG.mjDSBL_SENSOR, _FLAG.mjDSBL_ACTUATION]
    spec.option.disableflags = sum(map(int, unneeded + [_FLAG.mjDSBL_LIMIT] * (not furniture.has_fixture)))
    spec.default.geom.contype = spec.default.geom.conaffinity = 0
    if cell.object.hull:
        spec.add_mesh(name="hull", uservert=cell.object.hull_points.flatten())
    world = spec.worldbody
    world.add_geom(name="table", type=_GEOM.mjGEOM_PLANE, size=(1, 1, 1), pos=(0, 0, cell.table.height))
    _add_arm(world, cell.arm)
    floats = float(not furniture.is_object_solid)
    _add_solid(world, "object", shape, cell.object.size, cell.object.mass, gravcomp=floats).add_freejoint()
    _add_props(world, furniture)
    _add_pairs(spec, cell.arm, shape, furniture)
    return spec.compile()
