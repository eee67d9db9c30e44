"""The one executable behind every node: `node MODULE:CLASS [ROS arguments]`. Its imports come late, to be guarded."""

import os
import pkgutil
import signal
import sys


def main() -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(0))  # until a node has something to save or to stop
    try:
        from mico_nodes.network import stay_on_localhost

        stay_on_localhost()  # importing rclpy loads the middleware
        from mico_nodes.node import Node, run_node

        target = pkgutil.resolve_name(sys.argv.pop(1))
        run_node(target) if isinstance(target, type) and issubclass(target, Node) else target()
    except ModuleNotFoundError as error:
        sys.exit(
            f"{sys.executable} lacks {error.name}: activate the venv, install requirements.txt, "
            "delete build/ and install/, and run `python -m colcon build`, as docs/ros.md says"
        )
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # launch may repeat a Ctrl-C, and would report a death
    sys.stdout.flush()
    os._exit(0)  # Gazebo's threads would call into Python while it shuts down


if __name__ == "__main__":
    main()
