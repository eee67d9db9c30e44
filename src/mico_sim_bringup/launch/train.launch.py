"""Train while the arm practises in Gazebo, then score it there."""

import time
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from mico_nodes import session
from mico_nodes.launching import argument, switch
from mico_sim_bringup.launching import common_arguments, simulation


def start(context: LaunchContext) -> list[Any]:
    run, settings = session.learning(
        argument(context, "run", Path),
        resume=argument(context, "resume", bool),
        recipe=argument(context, "recipe"),
        cell=argument(context, "cell"),
        seed=None,
        seconds=argument(context, "seconds", float),
        graph_only=argument(context, "gazebo_only", bool),
    )
    return simulation(context, "gazebo", run.cell, settings)


def generate_launch_description() -> LaunchDescription:
    new_run = time.strftime("runs/train-%Y%m%d-%H%M%S")
    return LaunchDescription(
        [
            DeclareLaunchArgument("run", default_value=new_run, description="The run folder to write"),
            DeclareLaunchArgument("recipe", default_value="", description="A recipe's name or file"),
            DeclareLaunchArgument("cell", default_value="", description="A cell file"),
            DeclareLaunchArgument("seconds", default_value="", description="How long to train. Default: five minutes"),
            switch("resume", False, "Continue the run from its checkpoint"),
            switch("gazebo_only", False, "Learn from Gazebo's steps alone, with no Robox beside it"),
            *common_arguments(),
            OpaqueFunction(function=start),
        ]
    )
