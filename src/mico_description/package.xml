<?xml version="1.0"?>
<package format="3">
  <name>mico_description</name>
  <version>0.1.0</version>
  <description>The Kinova Mico from primitives: xacro, ros2_control tags and kinematics.</description>
  <maintainer email="maintainers@example.org">The mico-dqn maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>xacro</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
