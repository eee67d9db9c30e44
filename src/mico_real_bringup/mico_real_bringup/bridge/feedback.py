"""Reads the driver's joint states, and finds what makes one unfit to watch the arm by."""

import time
from typing import Any, NamedTuple

import numpy as np
from sensor_msgs.msg import JointState

from mico_description.vectors import Array
from mico_nodes.messages import arrival, joint_positions
from mico_real_bringup.bridge.watchdog import HALT_AFTER
from mico_real_bringup.driver import ARM, JOINTS


class Sample(NamedTuple):
    angles: Array | None
    torques: Array | None
    flaw: str | None  # why one of them is None


def read_sample(message: JointState, topic: str) -> Sample:
    angles = joint_positions(message, ARM)[:JOINTS]
    torques = np.array(message.effort[:JOINTS])
    if not np.isfinite(angles).all():
        return Sample(None, None, f"{topic} holds NaN, or not the joints of an m1n6s200")
    if len(torques) < JOINTS:
        lack = f"{len(torques) or 'no'} efforts for {JOINTS} joints"
    elif not np.isfinite(torques).all():
        lack = "efforts that are NaN or infinite"
    elif not torques.any():  # gravity and noise leave no sensor at exactly zero
        lack = "efforts that are all zero"
    else:
        return Sample(angles, torques, None)
    return Sample(angles, None, f"{topic} has {lack}, so collisions cannot be detected")


def steady_arrival(info: dict[str, Any]) -> float:
    """A message's arrival on the steady clock."""
    return time.monotonic() - min(max(time.time() - arrival(info), 0.0), HALT_AFTER)
