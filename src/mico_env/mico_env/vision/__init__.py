"""The camera: its pinhole and lens, and the image that a policy sees."""
