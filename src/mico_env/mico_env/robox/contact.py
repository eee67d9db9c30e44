"""A handle through which compiled code steps a MuJoCo simulation."""

import ctypes
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding
import mujoco
import numba
import numpy as np

from mico_description.compiled import compiled
from mico_description.vectors import Array, norm, vector
from mico_env import shapes
from mico_env.cell import Cell
from mico_env.robox.contact_model import contact_model
from mico_env.robox.props import Furniture

_LIBRARY = str(next(Path(mujoco.__file__).parent.glob("libmujoco.*")))
# Called by symbol, so that compiled code runs without the GIL and can be cached.
llvmlite.binding.load_library_permanently(_LIBRARY)
mj_step = numba.types.ExternalFunction("mj_step", numba.void(numba.uintp, numba.uintp))
# MuJoCo's profiler takes a seventh of a step this small. `set_mjcb_time(None)` would leave its default clock on.
ctypes.c_void_p.in_dll(ctypes.CDLL(_LIBRARY), "mjcb_time").value = None


class Contact(NamedTuple):
    """Addresses and views of one MuJoCo simulation, which the worlds take turns in."""

    arms: Array  # `Arm.records`
    model: int
    data: int
    qpos: Array  # in the order of `contact_model`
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


class Simulation:
    """Owns the memory that `handle` points into."""

    def __init__(self, cell: Cell, shape: int, furniture: Furniture) -> None:
        self._model = model = contact_model(cell, shape, furniture)
        self._data = data = mujoco.MjData(model)
        arm = cell.arm
        solid = [index for index, prop in enumerate(furniture.props) if prop.mount != "drawn"]
        self.handle = Contact(
            arms=arm.records,
            model=model._address,
            data=data._address,
            qpos=data.qpos,
            qvel=data.qvel,
            warm_start=data.qacc_warmstart,
            torques=data.qfrc_applied[arm.joint_count : len(arm.position_names)],
            contact_torques=data.qfrc_constraint[: arm.joint_count],
            shape=shape,
            size=model.geom("object").size,
            radius=model.geom("object").rbound,
            is_object_solid=furniture.is_object_solid,
            prop_bodies=np.array([model.body(f"prop{index}").id for index in solid], np.int64),
            positions=data.xpos,
            turns=data.xquat,
        )
