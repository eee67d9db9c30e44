"""The MuJoCo model of the hand, the cube and any props, and a handle through which compiled code steps it."""

import ctypes
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding
import mujoco
import numba
import numpy as np

from mico_description import arm
from mico_description.compiled import compiled
from mico_description.vectors import Array, Vector, norm, vector
from mico_env import shapes
from mico_env.cell import Cell
from mico_env.robox.props import Furniture, Prop

TIMESTEP = 0.01  # s; at 0.02 the grasp fails
# Without friction against spinning and rolling (m), what is round would never stop. This is a guess for a foam ball.
ROLLING = 'condim="6" friction="1 1 0.001 0.001 0.001"'
HINGE = 'axis="0 0 -1" range="0 110" damping="0.05" frictionloss="0.1"'  # degrees, N m s and N m

_LIBRARY = str(next(Path(mujoco.__file__).parent.glob("libmujoco.*")))
# Called by symbol, so that compiled code runs without the GIL and can be cached.
llvmlite.binding.load_library_permanently(_LIBRARY)
mj_step = numba.types.ExternalFunction("mj_step", numba.void(numba.uintp, numba.uintp))
# MuJoCo's profiler takes a seventh of a step this small. `set_mjcb_time(None)` would leave its default clock on.
ctypes.c_void_p.in_dll(ctypes.CDLL(_LIBRARY), "mjcb_time").value = None


class Contact(NamedTuple):
    """Addresses and views of one MuJoCo simulation, which the worlds take turns in."""

    model: int
    data: int
    qpos: Array  # six joints, two fingers, the cube's position and quaternion, then the props' joints
    qvel: Array
    warm_start: Array
    torques: Array  # on the fingers
    contact_torques: Array  # on the arm's joints
    shape: int  # of the object
    size: Array  # the object's, as MuJoCo counts it, as is the next
    radius: Array
    is_object_solid: bool
    prop_bodies: Array  # of the props that can be touched: their rows in the next two
    positions: Array
    turns: Array


@compiled
def resize(contact: Contact, half: Array) -> None:
    """The object keeps the mass and inertia of the cell's. A hull has only the cell's size."""
    if contact.shape != shapes.HULL:
        for axis in range(3):
            contact.size[axis] = half[2 if contact.shape == shapes.CYLINDER and axis else axis]
        contact.radius[0] = norm(vector(half))


def _placed(pose: Array) -> str:
    position, axes = " ".join(map(str, pose[:, 3])), " ".join(map(str, pose[:, :2].T.flat))
    return f'pos="{position}" xyaxes="{axes}"'


def _geom(shape: int) -> str:
    x, y, z = arm.SHAPE_HALF_SIZE[shape]
    form = f'type="cylinder" size="{x} {z}"' if arm.SHAPE_IS_ROUND[shape] else f'type="box" size="{x} {y} {z}"'
    return f'<geom name="shape{shape}" {form} {_placed(arm.SHAPE_POSE[shape])}/>'


def _body(joint: int) -> str:
    # The arm's joints are too heavy for contact to disturb. A finger is a motor with a stall torque and a top speed.
    damping = arm.JOINT_EFFORT[joint] / arm.JOINT_SPEED[joint]
    drive = 'armature="300"' if joint < 6 else f'armature="0.03" damping="{damping}"'
    shapes = np.flatnonzero((joint + 1 == arm.SHAPE_BODY) & (arm.SHAPE_BODY >= arm.HAND)).tolist()
    children = np.flatnonzero(joint + 1 == arm.JOINT_PARENT).tolist()
    return f"""<body {_placed(arm.JOINT_ORIGIN[joint])}>
        <joint axis="0 0 1" {drive}/><inertial pos="0 0 0" mass="0.001" diaginertia="1e-6 1e-6 1e-6"/>
        {"".join(map(_geom, shapes))}{"".join(map(_body, children))}</body>"""


def hull_asset(cell: Cell) -> str:
    vertices = np.reshape(cell.object.hull, (-1, 3)) * cell.object.size / 2
    return f'<asset><mesh name="hull" vertex="{" ".join(map(str, vertices.flat))}"/></asset>' if len(vertices) else ""


