<?xml version="1.0"?>
<package format="3">
  <name>mico_real_bringup</name>
  <version>0.1.0</version>
  <description>Camera calibration for a physical cell.</description>
  <maintainer email="maintainers@example.org">The mico-dqn maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mico_description</exec_depend>
  <exec_depend>mico_dqn_agent</exec_depend>
  <exec_depend>mico_env</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
