"""A stand-in for the arm, its driver and a webcam, over a simulator."""
