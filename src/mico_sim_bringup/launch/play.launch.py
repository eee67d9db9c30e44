"""Score a trained policy in Gazebo or Robox."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from mico_nodes import session
from mico_nodes.launching import argument
from mico_sim_bringup.launching import common_arguments, simulation


def start(context: LaunchContext) -> list[Any]:
    run, settings = session.playing(argument(context, "run"), "play.launch.py")
    return simulation(context, argument(context, "backend"), run.cell, settings)


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("run", default_value="", description="A run folder; empty for the shipped policy"),
            DeclareLaunchArgument(
                "backend", default_value="gazebo", choices=["gazebo", "robox"], description="The simulator"
            ),
            *common_arguments(),
            OpaqueFunction(function=start),
        ]
    )
