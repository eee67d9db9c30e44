"""The Kinova driver's two ROS 2 ports: their names, types and units."""

import importlib
import math
from typing import Any, NamedTuple

import numpy as np

from mico_description.arm import default_arm
from mico_env.settings import InputError

ARM = default_arm()  # the one that this driver drives
JOINTS = ARM.joint_count
NODE = "m1n6s200_driver"
REAL_NAMESPACE = "/mico"  # of our nodes, by default
MOCK_NAMESPACE = "/rehearsal"
SLOT = 0.01  # s that one velocity message lasts
GAP = 2.5 * SLOT  # s between two velocities: the arm's queue has run out
POLL_TIME = 0.025  # s for which each status poll keeps the driver from its velocities; inferred from its source
RESTART_TIME = 0.07  # s by which a stalled finger goal may delay the feedback; inferred too
MAX_ACCELERATION = math.radians(200)  # per s², of any joint: Kinova's figure for the Jaco 2
CLOSED_TURNS = 6800
RADIANS_PER_TURN = math.radians(80) / CLOSED_TURNS
HOME = np.radians([275.3, 167.6, 57.4, 240.8, 82.8, 75.8])  # nominal: owners can change it


class Port(NamedTuple):
    suffix: str  # of each package's name
    joint_states: str
    driver_parameters: dict[str, Any]

    def interfaces(self) -> tuple[Any, Any, Any]:
        """The modules of messages, services and actions."""
        package = f"kinova_msgs{self.suffix}"
        try:
            msg, srv, action = (importlib.import_module(f"{package}.{kind}") for kind in ("msg", "srv", "action"))
        except ModuleNotFoundError:
            raise InputError(
                f"{package} is not installed: source the driver's workspace, or for the mock alone run "
                f"`python -m colcon build --base-paths src/mico_real_bringup/mock_interfaces/{package}`"
            ) from None
        return msg, srv, action


PORTS = {
    "rrl": Port("", "out/joint_state", {"kinova_robotType": "m1n6s200", "use_jaco_v1_fingers": False}),
    "ojijin": Port(
        "_ros2", "out/joint_states", {"robot_type": "m1n6s200", "robot_name": "m1n6s200", "use_jaco_v1_fingers": False}
    ),
}
PORT_HELP = "The driver's port: rrl is RRL-ALeRT/kinova-ros2"


def port_named(name: str) -> Port:
    if name not in PORTS:
        raise InputError(f"unknown port {name!r}; the ports are {', '.join(PORTS)}")
    return PORTS[name]


def check_mock_namespace(namespace: str) -> None:
    """At the root the mock's names would be the real driver's."""
    if namespace in ("/", REAL_NAMESPACE):
        raise InputError(f"the mock keeps away from a real arm: choose a namespace other than / and {REAL_NAMESPACE}")


def joint_fields(radians: Any) -> dict[str, float]:
    """For a JointVelocity or a JointAngles message."""
    return {f"joint{number}": math.degrees(value) for number, value in enumerate(radians, 1)}


def joint_radians(message: Any) -> Any:
    return np.radians([getattr(message, f"joint{number}") for number in range(1, JOINTS + 1)])
