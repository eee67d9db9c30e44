# ros2_control inside Gazebo. Both controllers command velocities and clamp them below the joints' limits:
# a joint commanded at its limit runs away under DART, and a position interface would do that at every stall.

/**/controller_manager:
  ros__parameters:
    update_rate: 125
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    arm_controller:
      type: joint_trajectory_controller/JointTrajectoryController
    gripper_controller:
      type: joint_trajectory_controller/JointTrajectoryController

/**/arm_controller:
  ros__parameters:
    joints: [m1n6s200_joint_1, m1n6s200_joint_2, m1n6s200_joint_3, m1n6s200_joint_4, m1n6s200_joint_5, m1n6s200_joint_6]
    command_interfaces: [velocity]
    state_interfaces: [position, velocity]
    gains:
      m1n6s200_joint_1: {p: 60.0, u_clamp_min: -0.6, u_clamp_max: 0.6}
      m1n6s200_joint_2: {p: 60.0, u_clamp_min: -0.6, u_clamp_max: 0.6}
      m1n6s200_joint_3: {p: 60.0, u_clamp_min: -0.6, u_clamp_max: 0.6}
      m1n6s200_joint_4: {p: 60.0, u_clamp_min: -0.8, u_clamp_max: 0.8}
      m1n6s200_joint_5: {p: 60.0, u_clamp_min: -0.8, u_clamp_max: 0.8}
      m1n6s200_joint_6: {p: 60.0, u_clamp_min: -0.8, u_clamp_max: 0.8}

/**/gripper_controller:
  ros__parameters:
    joints: [m1n6s200_joint_finger_1, m1n6s200_joint_finger_2]
    command_interfaces: [velocity]
    state_interfaces: [position, velocity]
    gains:
      m1n6s200_joint_finger_1: {p: 30.0, u_clamp_min: -0.95, u_clamp_max: 0.95}
      m1n6s200_joint_finger_2: {p: 30.0, u_clamp_min: -0.95, u_clamp_max: 0.95}
