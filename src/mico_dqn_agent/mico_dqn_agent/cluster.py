"""Starts a private Ray on this machine, or joins the cluster whose address the user gave."""

import importlib.util
import logging
import os
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

from mico_env.settings import InputError

CONNECT_SECONDS = 5
INSTALL = "pip install '.[ray]' in the project's folder"


def import_ray() -> Any:
    """Ray reads these settings on import, so import it only through this."""
    if importlib.util.find_spec("ray") is None:
        raise InputError(f"this needs Ray: {INSTALL}")
    # Despite its name, this holds on Linux: bind to loopback, and do not find our address by a route to 8.8.8.8.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    return ray


@contextmanager
def private_nodes() -> Iterator[None]:
    """Start Ray's nodes within this block: they then contact nothing outside."""
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)  # else `ray.init` leaves one in ~/.ray
    # With the dashboard and the statistics both off, Ray still starts their server, which then asks three clouds'
    # metadata services where it runs. No setting prevents that.
    with mock.patch.object(import_ray()._private.services, "start_api_server", return_value=("", None)):
        yield


def last_line(error: BaseException) -> str:
    """Ray's errors hold a remote traceback, which ends with the cause."""
    return (str(error).strip().splitlines() or [type(error).__name__])[-1]


@contextmanager
def _muted() -> Iterator[None]:
    """Ray's C++ side writes a line to standard error for each failed attempt to connect."""
    with open(os.dup(2), "w") as original, open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original.fileno(), 2)


def _start(ray: Any, address: str | None, local_cpus: int) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address is None:
        with private_nodes():  # and no TPU: to describe one, Ray asks a metadata service too
            ray.init("local", num_cpus=local_cpus, num_gpus=0, resources={"TPU": 0}, include_dashboard=False, **quiet)
    else:
        host, _, port = address.rpartition(":")
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()  # Ray would keep trying
        with _muted():
            ray.init(address, **quiet)


@contextmanager
def connected(address: str | None, local_cpus: int) -> Iterator[Any]:
    """Yields the `ray` module. Without an address it starts a node of `local_cpus`, whatever RAY_ADDRESS says."""
    ray, on_terminate = import_ray(), signal.getsignal(signal.SIGTERM)
    try:
        try:
            _start(ray, address, local_cpus)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            attempt = f"join a Ray cluster at {address}" if address else "start Ray"
            raise InputError(f"cannot {attempt}: {last_line(error.__cause__ or error)}") from None
        if callable(on_terminate):
            signal.signal(signal.SIGTERM, on_terminate)  # Ray's own would exit without a checkpoint
        yield ray
    finally:
        ray.shutdown()
