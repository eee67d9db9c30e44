"""rviz and the nodes that feed it. A bringup includes this inside its namespace, beside robot_state_publisher."""

import json
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from mico_nodes.launching import node_parameters


def nodes(context: LaunchContext) -> list[Node]:
    settings = json.loads(context.launch_configurations["settings"])
    remappings = [("/clock", context.launch_configurations["clock"]), ("/tf", "tf"), ("/tf_static", "tf_static")]
    return [
        Node(
            package="mico_nodes",
            executable="visualizer",
            parameters=node_parameters(context, settings),
            remappings=remappings,
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["--display-config", str(Path(__file__).with_name("mico.rviz"))],
            parameters=[{"use_sim_time": settings.get("use_sim_time", False)}],
            remappings=remappings,
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("settings", description="Node parameters from mico_nodes.session, as JSON"),
            DeclareLaunchArgument("params", default_value="", description="A parameter file for the nodes"),
            DeclareLaunchArgument("clock", default_value="clock", description="The topic of simulated time"),
            OpaqueFunction(function=nodes),
        ]
    )
