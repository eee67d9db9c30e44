"""Measure the camera, its lag and the gripper with the physical arm, and write a cell file."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument

from mico_real_bringup.launching import physical_graph


def generate_launch_description() -> LaunchDescription:
    height = "The table's surface above the underside of the arm's base, in metres. Asked for if left out"
    return physical_graph(
        "calibrate.launch.py",
        DeclareLaunchArgument("table_height", default_value="", description=height),
        DeclareLaunchArgument("out", default_value="cell.yaml", description="The cell file to write"),
        DeclareLaunchArgument("cell", default_value="", description="A cell with your object and your boxes"),
        DeclareLaunchArgument("recording", default_value="", description="A new folder. Default: runs/recording-DATE"),
    )
