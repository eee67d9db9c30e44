"""Keeps ROS and Gazebo on this computer, and checks that whatever can move an arm is."""

import ipaddress
import os
from pathlib import Path
from typing import Any

import psutil

OPT_OUT = "MICO_ALLOW_NETWORK"
# Overridden, not defaulted: ROS's setup.bash opens discovery to the subnet for everybody.
LOOPBACK = {
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",  # another middleware would ignore the profile
    "FASTDDS_DEFAULT_PROFILES_FILE": str(Path(__file__).with_name("loopback.xml")),
    "SKIP_DEFAULT_XML_FILE": "1",  # a profile in the working directory
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # as the profile says
    "GZ_IP": "127.0.0.1",
}
REACHING_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS2_EASY_MODE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "GZ_RELAY",
)
FIRST_DDS_PORT = 7400
PORTS_PER_DOMAIN = 250
FAST_DDS_VENDOR = b"\x01\x0f"  # begins each of its GUIDs; bytes 4 and 5 are the low 16 bits of the process's id
PID_BITS = 0xFFFF


def is_opted_out() -> bool:
    return os.environ.get(OPT_OUT) == "1"


def stay_on_localhost() -> None:
    """For this process and its children, unless the user has opted out."""
    if not is_opted_out():
        os.environ.update(LOOPBACK)
        for name in REACHING_OUT:
            os.environ.pop(name, None)


def _open_sockets(domain: int) -> list[Any]:
    """Of that ROS domain, on any interface but loopback."""
    first = FIRST_DDS_PORT + PORTS_PER_DOMAIN * domain
    return [
        socket
        for socket in psutil.net_connections("udp")
        if socket.laddr
        and first <= socket.laddr.port < first + PORTS_PER_DOMAIN
        and not ipaddress.ip_address(socket.laddr.ip).is_loopback
    ]


def _may_own(endpoint: Any, socket: Any) -> bool:
    """True wherever that cannot be ruled out: from inside a container, say."""
    guid = bytes(endpoint.endpoint_gid)
    if socket.pid is None or not guid.startswith(FAST_DDS_VENDOR):
        return True
    return bool(int.from_bytes(guid[4:6], "little") == socket.pid & PID_BITS)


def exposure(node: Any, driver_topic: str) -> str | None:
    """A reason to refuse motion, if another computer could reach the driver or a node of `node`'s graph.

    The driver is whoever publishes `driver_topic`. Other programs, a camera or `ros2 topic`, pass nothing on.
    """
    if is_opted_out():
        return None
    reporting = node.get_publishers_info_by_topic("/diagnostics")
    ours = [endpoint for endpoint in reporting if endpoint.node_namespace == node.get_namespace()]
    endpoints = [*node.get_publishers_info_by_topic(driver_topic), *ours]
    for socket in _open_sockets(node.context.get_domain_id()):
        for endpoint in endpoints:
            if _may_own(endpoint, socket):
                owner = endpoint.node_name if socket.pid else f"a program that may be {endpoint.node_name}"
                return (
                    f"{owner} is open to the network, on {socket.laddr.ip}:{socket.laddr.port}. "
                    f"Start it as `mico localhost COMMAND`, or set {OPT_OUT}=1"
                )
    return None
