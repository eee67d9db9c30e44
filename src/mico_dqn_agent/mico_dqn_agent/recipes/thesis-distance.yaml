# A reward for being near the cube, and 100 for a lift.
extends: thesis-agent-a
reward: distance
