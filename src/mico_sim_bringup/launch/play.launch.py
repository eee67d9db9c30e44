"""Score a trained policy in Gazebo or Robox."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument

from mico_sim_bringup.launching import simulation


def generate_launch_description() -> LaunchDescription:
    return simulation(
        "play.launch.py",
        DeclareLaunchArgument("run", default_value="", description="A run folder; empty for the shipped policy"),
        DeclareLaunchArgument("backend", default_value="gazebo", choices=["gazebo", "robox"], description="Simulator"),
    )
