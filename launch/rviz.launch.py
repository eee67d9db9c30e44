"""rviz and the nodes that feed it. A bringup includes this inside its namespace, beside robot_state_publisher."""

import json
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from mico_nodes.launching import OWN_TF, node_parameters, part_arguments


def nodes(context: LaunchContext) -> list[Node]:
    settings = json.loads(context.launch_configurations["settings"])
    remappings = [("/clock", context.launch_configurations["clock"]), *OWN_TF]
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
    return LaunchDescription([*part_arguments(), OpaqueFunction(function=nodes)])
