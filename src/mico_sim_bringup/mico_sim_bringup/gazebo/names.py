"""The names in the generated Gazebo world. Launch files import this too."""

NAME = "mico"
ARM = "arm"
CUBE = "cube"
PROP = "prop"
IMAGE_TOPIC = "/camera/image"
TRIGGER_TOPIC = "/camera/trigger"
CUBE_TOPIC = f"/model/{CUBE}/pose"
