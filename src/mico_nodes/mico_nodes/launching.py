"""What the launch files share."""

import atexit
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from mico_description.urdf import robot_description
from mico_env.settings import InputError

OWN_TF = [("/tf", "tf"), ("/tf_static", "tf_static")]  # apart from other graphs', and from the Kinova driver's


def switch(name: str, default: bool, description: str) -> DeclareLaunchArgument:
    choices = ["true", "false", "True", "False"]
    return DeclareLaunchArgument(name, default_value=str(default).lower(), choices=choices, description=description)


def _params_argument() -> DeclareLaunchArgument:
    return DeclareLaunchArgument("params", default_value="", description="A parameter file for the nodes")


def viewing_arguments() -> list[DeclareLaunchArgument]:
    rviz = switch("rviz", bool(os.environ.get("DISPLAY")), "Show rviz; by default, if there is a display")
    return [rviz, _params_argument()]


def part_arguments() -> list[DeclareLaunchArgument]:
    """Of each launch file in mico_launch."""
    return [
        DeclareLaunchArgument("settings", description="Node parameters from mico_nodes.session, as JSON"),
        DeclareLaunchArgument("clock", default_value="clock", description="The topic of simulated time"),
        _params_argument(),
    ]


def included(part: str, settings: dict[str, Any], clock: str = "clock") -> IncludeLaunchDescription:
    path = get_package_share_path("mico_launch") / f"{part}.launch.py"
    return IncludeLaunchDescription(str(path), launch_arguments=[("settings", json.dumps(settings)), ("clock", clock)])


def temporary_folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="mico-"))
    atexit.register(shutil.rmtree, folder)
    return folder


def argument(context: LaunchContext, name: str, kind: type = str) -> Any:
    """A launch argument as `kind`. An empty one is None."""
    text = context.launch_configurations[name]
    if kind is bool:
        return bool(yaml.safe_load(text))
    try:
        return kind(text) if text else None
    except ValueError:
        raise InputError(f"{name}:={text} is not a {'whole ' * (kind is int)}number") from None


def episode_count(context: LaunchContext) -> int:
    if (episodes := argument(context, "episodes", int) or 0) < 1:
        raise InputError("episodes must be at least 1")
    return int(episodes)


def essential(name: str, may_finish: bool = False) -> dict[str, Any]:
    """Options for a process that the launch cannot go on without. If it fails, the launch exits non-zero."""

    def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
        if context.is_shutdown:
            return None
        if event.returncode:
            raise InputError(f"{name} died with exit code {event.returncode}")
        return None if may_finish else Shutdown(reason=f"{name} has finished")

    return {"output": "screen", "on_exit": on_exit, "sigterm_timeout": "30"}  # time to save a checkpoint


def node_parameters(context: LaunchContext, settings: dict[str, Any]) -> list[Any]:
    """The user's `params` file, if any, then `settings`. Their types are fixed: launch would guess them from text."""
    params = argument(context, "params", Path)
    if params and not params.is_file():
        raise InputError(f"{params}: no such file")
    typed = {
        name: value if isinstance(value, list) else ParameterValue(value, value_type=type(value))
        for name, value in settings.items()
    }
    return [params, typed] if params else [typed]


def graph_node(context: LaunchContext, package: str, name: str, settings: dict[str, Any], clock: str = "clock") -> Node:
    parameters = node_parameters(context, settings)
    return Node(
        package=package, executable=name, parameters=parameters, remappings=[("/clock", clock)], **essential(name)
    )


def state_publisher(meshes: Path | None, use_sim_time: bool, **control: str) -> Node:
    description = ParameterValue(robot_description(meshes=meshes.as_uri() if meshes else "", **control), value_type=str)
    return Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        parameters=[{"robot_description": description, "use_sim_time": use_sim_time}],
        remappings=[("/clock", "clock"), *OWN_TF],
    )
