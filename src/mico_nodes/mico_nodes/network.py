"""Keeps ROS and Gazebo traffic on this computer."""

import os


def stay_on_localhost() -> None:
    """For this process and its children, unless MICO_ALLOW_NETWORK=1.

    The discovery range is overridden, not defaulted: Jazzy's setup.bash sets it to SUBNET for everybody.
    """
    if os.environ.get("MICO_ALLOW_NETWORK") != "1":
        os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", GZ_IP="127.0.0.1")
        for reaches_out in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "GZ_RELAY"):
            os.environ.pop(reaches_out, None)
