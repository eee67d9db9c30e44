<?xml version="1.0"?>
<package format="3">
  <name>mico_env</name>
  <version>0.1.0</version>
  <description>The cell, motion limits, lift task, Robox simulator and Gymnasium environments.</description>
  <maintainer email="maintainers@example.org">The mico-dqn maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mico_description</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
