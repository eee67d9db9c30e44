# Agent A, where the oracle plays a share ε of the episodes.
extends: thesis-agent-a
oracle_episodes: true
