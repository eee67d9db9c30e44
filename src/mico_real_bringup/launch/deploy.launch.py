"""Run a policy on the physical arm, or rehearse that on the mock. Nothing moves until you arm it and start it."""

import time
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from mico_dqn_agent.files import check_unused
from mico_env.settings import InputError
from mico_nodes import session
from mico_nodes.launching import argument, episode_count, switch
from mico_real_bringup.launching import common_arguments, physical_graph


def start(context: LaunchContext) -> list[Any]:
    if not (argument(context, "run") or argument(context, "mock", bool)):
        raise InputError("a real arm needs run:=FOLDER, trained for your own cell: see calibrate.launch.py")
    run, settings = session.playing(argument(context, "run"), "deploy.launch.py")
    check_unused(results := argument(context, "results", Path) or Path(time.strftime("runs/trials-%Y%m%d-%H%M%S")))
    settings |= {
        "episodes": episode_count(context),
        "results": str(results.resolve()),
        "dry_run": argument(context, "dry_run", bool),
    }
    return physical_graph(context, run.cell, settings, {"episode_manager": "mico_real_bringup", "policy": "mico_nodes"})


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("run", default_value="", description="A run folder; the mock can do without"),
            DeclareLaunchArgument("episodes", default_value="10", description="How many trials"),
            DeclareLaunchArgument("results", default_value="", description="A new folder. Default: runs/trials-DATE"),
            switch("dry_run", False, "Only show what the policy would do"),
            *common_arguments(),
            OpaqueFunction(function=start),
        ]
    )
