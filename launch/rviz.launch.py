"""rviz and the nodes that feed it. A bringup includes this inside its namespace, beside robot_state_publisher."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from mico_nodes.graph import VISUALIZER
from mico_nodes.launching import OWN_TF, our_node, part_arguments, plan_of_part


def nodes(context: LaunchContext) -> list[Node]:
    plan = plan_of_part(context)
    remappings = [("/clock", context.launch_configurations["clock"]), *OWN_TF]
    (entry,) = VISUALIZER.items()
    return [
        our_node(*entry, parameters=[plan.parameter_file], remappings=remappings),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["--display-config", str(Path(__file__).with_name("mico.rviz"))],
            parameters=[{"use_sim_time": plan.use_sim_time}],
            remappings=remappings,
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*part_arguments(), OpaqueFunction(function=nodes)])
