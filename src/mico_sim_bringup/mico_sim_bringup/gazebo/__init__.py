"""Gazebo's world, and what connects to it."""
