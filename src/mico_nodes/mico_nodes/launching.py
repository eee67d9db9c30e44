"""What the launch files share. `ros2` runs them in the system's Python, so this imports nothing that pip installs.

Whatever needs more is done by the bringup's `preparing`, in the nodes' Python.
"""

import atexit
import difflib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ament_index_python import get_package_prefix, get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from mico_nodes.plan import Plan, Request

OWN_TF = [("/tf", "tf"), ("/tf_static", "tf_static")]  # apart from other graphs', and from the Kinova driver's
LAUNCHS_OWN = ("launch-prefix", "launch-prefix-filter", "emulate_tty", "sigterm_timeout", "sigkill_timeout")


class LaunchError(RuntimeError):
    """Ends the launch with a non-zero exit. The message is one line that names the cause."""


def switch(name: str, default: bool, description: str) -> DeclareLaunchArgument:
    choices = ["true", "false", "True", "False"]
    return DeclareLaunchArgument(name, default_value=str(default).lower(), choices=choices, description=description)


def is_on(context: LaunchContext, name: str) -> bool:
    return bool(context.launch_configurations[name].lower() == "true")


def viewing_arguments() -> list[DeclareLaunchArgument]:
    return [
        switch("rviz", bool(os.environ.get("DISPLAY")), "Show rviz; by default, if there is a display"),
        DeclareLaunchArgument("params", default_value="", description="A parameter file for the nodes"),
    ]


def _refuse_unknown(context: LaunchContext, launch_file: str, names: list[str]) -> None:
    """launch ignores them, `dryrun:=true` too. A launch file that includes ours may have arguments of its own."""
    if any(Path(word).name == launch_file for word in sys.argv):
        for name in (word.partition(":=")[0] for word in context.argv):
            if name not in (*names, *LAUNCHS_OWN):
                close = difflib.get_close_matches(name, names, n=1)
                hint = f"did you mean '{close[0]}'?" if close else f"it has {', '.join(names)}"
                raise LaunchError(f"{launch_file} has no argument '{name}'; {hint}")


def _prepared(package: str, launch_file: str, arguments: dict[str, str], given: list[str]) -> Plan:
    folder = tempfile.mkdtemp(prefix="mico-")
    atexit.register(shutil.rmtree, folder)
    request = Request(launch_file, arguments, given, folder)
    print("Checking the arguments and preparing the graph.", flush=True)
    executable = Path(get_package_prefix("mico_nodes"), "lib", "mico_nodes", "node")
    subprocess.run([executable, f"{package}.preparing:main", request.to_json()], check=False)
    if not request.answer_file.exists():
        raise LaunchError("nothing was started")
    if "refusal" in (answer := json.loads(request.answer_file.read_text())):
        raise LaunchError(answer["refusal"])
    return Plan(**answer)


def describe(
    package: str,
    launch_file: str,
    arguments: list[DeclareLaunchArgument],
    actions: Callable[[LaunchContext, Plan], list[Any]],
) -> LaunchDescription:
    """Has `package` check the arguments and make a plan. `actions` then start it."""
    names = [argument.name for argument in arguments]
    given: list[str] = []

    def before_defaults(context: LaunchContext) -> None:
        _refuse_unknown(context, launch_file, names)
        given[:] = [name for name in names if context.launch_configurations.get(name)]

    def start(context: LaunchContext) -> list[Any]:
        plan = _prepared(package, launch_file, {name: context.launch_configurations[name] for name in names}, given)
        for name in os.environ.keys() & plan.removed_variables:
            del os.environ[name]
        os.environ.update(plan.variables)
        return actions(context, plan)

    return LaunchDescription([OpaqueFunction(function=before_defaults), *arguments, OpaqueFunction(function=start)])


def part_arguments() -> list[DeclareLaunchArgument]:
    """Of each launch file in mico_launch."""
    return [
        DeclareLaunchArgument("plan", description="A mico_nodes.plan.Plan, as JSON"),
        DeclareLaunchArgument("clock", default_value="clock", description="The topic of simulated time"),
    ]


def plan_of_part(context: LaunchContext) -> Plan:
    return Plan(**json.loads(context.launch_configurations["plan"]))


def parts(context: LaunchContext, plan: Plan, clock: str = "clock") -> list[IncludeLaunchDescription]:
    """The graph, and rviz if it is wanted."""
    files = ("graph.launch.py", "rviz.launch.py") if is_on(context, "rviz") else ("graph.launch.py",)
    folder = get_package_share_path("mico_launch")
    arguments = [("plan", json.dumps(vars(plan))), ("clock", clock)]
    return [IncludeLaunchDescription(str(folder / file), launch_arguments=arguments) for file in files]


def essential(name: str, may_finish: bool = False) -> dict[str, Any]:
    """Options for a process that the launch cannot go on without. If it fails, the launch exits non-zero."""

    def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
        if context.is_shutdown:
            return None
        if event.returncode:
            raise LaunchError(f"{name} died with exit code {event.returncode}")
        return None if may_finish else Shutdown(reason=f"{name} has finished")

    return {"output": "screen", "on_exit": on_exit, "sigterm_timeout": "30"}  # time to save a checkpoint


def our_node(name: str, target: str, **options: Any) -> Node:
    """An entry of graph.py."""
    return Node(package="mico_nodes", executable="node", arguments=[target], exec_name=name, **options)


def state_publisher(plan: Plan) -> Node:
    description = ParameterValue(Path(plan.description_file).read_text(), value_type=str)
    return Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        parameters=[{"robot_description": description, "use_sim_time": plan.use_sim_time}],
        remappings=[("/clock", "clock"), *OWN_TF],
    )
