"""Runs the graph's nodes as child processes, none of which outlives this one."""

import ctypes
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from mico_env.settings import InputError

PR_SET_PDEATHSIG = 1
STOP_TIMEOUT = 15.0  # s for a node to exit after Ctrl-C; the learner saves a checkpoint first
ECHOED = ("episode_manager", "learner", "bridge", "camera")


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


class Processes:
    """Each node logs to a file in `folder`. A file cannot fill up and block it, as a pipe could."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._echoed = dict.fromkeys(ECHOED, 0)

    def start(self, name: str, target: str, ros_arguments: list[str]) -> None:
        with (self._folder / f"{name}.log").open("wb") as log:
            self._children[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", "mico_nodes.start", target, "--ros-args", *ros_arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches the nodes once, through `stop`
                preexec_fn=_end_with_parent,
            )

    def _lines(self, name: str) -> list[str]:
        return (self._folder / f"{name}.log").read_text(errors="replace").split("\n")[:-1]

    def _echo(self) -> None:
        for name in self._echoed.keys() & self._children.keys():
            lines = self._lines(name)
            for line in lines[self._echoed[name] :]:
                severity, _, text = line.partition(" ")
                if severity in ("INFO", "WARN", "ERROR") and not text.startswith("Lifted"):
                    print(text, file=sys.stderr)
            self._echoed[name] = len(lines)

    def wait_for(self, last: str, interrupt: threading.Event) -> None:
        """Return when the node `last` has done its work, or on Ctrl-C. Any other exit is an error."""
        while not interrupt.is_set():
            exited = {name: child.returncode for name, child in self._children.items() if child.poll() is not None}
            self._echo()
            for name, code in exited.items():
                if code < 0:
                    raise InputError(f"{name} died: {signal.strsignal(-code)}")
                if code or name != last:
                    cause = (self._lines(name) or ["no message"])[-1] if code else "it was told to stop"
                    raise InputError(f"{name} died: {cause}")
            if exited:
                return
            time.sleep(0.1)

    def stop(self) -> None:
        for child in self._children.values():
            child.send_signal(signal.SIGINT)
        deadline = time.monotonic() + STOP_TIMEOUT
        for child in self._children.values():
            try:
                child.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
        self._echo()
