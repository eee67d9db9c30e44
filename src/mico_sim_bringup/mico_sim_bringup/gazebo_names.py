"""The names in the generated Gazebo world. Launch files import this too."""

NAME, ARM, CUBE, PROP = "mico", "arm", "cube", "prop"
IMAGE_TOPIC, TRIGGER_TOPIC, CUBE_TOPIC = "/camera/image", "/camera/trigger", f"/model/{CUBE}/pose"
