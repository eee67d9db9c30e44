"""The launch actions behind train.launch.py and play.launch.py: a simulator, the graph and rviz."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from ament_index_python import get_package_share_path
from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, ExecuteProcess
from launch_ros.actions import Node, PushRosNamespace

from mico_env.actions import FINGER_OPEN
from mico_env.cell import Cell
from mico_nodes.launching import (
    argument,
    episode_count,
    essential,
    included,
    node_parameters,
    state_publisher,
    switch,
    temporary_folder,
    viewing_arguments,
)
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


def common_arguments() -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument("episodes", default_value="20", description="How many episodes to score"),
        switch("headless", True, "Leave out Gazebo's own window"),
        DeclareLaunchArgument("meshes", default_value="", description="Kinova's meshes folder, to draw the arm with"),
        DeclareLaunchArgument("namespace", default_value="/", description="Of the whole graph, clock and tf included"),
        *viewing_arguments(),
    ]


def _gazebo(context: LaunchContext, cell: Cell, namespace: str, meshes: Path | None) -> list[Any]:
    folder = temporary_folder()
    controllers = str(get_package_share_path("mico_sim_bringup") / "config" / "controllers.yaml")
    start = " ".join(map(str, [*np.radians(cell.start.joints_deg), FINGER_OPEN]))
    control = {"controllers": controllers, "namespace": namespace, "start": start}
    world_file = world.write_world(folder, cell, "plain", meshes, control=control)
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
        state_publisher(meshes, use_sim_time=True, **control),
    ]


def simulation(context: LaunchContext, backend: str, cell: Cell, settings: dict[str, Any]) -> list[Any]:
    """`settings` are the nodes' parameters, from `mico_nodes.session`."""
    stay_on_localhost()
    namespace, meshes = checked_namespace(argument(context, "namespace") or "/"), argument(context, "meshes", Path)
    if meshes:
        meshes = mesh_files(meshes.resolve())[0].parent
    settings = {**settings, "episodes": episode_count(context), "use_sim_time": True, "ideal_lens": True}
    if backend == "gazebo":
        simulator, clock = _gazebo(context, cell, namespace, meshes), "frame_clock"
    else:
        parameters = node_parameters(context, {"cell": settings["cell"], "real_time": argument(context, "rviz", bool)})
        robox = Node(
            package="mico_sim_bringup", executable="robox_backend", parameters=parameters, **essential("Robox")
        )
        simulator, clock = [robox, state_publisher(meshes, use_sim_time=True)], "clock"
    parts = ("graph", "rviz") if argument(context, "rviz", bool) else ("graph",)
    return [PushRosNamespace(namespace), *simulator, *(included(part, settings, clock) for part in parts)]
