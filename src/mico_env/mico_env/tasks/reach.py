"""Bring the grasp point to a random point, after Gu et al. (2016)."""

import numpy as np

from mico_description.vectors import Array
from mico_env.robox.props import Furniture, Prop
from mico_env.shapes import SPHERE
from mico_env.specs import ObservationKind
from mico_env.task import HandTask, Start, upright

LOW = (-0.2, -0.12, 0.05)  # m from a cube in the middle of its area, as is the next
HIGH = (0.2, 0.1, 0.33)
WITHIN = 0.05  # m
NEAREST_START = 0.12  # m
DOT = Prop(SPHERE, (0.032,) * 3, 0.02, "drawn")  # on the floating cube that marks the point: one shows on any wall


class Reach(HandTask):
    default_observation: ObservationKind = "state"
    step_limits = {"discrete": 200, "continuous": 50}
    hold_seconds = 0.0
    furniture = Furniture((DOT,), is_object_solid=False)

    def draw(self, rng: np.random.Generator) -> Start:
        joints = super().draw(rng).joints
        target = hand = self.arm.grasp_points(joints[None])[0]
        while np.linalg.norm(target - hand) < NEAREST_START:
            target = self.cell.area_center + rng.uniform(LOW, HIGH)
        return Start(joints, upright(target), upright(target)[None])

    def measure(self, joints: Array, closed: Array, points: Array) -> tuple[Array, Array]:
        distances = np.linalg.norm(points[:, 0] - self.arm.grasp_points(joints), axis=1)
        return -distances, distances < WITHIN
