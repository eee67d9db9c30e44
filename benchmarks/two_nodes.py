"""A Ray cluster of two nodes on this machine's loopback, for cluster.py and the tests."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil


class TwoNodes(NamedTuple):
    address: str
    environment: dict[str, str]  # for a process that is to join
    second: psutil.Process  # the raylet of the node that is not the head


@contextmanager
def two_nodes(cpus: int) -> Iterator[TwoNodes]:
    """Each node has `cpus`. They live in another process, because Ray reads its settings on import."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        environment = {**os.environ, "RAY_TMPDIR": folder, "RAY_AUTH_MODE": "token"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-P", __file__, str(cpus)], env=environment, **pipes) as server:
            address, environment["RAY_AUTH_TOKEN"], second = json.loads(server.stdout.readline())
            yield TwoNodes(address, environment, psutil.Process(second))


def actors_under(parent: psutil.Process) -> list[psutil.Process]:
    found = []
    for process in parent.children(recursive=True):
        with suppress(psutil.Error):
            if "".join(process.cmdline()).startswith("ray::RemoteActor"):
                found.append(process)
    return found


def serve(cpus: int) -> None:
    """Until standard input closes."""
    from mico_dqn_agent.system.ray_cluster import private_nodes

    with private_nodes():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        _, second = (cluster.add_node(num_cpus=cpus, resources={"TPU": 0}, include_dashboard=False) for _ in range(2))
    raylet = second.all_processes["raylet"][0].process.pid
    print(json.dumps([cluster.address, os.environ["RAY_AUTH_TOKEN"], raylet]), flush=True)
    sys.stdin.read()
    cluster.shutdown()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
