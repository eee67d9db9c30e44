# Agent A, with the joint angles and the gripper's state as inputs too.
extends: thesis-agent-a
image_only: false
