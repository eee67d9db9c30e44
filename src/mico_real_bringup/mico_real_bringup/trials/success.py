"""Success without the cube's true pose."""

from collections.abc import Callable

import numpy as np

from mico_description.vectors import Array
from mico_env import lift
from mico_env.cell import Cell
from mico_env.grip import Grip, judge_grip

SAG = 0.03  # m by which a cube may slide towards the fingertips


def is_lifted(cell: Cell, grasp: Array, positions: Array, sees_it_held: Callable[[], bool]) -> bool:
    """From the joints at which the fingers closed, and all eight positions now. The eye settles what they cannot."""
    before, now = lift.hand_states(np.array([grasp, positions[:6]]))[:, 2]
    if now - before < lift.LIFT_HEIGHT + SAG:
        return False
    grip = judge_grip(cell, positions[6:])
    return sees_it_held() if grip == Grip.UNSURE else grip == Grip.HOLDING
