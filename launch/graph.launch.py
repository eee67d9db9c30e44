"""The graph's nodes, on any back end. A bringup includes this inside its namespace."""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from mico_nodes.launching import essential, our_node, part_arguments, plan_of_part


def nodes(context: LaunchContext) -> list[Node]:
    plan = plan_of_part(context)
    clock = context.launch_configurations["clock"]
    return [
        our_node(name, target, parameters=[plan.parameter_file], remappings=[("/clock", clock)], **essential(name))
        for name, target in plan.nodes.items()
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*part_arguments(), OpaqueFunction(function=nodes)])
