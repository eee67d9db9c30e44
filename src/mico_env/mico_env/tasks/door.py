"""Pull a cabinet's door open by its handle, after Gu et al. (2016). The closed fingers serve as a hook."""

import math

import numpy as np

from mico_description.vectors import Array
from mico_env.robox.props import Furniture, Prop
from mico_env.settings import InputError
from mico_env.shapes import BOX
from mico_env.task import OUT_OF_SIGHT, TRIES, HandTask, Start, upright

# In m from the foot of the hinge. The shut door runs along +y and faces +x.
HEIGHT = 0.14
PARTS = (
    Prop(BOX, (0.1, 0.24, HEIGHT), 0.45, "framed", (-0.06, 0.12, HEIGHT / 2)),
    Prop(BOX, (0.012, 0.24, HEIGHT - 0.01), 0.7, "hinged", (0, 0.12, HEIGHT / 2 + 0.005), mass=0.4),
    Prop(BOX, (0.012, 0.112, 0.016), 0.95, "hinged", (0.076, 0.18, 0.11)),  # the handle is a level loop
    *(Prop(BOX, (0.064, 0.012, 0.016), 0.95, "hinged", (0.038, y, 0.11)) for y in (0.13, 0.23)),
)
HOOK = (0.045, 0.18, 0.09)  # where the grasp point pulls from: inside the loop, and below it
PLACES = (-0.17, -0.2), (-0.11, -0.14)  # of the hinge, in m from the middle of the cube's area
OPEN = math.radians(45)
AT_HANDLE = 0.05
ANGLE_WEIGHT = 0.4  # m per rad: twice what the handle travels, so that pulling beats waiting at it


class Door(HandTask):
    """Its points are where to hook the handle, and the foot of the hinge."""

    default_observation = "state"
    step_limits = {"discrete": 400, "continuous": 100}
    point_count = 2
    starts_closed = True
    furniture = Furniture(PARTS, is_object_solid=False)

    def draw(self, rng: np.random.Generator) -> Start:
        table = self.cell.table.height
        hinge = upright((*self.cell.area_center[:2] + rng.uniform(*PLACES), table))
        for _ in range(TRIES):
            joints = super().draw(rng).joints
            if self.arm.grasp_points(joints[None])[0, 2] > table + HEIGHT + 0.04:
                return Start(joints, upright((*OUT_OF_SIGHT, table)), np.tile(hinge, (len(PARTS), 1)))
        raise InputError("door: no start pose has the hand above the cabinet; raise start.joints_deg")

    def points(self, worlds: Array) -> Array:
        hinges = worlds["prop_joints"][:, :3]
        angles = worlds["prop_joints"][:, 3]
        level = complex(*HOOK[:2]) * np.exp(-1j * angles)
        hooks = hinges + np.column_stack((level.real, level.imag, np.full(len(worlds), HOOK[2])))
        return np.stack((hooks, hinges), axis=1)

    def measure(self, joints: Array, closed: Array, points: Array) -> tuple[Array, Array]:
        hooks = points[:, 0]
        hinges = points[:, 1]
        angles = math.atan2(HOOK[1], HOOK[0]) - np.arctan2(*(hooks - hinges).T[1::-1])
        offsets = hooks - self.arm.grasp_points(joints)
        distances = np.linalg.norm(offsets, axis=1)
        aside = np.hypot(*offsets.T[:2])
        too_low = (np.clip(2 * (aside - 0.03), 0, 0.06) + offsets[:, 2]).clip(0)  # the way into the loop is from above
        return ANGLE_WEIGHT * angles - distances - too_low, (angles >= OPEN) & (distances < AT_HANDLE)
