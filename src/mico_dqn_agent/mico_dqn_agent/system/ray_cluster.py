"""Starts a private Ray on this machine, or joins the cluster whose address the user gave."""

import ipaddress
import logging
import os
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from mico_dqn_agent.system.extras import require
from mico_env.settings import InputError

CONNECT_SECONDS = 5

log = logging.getLogger(__name__)


def import_ray() -> Any:
    """Ray reads these settings on import, so import it only through this."""
    require("ray", "this")
    # Despite its name, this holds on Linux: bind to loopback, and do not find our address by a route to 8.8.8.8.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    return ray


@contextmanager
def _environment(**values: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def private_nodes() -> Iterator[None]:
    """Start Ray's nodes within this block: they then contact nothing outside."""
    import_ray()
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)  # else `ray.init` leaves one in ~/.ray
    # With the dashboard and the statistics both off, Ray still asks three clouds' metadata services where it runs, and
    # has no setting against that. So its processes get a proxy that refuses everything: a port that never listens.
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        proxy = "http://{}:{}".format(*dead_end.getsockname())
        with _environment(http_proxy=proxy, https_proxy=proxy, no_proxy="127.0.0.1,::1,localhost"):
            yield


def last_line(error: BaseException) -> str:
    """Ray's errors hold a remote traceback, which ends with the cause."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1]


@contextmanager
def _muted() -> Iterator[None]:
    """While it fails to start or to connect, Ray writes lines and tracebacks to standard error."""
    with open(os.dup(2), "w") as original, open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)


def _start(ray: Any, address: str | None, local_cpus: int) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address is None:
        log.info("Starting Ray on this machine ...")
        with _muted():
            ray.init("local", num_cpus=local_cpus, num_gpus=0, resources={"TPU": 0}, include_dashboard=False, **quiet)
        for node in ray.nodes():
            if not ipaddress.ip_address(host := node["NodeManagerAddress"]).is_loopback:
                raise InputError(f"Ray {ray.__version__} listens on {host}, and not on loopback alone")
    else:
        host, _, port = address.rpartition(":")
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()  # Ray would keep trying
        log.info("Joining the Ray cluster at %s ...", address)
        with _muted():
            ray.init(address, **quiet)


@contextmanager
def connected(address: str | None, local_cpus: int) -> Iterator[Any]:
    """Yields the `ray` module. Without an address it starts a node of `local_cpus`, whatever RAY_ADDRESS says."""
    ray = import_ray()
    on_terminate = signal.getsignal(signal.SIGTERM)
    with ExitStack() as held:
        if address is None:
            held.enter_context(private_nodes())
        held.callback(ray.shutdown)
        try:
            _start(ray, address, local_cpus)
        except Exception as error:  # a start that times out raises this very class
            attempt = f"join a Ray cluster at {address}" if address else "start Ray"
            raise InputError(f"cannot {attempt}: {last_line(error.__cause__ or error)}") from None
        if callable(on_terminate):
            signal.signal(signal.SIGTERM, on_terminate)  # Ray's own would exit without a checkpoint
        yield ray
