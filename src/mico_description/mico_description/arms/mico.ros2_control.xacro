<?xml version="1.0"?>
<!-- Included by mico.urdf.xacro: puts the joints under a controller manager inside Gazebo. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="start" value="${xacro.arg('start').split()}"/>

  <xacro:macro name="controlled" params="name initial">
    <joint name="${p}joint_${name}">
      <command_interface name="position"/>
      <state_interface name="position"><param name="initial_value">${initial}</param></state_interface>
      <state_interface name="velocity"/>
    </joint>
  </xacro:macro>

  <ros2_control name="mico" type="system">
    <hardware><plugin>gz_ros2_control/GazeboSimSystem</plugin></hardware>
    <xacro:controlled name="1" initial="${start[0]}"/>
    <xacro:controlled name="2" initial="${start[1]}"/>
    <xacro:controlled name="3" initial="${start[2]}"/>
    <xacro:controlled name="4" initial="${start[3]}"/>
    <xacro:controlled name="5" initial="${start[4]}"/>
    <xacro:controlled name="6" initial="${start[5]}"/>
    <xacro:controlled name="finger_1" initial="${start[6]}"/>
    <xacro:controlled name="finger_2" initial="${start[6]}"/>
  </ros2_control>

  <gazebo>
    <plugin filename="gz_ros2_control-system" name="gz_ros2_control::GazeboSimROS2ControlPlugin">
      <parameters>${controllers}</parameters>
      <position_proportional_gain>0.5</position_proportional_gain>
      <ros>
        <namespace>$(arg namespace)</namespace>
        <xacro:if value="${xacro.arg('namespace') != '/'}"><remapping>/clock:=clock</remapping></xacro:if>
      </ros>
    </plugin>
  </gazebo>
</robot>
