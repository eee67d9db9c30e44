# What a URDF does not say about the Kinova Mico. Lengths are in metres and angles in radians.
urdf: mico.urdf.xacro
hand: m1n6s200_end_effector  # its z axis points out between the fingers, which close along x
grasp_depth: 0.035  # beyond the hand's frame: where the closed finger pads meet
gripper:
  joints: [m1n6s200_joint_finger_1, m1n6s200_joint_finger_2]
  open: 0.3
  longest: 1.0  # here the fingers reach 20 mm further than when open
  closed: 1.4
first_moving_link: m1n6s200_link_2  # those before it only spin in place

# What an eye learns to find. `nearness` is how well a landmark's shift in the image stands for that of an object.
landmarks:
  - {link: m1n6s200_end_effector, position: [0, 0, -0.07], nearness: 1.0}  # the palm
  - {link: m1n6s200_end_effector, position: [0, 0, 0.02], nearness: 1.0}  # between the fingertips
  - {link: m1n6s200_link_4, position: [0, 0, 0], nearness: 0.3}  # the wrist
  - {link: m1n6s200_link_2, position: [0, 0, 0], nearness: 0.1}  # the shoulder
  - {link: m1n6s200_link_base, position: [0, 0, 0.16], nearness: 0.1}  # the column, above the highest table

# Capsules that the arm can fold back into, each with the first link that reaches it.
trunk:
  - start: {link: m1n6s200_link_base, position: [0, 0, 0]}  # the column
    end: {link: m1n6s200_link_2, position: [0, 0, 0]}
    radius: 0.045
    reached_by: m1n6s200_link_4
  - start: {link: m1n6s200_link_2, position: [0, 0, -0.024]}  # the upper arm
    end: {link: m1n6s200_link_2, position: [0, -0.29, -0.024]}
    radius: 0.045
    reached_by: m1n6s200_link_6
