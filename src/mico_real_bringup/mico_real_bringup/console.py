"""The keyboard of the terminal that started the launch. Capitals give orders, so that a slap on it can only halt."""

import os
import select
import termios
import tty
from typing import Any

from std_srvs.srv import Trigger

from mico_nodes.node import Node

ORDERS = {b"A": "arm", b"S": "start", b"P": "park", b"R": "release"}


def _terminal() -> int | None:
    """`ros2 launch` keeps its standard input to itself."""
    try:
        terminal = os.open("/dev/tty", os.O_RDONLY)
    except OSError:
        return None
    return terminal if os.tcgetpgrp(terminal) == os.getpgrp() else None


class Console(Node):
    heartbeat_period = 0.25

    def __init__(self) -> None:
        super().__init__("console")
        self._orders = {name: self.create_client(Trigger, name) for name in ("halt", *ORDERS.values())}

    def work(self) -> None:
        if (terminal := _terminal()) is None:
            command = f"mico operate ORDER --namespace {self.get_namespace()}"
            self.get_logger().warning(f"There is no terminal, so no key halts the arm. Use `{command}`.")
            super().work()
            return
        settings = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal)  # also drops what was typed before
            while True:
                self.spin(0.0)
                if select.select([terminal], [], [], 0.02)[0]:
                    self._give(ORDERS.get(os.read(terminal, 1024), "halt"))  # several keys at once are a slap too
        finally:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)

    def _give(self, order: str) -> None:
        if self._orders[order].service_is_ready():
            self._orders[order].call_async(Trigger.Request()).add_done_callback(self._on_reply)
        else:
            self.get_logger().info(f"cannot {order}: nothing takes that order, or its node is still starting")

    def _on_reply(self, reply: Any) -> None:
        self.get_logger().info(reply.result().message)