def _form(shape: int, size: Vector, mass: float) -> str:
    x, y, z = np.divide(size, 2)
    forms = f'"box" size="{x} {y} {z}"', f'"cylinder" size="{x} {z}"', f'"sphere" size="{x}"', '"mesh" mesh="hull"'
    return f'type={forms[shape]} mass="{mass}"'


def _props(props: tuple[Prop, ...]) -> str:
    def bodies(mount: str, joint: str = "") -> str:
        return "".join(
            f"""<body name="prop{index}" pos="{" ".join(map(str, prop.offset))}">{joint}
              <geom name="prop{index}" {_form(prop.shape, prop.size, prop.mass)}/></body>"""
            for index, prop in enumerate(props)
            if prop.mount == mount
        )

    # The worlds share one model, so where a fixture stands is a state: that of joints too heavy to move.
    slides = "".join(f'<joint type="slide" axis="{axis}" armature="1e8"/>' for axis in ("1 0 0", "0 1 0", "0 0 1"))
    hinged = bodies("hinged") and f"<body><joint {HINGE}/>{bodies('hinged')}</body>"
    fixture = bodies("framed") + hinged
    return (fixture and f"<body>{slides}{fixture}</body>") + bodies("loose", "<freejoint/>")


def _pairs(shape: int, furniture: Furniture) -> str:
    """Listing what can touch what spares MuJoCo its search."""
    props = {f"prop{index}": prop for index, prop in enumerate(furniture.props)}
    loose = {"cube": shape} if furniture.is_object_solid else {}
    loose |= {name: prop.shape for name, prop in props.items() if prop.mount == "loose"}
    hand = [f"shape{shape}" for shape in range(arm.FIRST_HAND_SHAPE, arm.SHAPE_COUNT)]
    mounted = [name for name, prop in props.items() if prop.mount in ("framed", "hinged")]
    pairs = [(other, name) for name in loose for other in ("table", *hand, *mounted)]
    pairs += [*combinations(loose, 2), *((part, name) for name in mounted for part in hand)]
    return "".join(
        f'<pair geom1="{a}" geom2="{b}" {ROLLING * (loose.get(b) in (shapes.CYLINDER, shapes.SPHERE))}/>'
        for a, b in pairs
    )


def mjcf(cell: Cell, shape: int, furniture: Furniture) -> str:
    limits = "enable" if furniture.has_fixture else "disable"
    return f"""<mujoco>
      <!-- The tolerance is relative to the heavy arm: a looser one leaves the cube unsolved, and it flies off. -->
      <option timestep="{TIMESTEP}" cone="elliptic" impratio="10" tolerance="1e-10">
        <flag island="disable" energy="disable" sensor="disable" actuation="disable" limit="{limits}"/>
      </option>
      <default>
        <geom contype="0" conaffinity="0"/><pair friction="1 1" solref="0.02 1" solimp="0.99 0.999 0.001"/>
      </default>
      {hull_asset(cell)}
      <worldbody>
        <geom name="table" type="plane" size="1 1 1" pos="0 0 {cell.table.height}"/>
        {_body(0)}
        <body gravcomp="{int(not furniture.is_object_solid)}"><freejoint/>
          <geom name="cube" {_form(shape, cell.object.size, cell.object.mass)}/>
        </body>
        {_props(furniture.props)}
      </worldbody>
      <contact>{_pairs(shape, furniture)}</contact>
    </mujoco>"""


class ContactModel:
    """Owns the memory that `handle` points into."""

    def __init__(self, cell: Cell, shape: int, furniture: Furniture) -> None:
        self._model = mujoco.MjModel.from_xml_string(mjcf(cell, shape, furniture))
        self._data = data = mujoco.MjData(self._model)
        views = (data.qpos, data.qvel, data.qacc_warmstart, data.qfrc_applied[6:8], data.qfrc_constraint[:6])
        cube = self._model.geom("cube")
        solid = [index for index, prop in enumerate(furniture.props) if prop.mount != "drawn"]
        props = np.array([self._model.body(f"prop{index}").id for index in solid], np.int64), data.xpos, data.xquat
        of_object = shape, cube.size, cube.rbound, furniture.is_object_solid
        self.handle = Contact(self._model._address, data._address, *views, *of_object, *props)
