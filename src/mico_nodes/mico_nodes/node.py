"""What every node shares: parameters, diagnostics, waiting with a deadline, and a clean exit."""

import math
import sys
import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import rclpy
import rclpy.node
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from mico_dqn_agent.system.interrupt import deferred_interrupt
from mico_env.cell import Cell
from mico_env.settings import InputError
from mico_env.task import Task
from mico_env.tasks import task_named
from mico_nodes.network import stay_on_localhost
from mico_nodes.parameters import defaults_of

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # a late subscriber gets the last message
BACKLOG = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # for a subscriber that is often busy
MAX_DRAINED = 1000
NOTICE_PERIOD = 15.0  # s between two lines that say what a node is waiting for


class GraphError(RuntimeError):
    """The graph cannot go on. The message is one line that names the cause."""


class _InterruptedError(Exception):
    pass


class Node(rclpy.node.Node):
    """Single-threaded. A node that has a course to follow overrides `work`, and waits with `wait_until`."""

    interrupt = threading.Event()
    heartbeat_period: float | None = None  # s, for a node whose death must halt a physical arm
    is_ready = True  # a node that is not sends no heartbeat, and so keeps the arm from being armed

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._role = name
        self._started_at = time.monotonic()
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self.every(1.0, self._publish_diagnostics)
        self.is_physical: bool = self.parameter("physical", "The back end is the Kinova bridge, on an arm or the mock")
        if self.is_physical and self.heartbeat_period:
            heartbeats = self.create_publisher(String, "heartbeat", 1)
            beat = String(data=name)
            self.every(self.heartbeat_period, lambda: heartbeats.publish(beat) if self.is_ready else None)

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """On the steady clock."""
        self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def parameter(self, name: str, description: str) -> Any:
        descriptor = ParameterDescriptor(description=description, read_only=True)
        return self.declare_parameter(name, defaults_of(self._role)[name], descriptor).value

    @cached_property
    def cell(self) -> Cell:
        """From a parameter that is declared on first use, as is the next."""
        path = self.parameter("cell", "The cell file; empty for the default cell")
        return Cell.read(path) if path else Cell()

    @cached_property
    def task(self) -> Task:
        return task_named(self.parameter("task", "That of the run"))(self.cell)

    def health(self) -> tuple[bool, str]:
        """Whether all is well, and a few words for /diagnostics."""
        return True, "running"

    def details(self) -> dict[str, object]:
        """Keys and values for /diagnostics."""
        return {}

    def _publish_diagnostics(self) -> None:
        healthy, text = self.health()
        level = DiagnosticStatus.OK if healthy else DiagnosticStatus.WARN
        status = DiagnosticStatus(level=level, name=self.get_fully_qualified_name(), message=text, hardware_id="mico")
        details = {"ready": self.is_ready, "uptime_s": round(time.monotonic() - self._started_at), **self.details()}
        status.values = [KeyValue(key=key, value=str(value)) for key, value in details.items()]
        message = DiagnosticArray(status=[status])
        message.header.stamp = Clock().now().to_msg()  # the wall's: simulated time is zero until a simulator runs
        self._diagnostics.publish(message)

    def spin(self, timeout: float) -> None:
        """Run at most one callback."""
        if self.interrupt.is_set():
            raise _InterruptedError
        self._spinner.spin_once(timeout)

    def drain(self, timeout: float) -> None:
        """Run callbacks until none is ready, waiting up to `timeout` for the first."""
        misses = 0  # with no time to wait, the executor also times out between two messages of one topic
        for _ in range(MAX_DRAINED):
            try:
                handler, _, _ = self._spinner.wait_for_ready_callbacks(timeout)
            except TimeoutException:
                if (misses := misses + 1) == 2:
                    return
            else:
                handler()
                handler.result()  # raises what the callback raised
                misses = 0
            timeout = 0.0

    def wait_until(self, condition: Callable[[], object], timeout: float, what: str) -> None:
        """Spin until `condition` holds. The deadline is on the steady clock, so a stopped simulator trips it."""
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                raise GraphError(f"waited {timeout:g} s for {what}")
            self.spin(0.05)

    def wait_for_start(self, condition: Callable[[], object], what: str, timeout: float = math.inf) -> None:
        """`wait_until`, for something that may take long to come up. Says so meanwhile."""
        began = time.monotonic()

        def is_up() -> object:
            if (waited := time.monotonic() - began) > NOTICE_PERIOD:
                notice = f"Waiting for {what} ({waited:.0f} s so far)"
                self.get_logger().info(notice, throttle_duration_sec=NOTICE_PERIOD)
            return condition()

        self.wait_until(is_up, timeout, what)

    def work(self) -> None:
        while True:
            self.spin(0.1)


def run_node(make: Callable[[], Node]) -> None:
    """Ctrl-C ends the node between two callbacks, so that its `finally` blocks can still publish."""
    stay_on_localhost()
    with deferred_interrupt() as Node.interrupt:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        try:
            make().work()
        except _InterruptedError:
            pass
        except (InputError, GraphError) as error:
            sys.exit(str(error))
        finally:
            rclpy.shutdown()
