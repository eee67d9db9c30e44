# No image: two dense layers on the joint angles and the gripper's state.
extends: thesis-agent-b
network: joints
