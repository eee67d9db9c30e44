# Agent A in varied episodes. Start it from that agent's weights, with --init.
extends: thesis-agent-a
suite: varied
epsilon_start: 0.5
