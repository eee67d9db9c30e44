"""Fits the camera to frames of the arm in known poses."""
