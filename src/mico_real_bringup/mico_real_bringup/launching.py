"""The launch actions behind deploy.launch.py and calibrate.launch.py: the arm or its mock, the bridge and rviz."""

import importlib.util
from pathlib import Path
from typing import Any

from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, GroupAction
from launch_ros.actions import Node, PushRosNamespace, SetRemap

from mico_env.cell import Cell
from mico_env.settings import InputError
from mico_nodes import frames
from mico_nodes.launching import (
    argument,
    essential,
    graph_node,
    included,
    state_publisher,
    switch,
    temporary_folder,
    viewing_arguments,
)
from mico_nodes.network import stay_on_localhost
from mico_nodes.session import checked_namespace
from mico_real_bringup.driver import (
    MOCK_NAMESPACE,
    NODE,
    PORT_HELP,
    PORTS,
    REAL_NAMESPACE,
    check_mock_namespace,
    graph_settings,
    port_named,
)
from mico_sim_bringup.world import write_world


def common_arguments() -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument("camera", default_value="/image_raw", description="The topic of the webcam's frames"),
        DeclareLaunchArgument("port", default_value="rrl", choices=list(PORTS), description=PORT_HELP),
        switch("start_driver", False, "Start the driver too. It opens the fingers as it starts"),
        switch("mock", False, "Rehearse on a mock of the driver and the webcam"),
        DeclareLaunchArgument(
            "simulator", default_value="robox", choices=["robox", "gazebo"], description="Behind the mock"
        ),
        DeclareLaunchArgument("bench", default_value="", description="A cell file of the mock's bench, if it differs"),
        DeclareLaunchArgument(
            "namespace", default_value="", description=f"Default: {REAL_NAMESPACE}, or {MOCK_NAMESPACE} for the mock"
        ),
        *viewing_arguments(),
    ]


def _mock(context: LaunchContext, cell: Cell, settings: dict[str, Any]) -> Node:
    bench = argument(context, "bench", Path)
    cell, settings = Cell.read(bench) if bench else cell, {**settings, "bench": str(bench.resolve()) if bench else ""}
    if argument(context, "simulator") == "gazebo":
        if not importlib.util.find_spec("gz"):
            raise InputError("simulator:=gazebo needs Gazebo's Python bindings: use `./mico run --backend mock`")
        settings["world"] = str(write_world(temporary_folder(), cell, "plain", None))
    return _node(context, "mock_driver", settings)


def _node(context: LaunchContext, name: str, settings: dict[str, Any]) -> Node:
    return graph_node(context, "mico_real_bringup", name, settings)


def physical_graph(context: LaunchContext, cell: Cell, settings: dict[str, Any], nodes: dict[str, str]) -> list[Any]:
    """`nodes` are the packages, by executable, of those that work the arm beside the camera and the step server."""
    stay_on_localhost()
    is_mock, port = argument(context, "mock", bool), port_named(argument(context, "port"))
    port.interfaces()
    namespace = checked_namespace(argument(context, "namespace") or (MOCK_NAMESPACE if is_mock else REAL_NAMESPACE))
    if is_mock:
        check_mock_namespace(namespace)
        if argument(context, "start_driver", bool):
            raise InputError("mock:=true and start_driver:=true exclude each other")
    settings = settings | graph_settings(is_mock, "console", *nodes) | {"port": argument(context, "port")}
    packages = {"camera": "mico_nodes", "joint_step_server": "mico_nodes", **nodes}
    graph = [
        PushRosNamespace(namespace),
        _mock(context, cell, settings) if is_mock else SetRemap(frames.TOPIC, argument(context, "camera")),
        _node(context, "bridge", settings),
        _node(context, "console", settings),
        *(graph_node(context, package, name, settings) for name, package in packages.items()),
    ]
    if argument(context, "rviz", bool):
        graph += [state_publisher(None, use_sim_time=False), included("rviz", settings)]
    if not argument(context, "start_driver", bool):
        return [GroupAction(graph)]
    # Never respawned: each start opens the fingers.
    driver = Node(
        package=f"kinova_driver{port.suffix}",
        executable="kinova_arm_driver",
        name=NODE,
        parameters=[port.driver_parameters],
        **essential("the driver"),
    )
    return [driver, GroupAction(graph)]
