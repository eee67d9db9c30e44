<?xml version="1.0"?>
<!-- The Kinova Mico m1n6s200 from boxes and cylinders. Names and frames are those of Kinova's driver. -->
<robot name="mico" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <!-- URI of a folder with Kinova's STL files, to draw those instead of the primitives. -->
  <xacro:arg name="meshes" default=""/>
  <!-- A controller_manager parameter file. Giving one adds the gz_ros2_control tags. -->
  <xacro:arg name="controllers" default=""/>
  <xacro:arg name="namespace" default="/"/>
  <!-- Six joint angles and the finger angle, in rad, at which gz_ros2_control starts. -->
  <xacro:arg name="start" default="4.5 3.7 1.8 5.9 1.4 5.7 0.3"/>

  <xacro:property name="meshes" value="$(arg meshes)"/>
  <xacro:property name="controllers" value="$(arg controllers)"/>
  <xacro:property name="p" value="m1n6s200_"/>

  <material name="carbon"><color rgba="0.1 0.1 0.11 1"/></material>
  <material name="grey"><color rgba="0.5 0.5 0.5 1"/></material>

  <xacro:macro name="shape" params="xyz rpy material *geometry">
    <xacro:unless value="${bool(meshes)}">
      <visual>
        <origin xyz="${xyz}" rpy="${rpy}"/>
        <geometry><xacro:insert_block name="geometry"/></geometry>
        <material name="${material}"/>
      </visual>
    </xacro:unless>
    <collision>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="geometry"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="box" params="xyz size yaw:=0 material:=carbon">
    <xacro:shape xyz="${xyz}" rpy="0 0 ${yaw}" material="${material}"><box size="${size}"/></xacro:shape>
  </xacro:macro>

  <xacro:macro name="cylinder" params="xyz radius length roll:=0">
    <xacro:shape xyz="${xyz}" rpy="${roll} 0 0" material="carbon">
      <cylinder radius="${radius}" length="${length}"/>
    </xacro:shape>
  </xacro:macro>

  <!-- Inertia is that of a ball of radius `bulk`: the joints are position-controlled, so little depends on it. -->
  <xacro:macro name="part" params="name mesh mass centre bulk material:=carbon **shapes">
    <link name="${p}link_${name}">
      <xacro:insert_block name="shapes"/>
      <xacro:if value="${bool(meshes)}">
        <visual>
          <geometry><mesh filename="${meshes}/${mesh}.STL"/></geometry>
          <material name="${material}"/>
        </visual>
      </xacro:if>
      <xacro:property name="moment" value="${0.4 * mass * bulk**2}"/>
      <inertial>
        <origin xyz="${centre}"/>
        <mass value="${mass}"/>
        <inertia ixx="${moment}" iyy="${moment}" izz="${moment}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
    </link>
  </xacro:macro>

  <!-- Angles here are in degrees. A joint without a range turns without end. -->
  <xacro:macro name="hinge" params="name parent xyz roll pitch yaw speed effort low:=0 high:=0">
    <joint name="${p}joint_${name}" type="${'revolute' if high else 'continuous'}">
      <parent link="${p}link_${parent}"/>
      <child link="${p}link_${name}"/>
      <origin xyz="${xyz}" rpy="${radians(roll)} ${radians(pitch)} ${radians(yaw)}"/>
      <axis xyz="0 0 1"/>
      <xacro:if value="${high}">
        <limit effort="${effort}" velocity="${radians(speed)}" lower="${radians(low)}" upper="${radians(high)}"/>
      </xacro:if>
      <xacro:unless value="${high}">
        <limit effort="${effort}" velocity="${radians(speed)}"/>
      </xacro:unless>
    </joint>
  </xacro:macro>

  <xacro:macro name="weld" params="name parent child xyz rpy:='0 0 0'">
    <joint name="${p}joint_${name}" type="fixed">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}" rpy="${rpy}"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="wrist" params="name">
    <xacro:part name="${name}" mesh="wrist" mass="0.43" centre="0 -0.015 -0.04" bulk="0.04">
      <shapes>
        <xacro:cylinder xyz="0 0 -0.021" radius="0.0315" length="0.042"/>
        <xacro:cylinder xyz="0 -0.0188 -0.0536" radius="0.0315" length="0.042" roll="${-pi / 3}"/>
      </shapes>
    </xacro:part>
  </xacro:macro>

  <!-- The real fingertips curl on a spring; these stay straight. -->
  <xacro:macro name="finger" params="number side">
    <xacro:hinge name="finger_${number}" parent="6" xyz="-0.0025 ${side * 0.03095} -0.11482"
                 roll="-90" pitch="37.2" yaw="${side * 90}" speed="57.3" effort="2" high="86.5"/>
    <xacro:part name="finger_${number}" mesh="finger_proximal" mass="0.03" centre="0.022 0 0" bulk="0.03" material="grey">
      <shapes><xacro:box xyz="0.021 -0.009 0" size="0.048 0.021 0.023" material="grey"/></shapes>
    </xacro:part>
    <xacro:weld name="finger_tip_${number}" parent="${p}link_finger_${number}"
                child="${p}link_finger_tip_${number}" xyz="0.044 -0.003 0"/>
    <xacro:part name="finger_tip_${number}" mesh="finger_distal" mass="0.02" centre="0.02 0 0" bulk="0.03" material="grey">
      <shapes><xacro:box xyz="0.0215 -0.0042 0" size="0.043 0.01 0.022" yaw="-0.16" material="grey"/></shapes>
    </xacro:part>
    <gazebo reference="${p}link_finger_${number}"><mu1>1</mu1><mu2>1</mu2></gazebo>
    <gazebo reference="${p}link_finger_tip_${number}"><mu1>1</mu1><mu2>1</mu2></gazebo>
  </xacro:macro>

  <link name="world"/>
  <xacro:weld name="base" parent="world" child="${p}link_base" xyz="0 0 0"/>
  <xacro:part name="base" mesh="base" mass="0.47" centre="0 0 0.1" bulk="0.06">
    <shapes><xacro:cylinder xyz="0 0 0.079" radius="0.041" length="0.156"/></shapes>
  </xacro:part>

  <xacro:hinge name="1" parent="base" xyz="0 0 0.15675" roll="0" pitch="180" yaw="0" speed="36" effort="40"/>
  <xacro:part name="1" mesh="shoulder" mass="0.75" centre="0 0 -0.06" bulk="0.06">
    <shapes>
      <xacro:cylinder xyz="0 0 -0.025" radius="0.041" length="0.05"/>
      <xacro:box xyz="0 -0.024 -0.075" size="0.072 0.03 0.06"/>
      <xacro:cylinder xyz="0 -0.0198 -0.11875" radius="0.041" length="0.043" roll="${pi / 2}"/>
    </shapes>
  </xacro:part>

  <xacro:hinge name="2" parent="1" xyz="0 0.0016 -0.11875" roll="-90" pitch="0" yaw="180"
               speed="36" effort="80" low="50" high="310"/>
  <xacro:part name="2" mesh="arm_mico" mass="0.86" centre="0 -0.145 -0.02" bulk="0.1">
    <shapes>
      <xacro:cylinder xyz="0 0 -0.021" radius="0.041" length="0.042"/>
      <xacro:box xyz="0 -0.145 -0.026" size="0.07 0.29 0.03"/>
      <xacro:cylinder xyz="0 -0.29 -0.021" radius="0.041" length="0.042"/>
    </shapes>
  </xacro:part>

  <xacro:hinge name="3" parent="2" xyz="0 -0.29 0" roll="0" pitch="180" yaw="0"
               speed="36" effort="40" low="35" high="325"/>
  <xacro:part name="3" mesh="forearm_mico" mass="0.61" centre="0 0.046 -0.015" bulk="0.06">
    <shapes>
      <xacro:cylinder xyz="0 0 -0.021" radius="0.041" length="0.042"/>
      <xacro:box xyz="0 0.045 -0.026" size="0.066 0.06 0.026"/>
      <xacro:cylinder xyz="0 0.096 -0.0086" radius="0.0315" length="0.054" roll="${pi / 2}"/>
    </shapes>
  </xacro:part>

  <xacro:hinge name="4" parent="3" xyz="0 0.1231 -0.0086" roll="-90" pitch="0" yaw="180" speed="48" effort="20"/>
  <xacro:wrist name="4"/>
  <xacro:hinge name="5" parent="4" xyz="0 -0.03703 -0.06414" roll="60" pitch="0" yaw="180" speed="48" effort="20"/>
  <xacro:wrist name="5"/>

  <xacro:hinge name="6" parent="5" xyz="0 -0.03703 -0.06414" roll="60" pitch="0" yaw="180" speed="48" effort="20"/>
  <xacro:part name="6" mesh="hand_2finger" mass="0.7" centre="0 0 -0.06" bulk="0.05">
    <shapes>
      <xacro:cylinder xyz="0 0 -0.021" radius="0.0315" length="0.042"/>
      <xacro:box xyz="-0.004 0 -0.054" size="0.046 0.078 0.03"/>
      <xacro:box xyz="-0.003 0 -0.088" size="0.044 0.1 0.038"/>
    </shapes>
  </xacro:part>
  <xacro:finger number="1" side="1"/>
  <xacro:finger number="2" side="-1"/>

  <link name="${p}end_effector"/>
  <xacro:weld name="end_effector" parent="${p}link_6" child="${p}end_effector" xyz="0 0 -0.16" rpy="${pi} 0 ${pi / 2}"/>

  <xacro:if value="${bool(controllers)}">
    <xacro:include filename="mico.ros2_control.xacro"/>
  </xacro:if>
</robot>
