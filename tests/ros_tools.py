"""Starts graphs as users do, and watches them from a node of its own."""

import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor

from mico_nodes.graph import CORE, VISUALIZER
from mico_nodes.network import LOOPBACK, stay_on_localhost
from mico_real_bringup.graph import BRIDGE, CALIBRATION, MOCK_DRIVER, TRIALS
from mico_sim_bringup.graph import SIMULATED

TIMEOUT = 180  # s: covers compiling on a slow machine
NODES = CORE | VISUALIZER | SIMULATED | BRIDGE | MOCK_DRIVER | TRIALS | CALIBRATION
_numbers = itertools.count()


class Probe:
    def __init__(self):
        stay_on_localhost()
        self.namespace = f"/test_{os.getpid()}_{next(_numbers)}"
        self.context = rclpy.Context()
        rclpy.init(context=self.context)
        self.node = rclpy.create_node("probe", namespace=self.namespace, context=self.context)
        self._executor = SingleThreadedExecutor(context=self.context)
        self._executor.add_node(self.node)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)

    def collect(self, kind, topic, qos=100):
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def until(self, condition, timeout=TIMEOUT):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self._executor.spin_once(0.02)

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + TIMEOUT)

    def result(self, future):
        self.until(future.done)
        return future.result()

    def details(self, name):
        """The keys and values of that node's next diagnostics."""
        found = []

        def hear(message):
            found.extend(status for status in message.status if status.name == f"{self.namespace}/{name}")

        subscription = self.node.create_subscription(DiagnosticArray, "/diagnostics", hear, 100)
        self.until(lambda: found)
        self.node.destroy_subscription(subscription)
        return {pair.key: pair.value for pair in found[0].values}

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        try:
            return self.result(client.call_async(kind.Request(**fields)))
        finally:
            self.node.destroy_client(client)

    def act(self, client, goal):
        self.until(client.server_is_ready)
        return self.result(self.result(client.send_goal_async(goal)).get_result_async()).result.step


def node_command(name):
    return sys.executable, "-m", "mico_nodes.start", NODES[name]


def plain_shell(**variables):
    """As ROS's setup.bash leaves it, but for the range: tests must not reach out where they have a network."""
    kept = {name: value for name, value in os.environ.items() if name not in LOOPBACK}
    return {**kept, "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", **variables}


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def child(process, name):
    return next(found for found in descendants(process) if name in " ".join(found.cmdline()[:5]))


def survivors(processes):
    psutil.wait_procs(processes, timeout=10)
    return [found for found in processes if found.is_running() and found.status() != psutil.STATUS_ZOMBIE]


@contextmanager
def started(*command, **options):
    """A process in a group of its own, as in a terminal. Whatever is left of it is killed afterwards."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    process = subprocess.Popen([str(word) for word in command], text=True, start_new_session=True, **streams)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, psutil.NoSuchProcess):
            for found in descendants(process) if process.poll() is None else ():
                found.kill()
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)
