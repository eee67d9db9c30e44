# ros2_control inside Gazebo. Positions are commanded because their loop closes inside the physics step.
# A velocity loop runs on the bridged clock, and overshoots by degrees when a busy machine delays that.

/**/controller_manager:
  ros__parameters:
    update_rate: 125
    # The step server checks the limits. The manager's check takes each trajectory's restart from the measured position
    # for too high a speed, and logs that as an error.
    enforce_command_limits: false
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    arm_controller:
      type: joint_trajectory_controller/JointTrajectoryController
    gripper_controller:
      type: joint_trajectory_controller/JointTrajectoryController

/**/arm_controller:
  ros__parameters:
    joints: [m1n6s200_joint_1, m1n6s200_joint_2, m1n6s200_joint_3, m1n6s200_joint_4, m1n6s200_joint_5, m1n6s200_joint_6]
    command_interfaces: [position]
    state_interfaces: [position, velocity]

/**/gripper_controller:
  ros__parameters:
    joints: [m1n6s200_joint_finger_1, m1n6s200_joint_finger_2]
    command_interfaces: [position]
    state_interfaces: [position, velocity]
