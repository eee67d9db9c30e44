"""The launch actions behind deploy.launch.py and calibrate.launch.py. It imports nothing that pip installs."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction
from launch_ros.actions import Node, PushRosNamespace, SetRemap

from mico_nodes.launching import describe, essential, is_on, parts, state_publisher, switch, viewing_arguments
from mico_nodes.plan import Plan


def _physical_graph(context: LaunchContext, plan: Plan) -> list[Any]:
    webcam = [] if is_on(context, "mock") else [SetRemap("camera/image_raw", context.launch_configurations["camera"])]
    graph = GroupAction([PushRosNamespace(plan.namespace), *webcam, state_publisher(plan), *parts(context, plan)])
    # Never respawned: each start opens the fingers.
    return [Node(**plan.driver, **essential("the driver")), graph] if plan.driver else [graph]


def physical_graph(launch_file: str, *arguments: DeclareLaunchArgument) -> LaunchDescription:
    common = [
        DeclareLaunchArgument("camera", default_value="/image_raw", description="The topic of the webcam's frames"),
        DeclareLaunchArgument("port", default_value="rrl", description="Of the driver: rrl is RRL-ALeRT/kinova-ros2"),
        switch("start_driver", False, "Start the driver too. It opens the fingers as it starts"),
        switch("mock", False, "Rehearse on a mock of the driver and the webcam"),
        DeclareLaunchArgument(
            "simulator", default_value="robox", choices=["robox", "gazebo"], description="The mock's"
        ),
        DeclareLaunchArgument("bench", default_value="", description="A cell file of the mock's bench, if it differs"),
        DeclareLaunchArgument("namespace", default_value="", description="Default: /mico, or /rehearsal for the mock"),
        *viewing_arguments(),
    ]
    return describe("mico_real_bringup", launch_file, [*arguments, *common], _physical_graph)
