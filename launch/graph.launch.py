"""The nodes that are the same on every back end. A bringup includes this inside its namespace."""

import json

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from mico_nodes.launching import essential, node_parameters
from mico_nodes.session import node_names


def nodes(context: LaunchContext) -> list[Node]:
    settings = json.loads(context.launch_configurations["settings"])
    return [
        Node(
            package="mico_nodes",
            executable=name,
            parameters=node_parameters(context, settings),
            remappings=[("/clock", context.launch_configurations["clock"])],
            **essential(name),
        )
        for name in node_names(settings)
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
