"""The bridge's parameters that shape motion and its watch, within what the arm allows."""

import math
from typing import NamedTuple, Self

from mico_nodes.node import GraphError, Node
from mico_real_bringup.driver import ARM, MAX_ACCELERATION

MAX_LAG = 0.5  # s


class Tuning(NamedTuple):
    """Radians and seconds."""

    max_speed: float
    acceleration: float
    lag: float
    torque_jump: float

    @classmethod
    def of(cls, node: Node) -> Self:
        def bounded(name: str, description: str, most: float = math.inf, may_be_zero: bool = False) -> float:
            value: float = node.parameter(name, description)
            if not (0 < value <= most and math.isfinite(value) or (may_be_zero and value == 0)):
                bound = f" and at most {most:g}" if math.isfinite(most) else ""
                raise GraphError(f"{name} must be {'at least' if may_be_zero else 'above'} 0{bound}, not {value:g}")
            return value

        top_speed = round(math.degrees(ARM.joint_speed[0]), 6)
        top_acceleration = round(math.degrees(MAX_ACCELERATION), 6)
        return cls(
            math.radians(bounded("max_speed_deg", "Of any joint, per second", top_speed)),
            math.radians(bounded("acceleration_deg", "Of the commands, per second squared", top_acceleration)),
            bounded("lag", "From a velocity command to its effect in the feedback", MAX_LAG, may_be_zero=True),
            bounded("torque_jump", "The share of a joint's rated torque that counts as a collision"),
        )
