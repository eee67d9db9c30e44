"""The launch actions behind train.launch.py and play.launch.py: a simulator, the graph and rviz."""

import atexit
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from ament_index_python import get_package_share_path
from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription
from launch_ros.actions import Node, PushRosNamespace
from launch_ros.parameter_descriptions import ParameterValue

from mico_description.urdf import robot_description
from mico_env.actions import FINGER_OPEN
from mico_env.cell import Cell
from mico_env.settings import InputError
from mico_nodes.launching import argument, essential, node_parameters
from mico_nodes.network import stay_on_localhost
from mico_nodes.session import checked_namespace
from mico_sim_bringup import world
from mico_sim_bringup.meshes import mesh_files

CONTROLLERS = ("joint_state_broadcaster", "arm_controller", "gripper_controller")
# Gazebo's name, the types in the bridge's notation, the graph's name
BRIDGED = (
    ("/clock", "rosgraph_msgs/msg/Clock[gz.msgs.Clock", "clock"),
    (world.IMAGE_TOPIC, "sensor_msgs/msg/Image[gz.msgs.Image", "camera/image_raw"),
    (world.CUBE_TOPIC, "geometry_msgs/msg/PoseStamped[gz.msgs.Pose", "gazebo/object_pose"),
    (f"/world/{world.NAME}/set_pose", "ros_gz_interfaces/srv/SetEntityPose", "gazebo/set_pose"),
)


def switch(name: str, default: bool, description: str) -> DeclareLaunchArgument:
    choices = ["true", "false", "True", "False"]
    return DeclareLaunchArgument(name, default_value=str(default).lower(), choices=choices, description=description)


def common_arguments() -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument("episodes", default_value="20", description="How many episodes to score"),
        switch("headless", True, "Leave out Gazebo's own window"),
        switch("rviz", bool(os.environ.get("DISPLAY")), "Show rviz; by default, if there is a display"),
        DeclareLaunchArgument("meshes", default_value="", description="Kinova's meshes folder, to draw the arm with"),
        DeclareLaunchArgument("namespace", default_value="/", description="Of the whole graph, clock and tf included"),
        DeclareLaunchArgument("params", default_value="", description="A parameter file for the nodes"),
    ]


def _gazebo(context: LaunchContext, cell: Cell, namespace: str, meshes: Path | None) -> list[Any]:
    folder = Path(tempfile.mkdtemp(prefix="mico-"))
    atexit.register(shutil.rmtree, folder)
    controllers = str(get_package_share_path("mico_sim_bringup") / "config" / "controllers.yaml")
    start = " ".join(map(str, [*np.radians(cell.start.joints_deg), FINGER_OPEN]))
    control = {"controllers": controllers, "namespace": namespace, "start": start}
    world_file = world.write_world(folder, cell, "plain", meshes, **control)
    os.environ["GZ_PARTITION"] = folder.name  # apart from any other Gazebo on this machine
    plugins = os.pathsep.join(filter(None, map(os.environ.get, ("GZ_SIM_SYSTEM_PLUGIN_PATH", "LD_LIBRARY_PATH"))))
    # Not gz_sim.launch.py: it goes through a shell, which keeps launch's signals from reaching the server.
    server = ExecuteProcess(
        cmd=["gz", "sim", "-r", "-s", "--headless-rendering", str(world_file)],
        name="gazebo",
        additional_env={"GZ_SIM_SYSTEM_PLUGIN_PATH": plugins},
        **essential("Gazebo"),
    )
    window = [] if argument(context, "headless", bool) else [ExecuteProcess(cmd=["gz", "sim", "-g"], name="gazebo_gui")]
    return [
        server,
        *window,
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            arguments=[f"{name}@{types}" for name, types, _ in BRIDGED],
            remappings=[(name, ours) for name, _, ours in BRIDGED],
            **essential("the bridge"),
        ),
        Node(
            package="controller_manager",
            executable="spawner",
            arguments=[*CONTROLLERS, "--switch-timeout", "60", "--service-call-timeout", "60"],
            **essential("the controllers' spawner", may_finish=True),
        ),
        Node(package="mico_sim_bringup", executable="ros_gz_adapter", **essential("ros_gz_adapter")),
        _state_publisher(meshes, **control),
    ]


def _state_publisher(meshes: Path | None, **control: str) -> Node:
    description = robot_description(meshes=meshes.as_uri() if meshes else "", **control)
    return Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        parameters=[{"robot_description": ParameterValue(description, value_type=str), "use_sim_time": True}],
        remappings=[("/clock", "clock"), ("/tf", "tf"), ("/tf_static", "tf_static")],
    )


def simulation(context: LaunchContext, backend: str, cell: Cell, settings: dict[str, Any]) -> list[Any]:
    """`settings` are the nodes' parameters, from `mico_nodes.session`."""
    stay_on_localhost()
    namespace, meshes = checked_namespace(argument(context, "namespace") or "/"), argument(context, "meshes", Path)
    if meshes:
        meshes = mesh_files(meshes.resolve())[0].parent
    if (episodes := argument(context, "episodes", int) or 0) < 1:
        raise InputError("episodes must be at least 1")
    settings = {**settings, "episodes": episodes, "use_sim_time": True, "ideal_lens": True}
    if backend == "gazebo":
        simulator, clock = _gazebo(context, cell, namespace, meshes), "frame_clock"
    else:
        parameters = node_parameters(context, {"cell": settings["cell"], "real_time": argument(context, "rviz", bool)})
        robox = Node(
            package="mico_sim_bringup", executable="robox_backend", parameters=parameters, **essential("Robox")
        )
        simulator, clock = [robox, _state_publisher(meshes)], "clock"
    parts = ("graph", "rviz") if argument(context, "rviz", bool) else ("graph",)
    shared = {"settings": json.dumps(settings), "clock": clock}.items()
    folder = get_package_share_path("mico_launch")
    includes = [IncludeLaunchDescription(str(folder / f"{part}.launch.py"), launch_arguments=shared) for part in parts]
    return [PushRosNamespace(namespace), *simulator, *includes]
