"""Numba compilation with a disk cache that cannot go stale."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# All of fast-math but the assumption that no value is NaN or infinite: the motion limits rely on both.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz", "afn"}
# Inlining lets LLVM drop the atomic reference counts of the arrays that small functions pass around.
_OPTIONS = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "forceinline": True}


@cache
def _cache_folder(package: str) -> str:
    """Numba watches only a function's own file, yet bakes in its callees and the xacro's numbers."""
    folder = Path(sys.modules[package].__path__[0])
    sources = {*folder.rglob("*.py"), *Path(__file__).parent.rglob("*.py"), *Path(__file__).parent.rglob("*.xacro")}
    texts = (source.read_bytes() for source in sorted(sources))
    # Only the files that speak of compiled code or the xacro, so that other edits cost no recompilation.
    digest = hashlib.sha256(b"".join(text for text in texts if b"compiled" in text or b"xacro" in text))
    return str(folder / "__pycache__" / f"numba-{digest.hexdigest()[:12]}")


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on its first call. It releases the GIL."""
    default_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(function.__module__.partition(".")[0])
    try:
        return cast(Function, numba.njit(**_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = default_folder
