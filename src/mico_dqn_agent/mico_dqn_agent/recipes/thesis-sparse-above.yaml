# The sparse reward from just above the cube, with -10 for a redundant gripper action.
extends: thesis-agent-a
suite: above
reward: penalised
