"""Success without the cube's true pose."""

import numpy as np

from mico_description.vectors import Array
from mico_env import lift
from mico_env.cell import Cell
from mico_env.grip import Grip, judge_grip

SAG = 0.03  # m by which a cube may slide towards the fingertips


def is_lifted(cell: Cell, grasp: Array, positions: Array) -> bool:
    """From the joints at which the fingers closed, and all eight positions now."""
    before, now = lift.hand_states(np.array([grasp, positions[:6]]))[:, 2]
    return judge_grip(cell, positions[6:]) == Grip.HOLDING and bool(now - before >= lift.LIFT_HEIGHT + SAG)
