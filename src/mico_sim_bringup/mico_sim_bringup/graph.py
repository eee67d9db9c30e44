"""The back ends that this package adds to mico_nodes.graph."""

from mico_nodes.graph import Nodes

SIMULATED: Nodes = {"backend": "mico_sim_bringup.backend:Backend"}  # any simulator, in the node's own process
BEHIND_ROS_GZ: Nodes = {"ros_gz_adapter": "mico_sim_bringup.gazebo.ros_gz_adapter:RosGzAdapter"}
