"""A node that moves a physical arm only after the user has armed it and then said to start."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from mico_interfaces.msg import ArmStatus
from mico_nodes.messages import joint_positions
from mico_nodes.node import BACKLOG, Node
from mico_real_bringup.driver import ARM
from mico_real_bringup.reasons import DONE


class HaltedError(Exception):
    """The arm was halted, or must be. The message is the reason."""


class Supervised(Node):
    heartbeat_period = 0.25
    is_ready = False

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.status = ArmStatus(reason="the bridge has not reported")
        self.positions = np.full(len(ARM.position_names), np.nan)  # of the joints and the fingers
        self._order = ""  # the service that the user has called since arming
        self._is_running = False
        self._halt_reason = ""
        self._halts = self.create_publisher(String, "halt_request", 1)
        self.create_subscription(ArmStatus, "arm_status", self._on_status, BACKLOG)
        self.create_subscription(JointState, "joint_states", self._on_joint_state, qos_profile_sensor_data)

    def _on_joint_state(self, message: JointState) -> None:
        self.positions = joint_positions(message, ARM)

    def _on_status(self, status: ArmStatus) -> None:
        self.status = status
        if not status.armed:  # an order never outlives a halt
            self._order = ""
            self._halt_reason = status.reason

    def take_orders(self, *names: str) -> None:
        """Call once nothing is left to load, compile or wait for: from now on the arm can be armed."""
        self.is_ready = True
        for name in names:
            self.create_service(Trigger, name, lambda _, response, name=name: self._on_order(name, response))

    def _on_order(self, name: str, response: Any) -> Any:
        response.success = self.status.armed
        response.message = f"about to {name}" if self.status.armed else f"cannot {name}: arm it first"
        if response.success and self._order != "park":
            self._order = name
        return response

    def spin(self, timeout: float) -> None:
        super().spin(timeout)
        if self._is_running and not self._order:
            self._is_running = False
            raise HaltedError(self._halt_reason)

    @contextmanager
    def ordered(self, prompt: str) -> Iterator[None]:
        """Waits for an order. A halt then raises HaltedError in the block, and the arm is halted whenever that ends."""
        self.get_logger().info(f"{prompt} Stand clear, then press A to arm and S to start. Space halts.")
        self.wait_until(lambda: self._order and np.isfinite(self.positions).all(), math.inf, "the user")
        self._is_running = True
        reason = DONE
        try:
            yield
        except BaseException as error:
            reason = str(error) or f"{self.get_name()} is shutting down"
            raise
        finally:
            self._is_running = False
            if self._order:
                self._order = ""
                self._halts.publish(String(data=reason))
