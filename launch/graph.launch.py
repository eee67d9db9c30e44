"""The graph's nodes on a simulator. A bringup includes this inside its namespace."""

import json

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from mico_nodes.launching import graph_node, part_arguments
from mico_nodes.session import node_names


def nodes(context: LaunchContext) -> list[Node]:
    settings, clock = json.loads(context.launch_configurations["settings"]), context.launch_configurations["clock"]
    return [graph_node(context, "mico_nodes", name, settings, clock) for name in node_names(settings)]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*part_arguments(), OpaqueFunction(function=nodes)])
