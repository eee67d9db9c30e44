"""This package's executables."""

from mico_nodes.executables import executable

gazebo_backend = executable("mico_sim_bringup.gazebo_backend")
prepare = executable("mico_sim_bringup.preparing")
robox_backend = executable("mico_sim_bringup.robox_backend")
ros_gz_adapter = executable("mico_sim_bringup.ros_gz_adapter")
