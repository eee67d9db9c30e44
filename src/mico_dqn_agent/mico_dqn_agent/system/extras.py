"""The wheel's optional parts, and what to say when one is missing."""

import importlib.util
import sys
from typing import NamedTuple


class Extra(NamedTuple):
    title: str
    modules: tuple[str, ...]


EXTRAS = {
    "onnx": Extra("ONNX and ONNX Script", ("onnx", "onnxscript")),
    "ray": Extra("Ray", ("ray",)),
    "sb3": Extra("Stable-Baselines3 and sb3-contrib", ("stable_baselines3", "sb3_contrib")),
}
NEWEST_BUILD = (3, 14)  # the Python of Ray's and ONNX Runtime's newest builds


def remedy_on_older_python(install: str) -> str:
    """For a library that has no build beyond `NEWEST_BUILD`."""
    if sys.version_info[:2] <= NEWEST_BUILD:
        return install
    return "it has no build for Python {}.{}, and needs Python {}.{}".format(*sys.version_info[:2], *NEWEST_BUILD)


def remedy(extra: str) -> str:
    install = f"pip install '.[{extra}]' in a checkout"
    return remedy_on_older_python(install) if extra == "ray" else install


def require(extra: str, purpose: str) -> None:
    from mico_env.settings import InputError  # late, so that `mico doctor` works with a broken install

    if not all(importlib.util.find_spec(module) for module in EXTRAS[extra].modules):
        raise InputError(f"{purpose} needs {EXTRAS[extra].title}: {remedy(extra)}")
