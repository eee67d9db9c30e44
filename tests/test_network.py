"""Nothing that can move the arm listens beyond loopback, unless the user opts out."""

import os
import sys
from types import SimpleNamespace

import psutil
import pytest
from conftest import MICO, assert_refused
from ros_tools import Probe, node_command, plain_shell, started
from std_msgs.msg import String

from mico_nodes import network

# Stands in for the driver: a ROS program that knows nothing of us.
DRIVER = """
import sys, rclpy
from std_msgs.msg import String
rclpy.init()
node = rclpy.create_node("driver")
publisher = node.create_publisher(String, sys.argv[1], 1)
node.create_timer(0.1, lambda: publisher.publish(String()))
rclpy.spin(node)
"""


def addresses(process):
    return {socket.laddr.ip for socket in psutil.Process(process.pid).net_connections("inet")}


def test_a_node_listens_on_loopback_whatever_the_shell_says():
    shell = plain_shell(ROS_STATIC_PEERS="127.0.0.2")
    with Probe() as probe:
        words = *node_command("camera")[1:], "--ros-args", "-r", f"__ns:={probe.namespace}"
        with started(sys.executable, *words, env=shell) as camera:
            probe.until(lambda: probe.node.count_publishers("camera/observation") or camera.poll() is not None)
            assert addresses(camera) == {"127.0.0.1"}


def test_an_open_driver_is_named_and_other_open_programs_are_not(monkeypatch):
    with Probe() as probe:
        open_topic, closed_topic = f"{probe.namespace}/open", f"{probe.namespace}/closed"
        heard = [probe.collect(String, topic) for topic in (open_topic, closed_topic)]
        with (
            started(sys.executable, "-c", DRIVER, open_topic, env=plain_shell()),
            started(*MICO, "localhost", sys.executable, "-c", DRIVER, closed_topic, env=plain_shell()) as closed,
        ):
            probe.until(lambda: all(heard))
            assert addresses(closed) == {"127.0.0.1"}
            assert network.exposure(probe.node, closed_topic) is None
            assert "is open to the network" in network.exposure(probe.node, open_topic)
            monkeypatch.setenv(network.OPT_OUT, "1")
            assert network.exposure(probe.node, open_topic) is None


def test_a_socket_whose_owner_is_hidden_may_be_the_drivers(monkeypatch):
    hidden = SimpleNamespace(pid=None, laddr=SimpleNamespace(ip="0.0.0.0", port=7410))
    monkeypatch.setattr(network, "_open_sockets", lambda domain: [hidden])
    with Probe() as probe:
        probe.node.create_publisher(String, "feedback", 1)
        assert "may be probe" in network.exposure(probe.node, f"{probe.namespace}/feedback")


@pytest.mark.parametrize(("allowed", "expected"), [("", "SYSTEM_DEFAULT"), ("1", "SUBNET")])
def test_the_users_settings_hold_only_if_they_opt_out(monkeypatch, allowed, expected):
    monkeypatch.setattr(os, "environ", {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", network.OPT_OUT: allowed})
    network.stay_on_localhost()
    assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == expected


def test_localhost_names_a_missing_program(mico):
    assert_refused(mico("localhost", "ros3", "launch"), "ros3")
