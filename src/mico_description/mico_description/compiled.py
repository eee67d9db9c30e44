"""Numba compilation, with a disk cache that cannot go stale and a notice when it takes long."""

import hashlib
import logging
import os
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

from mico_description.sources import sources_of

log = logging.getLogger(__name__)

# All of fast-math but the assumption that no value is NaN or infinite: the motion limits rely on both.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz", "afn"}
# Inlining lets LLVM drop the atomic reference counts of the arrays that small functions pass around.
_OPTIONS = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "forceinline": True}
QUIET_SECONDS = 3.0  # a shorter wait needs no explaining


class _Notice(event.Listener):
    """Says once that our functions are being compiled. Numba sends no event for what it finds in its cache."""

    def __init__(self) -> None:
        self.is_cached: dict[Callable[..., Any], bool] = {}
        self._first: float | None = None
        self._is_given = False

    def on_start(self, compiling: event.Event) -> None:
        function = compiling.data["dispatcher"].py_func
        if self._is_given or function not in self.is_cached:
            return
        self._first = self._first or time.monotonic()
        if time.monotonic() - self._first >= QUIET_SECONDS:
            self._is_given = True
            log.warning(
                "Compiling for this computer, which can take a minute. %s",
                "Later starts reuse the result."
                if self.is_cached[function]
                else "To keep the result, set NUMBA_CACHE_DIR to a folder that you can write.",
            )

    def on_end(self, compiling: event.Event) -> None:
        pass


_notice = _Notice()
event.register("numba:compile", _notice)


def _cache_roots(source: Path) -> list[Path]:
    """In order of choice. None is a shared folder such as /tmp: whoever can write a cache can run code through it."""
    chosen = [Path(numba.config.CACHE_DIR).absolute()] if numba.config.CACHE_DIR else []
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "mico-dqn")
    return [*chosen, source.parent / "__pycache__", *[users] * users.is_absolute()]  # with no home, `~` stays


@cache
def _cache_folder(module: str) -> Path | None:
    """Named after all the module's sources: Numba watches only its file, yet bakes in callees and constants."""
    source = Path(str(sys.modules[module].__file__))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources_of(module))).hexdigest()
    for root in _cache_roots(source):
        folder = root / f"numba-{source.stem}-{digest[:12]}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK | os.X_OK):  # or Numba would fall back on a folder of its own, which goes stale
            return folder
    return None


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on its first call. It releases the GIL."""
    folder = _cache_folder(function.__module__)
    default_folder = numba.config.CACHE_DIR
    _notice.is_cached[function] = folder is not None
    numba.config.CACHE_DIR = str(folder or "")
    try:
        return cast(Function, numba.njit(cache=folder is not None, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = default_folder
