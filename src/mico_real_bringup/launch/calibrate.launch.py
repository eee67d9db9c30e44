"""Measure the camera, its lag and the gripper with the physical arm, and write a cell file."""

import sys
import time
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from mico_dqn_agent.files import check_unused
from mico_env.settings import InputError
from mico_nodes.launching import argument
from mico_real_bringup.calibrate_command import base_cell, check_out
from mico_real_bringup.launching import common_arguments, physical_graph

HEIGHT = "The table's surface above the underside of the arm's base, in metres (0 if it stands on it, negative below)"


def start(context: LaunchContext) -> list[Any]:
    out = argument(context, "out", Path) or Path("cell.yaml")
    check_out(out, force=False)
    recording = argument(context, "recording", Path) or Path(time.strftime("runs/recording-%Y%m%d-%H%M%S"))
    check_unused(recording)
    if not argument(context, "table_height") and sys.stdin.isatty():
        context.launch_configurations["table_height"] = input(f"{HEIGHT}: ").strip()
    if (height := argument(context, "table_height", float)) is None:
        raise InputError(f"measure table_height:=M. {HEIGHT}")
    cell = base_cell(argument(context, "cell", Path), height)
    recording.mkdir(parents=True, exist_ok=True)
    (recording / "cell.yaml").write_text(cell.to_yaml())
    paths = {"cell": recording / "cell.yaml", "recording": recording, "out": out}
    settings = {name: str(path.resolve()) for name, path in paths.items()}
    return physical_graph(context, cell, settings, {"calibration_recorder": "mico_real_bringup"})


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("table_height", default_value="", description=f"{HEIGHT}. Asked for if left out"),
            DeclareLaunchArgument("out", default_value="cell.yaml", description="The cell file to write"),
            DeclareLaunchArgument("cell", default_value="", description="A cell with your object and your boxes"),
            DeclareLaunchArgument(
                "recording", default_value="", description="A new folder. Default: runs/recording-DATE"
            ),
            *common_arguments(),
            OpaqueFunction(function=start),
        ]
    )
