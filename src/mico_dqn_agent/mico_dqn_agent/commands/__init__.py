"""The subcommands of `mico` that need no ROS."""
