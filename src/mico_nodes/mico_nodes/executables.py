"""This package's executables. They import their modules late, to be ready for whatever happens meanwhile."""

import importlib
import os
import signal
import sys
from collections.abc import Callable


def executable(module: str) -> Callable[[], None]:
    """The entry point that runs `module`'s `main`."""

    def start() -> None:
        signal.signal(signal.SIGINT, lambda *_: os._exit(0))  # until a node has something to save or to stop
        try:
            from mico_nodes.network import stay_on_localhost

            stay_on_localhost()  # importing rclpy loads the middleware
            importlib.import_module(module).main()
        except ModuleNotFoundError as error:
            sys.exit(
                f"{sys.executable} lacks {error.name}: activate the venv, install requirements.txt, "
                "delete build/ and install/, and run `python -m colcon build`, as docs/ros.md says"
            )
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # launch may repeat a Ctrl-C, and would report a death

    return start


camera = executable("mico_nodes.camera")
episode_manager = executable("mico_nodes.episode_manager")
joint_step_server = executable("mico_nodes.joint_step_server")
learner = executable("mico_nodes.learner")
policy = executable("mico_nodes.policy")
recorder = executable("mico_nodes.recorder")
visualizer = executable("mico_nodes.visualizer")
