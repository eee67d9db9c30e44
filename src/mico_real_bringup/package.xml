<?xml version="1.0"?>
<package format="3">
  <name>mico_real_bringup</name>
  <version>0.1.0</version>
  <description>The bridge to Kinova's driver, its mock, calibration, and the launch files for a physical arm.</description>
  <maintainer email="maintainers@example.org">The mico-dqn maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- kinova_msgs comes with the driver, which rosdep does not know. -->
  <exec_depend>mico_launch</exec_depend>
  <exec_depend>mico_nodes</exec_depend>
  <exec_depend>mico_sim_bringup</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
