"""Train while the arm practises in Gazebo, then score it there."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument

from mico_nodes.launching import switch
from mico_sim_bringup.launching import simulation


def generate_launch_description() -> LaunchDescription:
    return simulation(
        "train.launch.py",
        DeclareLaunchArgument("run", default_value="", description="The folder to write. Default: runs/train-DATE"),
        DeclareLaunchArgument("recipe", default_value="", description="A recipe's name or file"),
        DeclareLaunchArgument("cell", default_value="", description="A cell file"),
        DeclareLaunchArgument("seconds", default_value="", description="Of training, after start-up. Default: 300"),
        switch("resume", False, "Continue the run from its checkpoint"),
        switch("gazebo_only", False, "Learn from Gazebo's steps alone, with no Robox beside it"),
    )
