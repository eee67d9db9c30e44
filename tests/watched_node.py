"""Runs a node, and notes in a file where it compiles, or loads from Numba's cache, after saying it is ready.

Usage: watched_node.py FILE MODULE:CLASS [ROS arguments]
"""

import sys
import traceback

from numba.core import event

from mico_nodes import start
from mico_nodes.node import Node


class LateCompiling(event.Listener):
    def __init__(self, path):
        self._path = path
        self._places = set()

    def on_start(self, _):
        frames = [(frame, line) for frame, line in traceback.walk_stack(None) if "/mico_" in frame.f_code.co_filename]
        owners = (frame.f_locals.get("self") for frame, _ in frames)
        if any(isinstance(owner, Node) and owner.heartbeat_period and owner.is_ready for owner in owners):
            place = " < ".join(f"{frame.f_code.co_qualname}:{line}" for frame, line in frames[:4])
            if place not in self._places:
                self._places.add(place)
                with open(self._path, "a") as file:
                    print(place, file=file)

    def on_end(self, _):
        pass


if __name__ == "__main__":
    event.register("numba:compiler_lock", LateCompiling(sys.argv.pop(1)))
    start.main()
