"""The bridge's line to the driver: its names, its stop and start, and velocities at the pace that it plays them."""

import time
from typing import Any

from mico_description.vectors import Array
from mico_nodes.network import exposure
from mico_nodes.node import Node
from mico_real_bringup.bridge.commanders import second_commander
from mico_real_bringup.bridge.fingers import Fingers
from mico_real_bringup.driver import PORT_HELP, SLOT, joint_fields, port_named

PERIOD = SLOT * 1.002  # s between two velocities
LATENESS = 0.002  # s: a velocity may be this late, and still no second holds more than 100


class Link:
    def __init__(self, node: Node) -> None:
        port = port_named(node.parameter("port", PORT_HELP))
        self.messages, services, actions = port.interfaces()
        self._node = node
        self._driver = node.resolve_topic_name(node.parameter("driver", "The prefix of the driver's names"))
        self.joint_topic = f"{self._driver}/{port.joint_states}"
        self.finger_topic = f"{self._driver}/out/finger_position"
        self.fingers = Fingers(node, self._driver, self.messages, actions)
        self.due = 0.0  # when the next velocity may go, on the steady clock
        self._velocities = node.create_publisher(self.messages.JointVelocity, f"{self._driver}/in/joint_velocity", 1)
        self._stop = node.create_client(services.Stop, f"{self._driver}/in/stop")
        self._start = node.create_client(services.Start, f"{self._driver}/in/start")

    def second_commander(self) -> str | None:
        return second_commander(self._node, self._driver, self.joint_topic)

    def obstacle(self) -> str | None:
        """A reason not to start the driver. Looking at this computer's sockets is too slow for a moving arm."""
        if problem := self.second_commander() or exposure(self._node, self.joint_topic):
            return problem
        if not (self._start.service_is_ready() and self._stop.service_is_ready() and self.fingers.ready()):
            return f"{self._driver} does not offer in/start, in/stop and finger_positions"
        return None

    def start(self) -> Any:
        """Returns the future of the driver's reply."""
        return self._start.call_async(self._start.srv_type.Request())

    def stop(self) -> None:
        """Erases the driver's queue, and stops the fingers."""
        self._stop.call_async(self._stop.srv_type.Request())
        self.fingers.forget()

    def send(self, velocities: Array) -> None:
        self._velocities.publish(self.messages.JointVelocity(**joint_fields(velocities)))
        self.due = max(self.due, time.monotonic() - LATENESS) + PERIOD
