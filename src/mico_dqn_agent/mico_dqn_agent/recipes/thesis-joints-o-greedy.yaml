# The joints-only network, where the oracle plays a share ε of the episodes.
extends: thesis-joints
oracle_episodes: true
