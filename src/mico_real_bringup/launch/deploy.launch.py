"""Run a policy on the physical arm, or rehearse that on the mock. Nothing moves until you arm it and start it."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument

from mico_nodes.launching import switch
from mico_real_bringup.launching import physical_graph


def generate_launch_description() -> LaunchDescription:
    return physical_graph(
        "deploy.launch.py",
        DeclareLaunchArgument("run", default_value="", description="A run folder; the mock can do without"),
        DeclareLaunchArgument("episodes", default_value="10", description="How many trials"),
        DeclareLaunchArgument("results", default_value="", description="A new folder. Default: runs/trials-DATE"),
        switch("dry_run", False, "Only show what the policy would do"),
    )
