"""The Q-networks, and what they are given."""
