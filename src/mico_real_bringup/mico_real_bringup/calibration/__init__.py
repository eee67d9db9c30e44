"""Finds the camera from frames of the arm in known poses. It needs no ROS; docs/calibration.md has the method."""
