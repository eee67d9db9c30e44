<?xml version="1.0"?>
<package format="3">
  <name>mico_dqn_agent</name>
  <version>0.1.0</version>
  <description>The deep Q-network, its run folder, Policy and the mico command.</description>
  <maintainer email="maintainers@example.org">The mico-dqn maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mico_env</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
