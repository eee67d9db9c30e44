"""The Kinova Mico m1n6s200: its xacro, and the geometry and kinematics read from it."""
