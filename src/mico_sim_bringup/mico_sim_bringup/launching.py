"""The launch actions behind train.launch.py and play.launch.py. It imports nothing that pip installs."""

import os
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, GroupAction
from launch_ros.actions import Node, PushRosNamespace

from mico_nodes.launching import describe, essential, is_on, our_node, parts, state_publisher, switch, viewing_arguments
from mico_nodes.plan import Plan
from mico_sim_bringup.gazebo.names import CUBE_TOPIC, IMAGE_TOPIC, NAME
from mico_sim_bringup.graph import BEHIND_ROS_GZ

PACKAGE = "mico_sim_bringup"
CONTROLLERS = ("joint_state_broadcaster", "arm_controller", "gripper_controller")
SPAWNER_TIMEOUT = "300"  # s: a slow machine's Gazebo takes long over its first frame
# Gazebo's name, the types in the bridge's notation, the graph's name
BRIDGED = (
    ("/clock", "rosgraph_msgs/msg/Clock[gz.msgs.Clock", "clock"),
    (IMAGE_TOPIC, "sensor_msgs/msg/Image[gz.msgs.Image", "camera/image_raw"),
    (CUBE_TOPIC, "geometry_msgs/msg/PoseStamped[gz.msgs.Pose", "gazebo/object_pose"),
    (f"/world/{NAME}/set_pose", "ros_gz_interfaces/srv/SetEntityPose", "gazebo/set_pose"),
)


def _spawner() -> Node:
    """The controller manager hands neither its parameters nor its remappings to the controllers."""
    parameters = "--param-file", str(get_package_share_path(PACKAGE) / "config" / "controllers.yaml")
    own_clock = "--controller-ros-args", "-r /clock:=clock"
    timeouts = "--switch-timeout", SPAWNER_TIMEOUT, "--service-call-timeout", SPAWNER_TIMEOUT
    return Node(
        package="controller_manager",
        executable="spawner",
        arguments=[*CONTROLLERS, *parameters, *own_clock, *timeouts],
        **essential("the controllers' spawner", may_finish=True),
    )


def _gazebo(context: LaunchContext, world_file: str) -> list[Any]:
    os.environ["GZ_PARTITION"] = Path(world_file).parent.name  # apart from any other Gazebo on this machine
    plugins = os.pathsep.join(filter(None, map(os.environ.get, ("GZ_SIM_SYSTEM_PLUGIN_PATH", "LD_LIBRARY_PATH"))))
    # Not gz_sim.launch.py: it goes through a shell, which keeps launch's signals from reaching the server.
    server = ExecuteProcess(
        cmd=["gz", "sim", "-r", "-s", "--headless-rendering", world_file],
        name="gazebo",
        additional_env={"GZ_SIM_SYSTEM_PLUGIN_PATH": plugins},
        **essential("Gazebo"),
    )
    window = [] if is_on(context, "headless") else [ExecuteProcess(cmd=["gz", "sim", "-g"], name="gazebo_gui")]
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        arguments=[f"{name}@{types}" for name, types, _ in BRIDGED],
        remappings=[(name, ours) for name, _, ours in BRIDGED],
        **essential("the bridge"),
    )
    adapters = [our_node(name, target, **essential(name)) for name, target in BEHIND_ROS_GZ.items()]
    return [server, *window, bridge, _spawner(), *adapters]


def _simulation(context: LaunchContext, plan: Plan) -> list[Any]:
    simulator = _gazebo(context, plan.world_file) if plan.world_file else []  # Robox is one of the plan's nodes
    clock = "frame_clock" if plan.world_file else "clock"
    graph = [PushRosNamespace(plan.namespace), *simulator, state_publisher(plan), *parts(context, plan, clock)]
    return [GroupAction(graph)]


def simulation(launch_file: str, *arguments: DeclareLaunchArgument) -> LaunchDescription:
    common = [
        DeclareLaunchArgument("episodes", default_value="20", description="How many episodes to score"),
        switch("headless", True, "Leave out Gazebo's own window"),
        DeclareLaunchArgument("meshes", default_value="", description="Kinova's meshes folder, to draw the arm with"),
        DeclareLaunchArgument("namespace", default_value="/", description="Of the whole graph, clock and tf included"),
        *viewing_arguments(),
    ]
    return describe(PACKAGE, launch_file, [*arguments, *common], _simulation)
