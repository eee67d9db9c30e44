"""The wheel's optional parts, and what to say when one is missing."""

import importlib.util
import sys

# By extra: its name in a message, and its modules.
EXTRAS = {
    "onnx": ("ONNX and ONNX Script", ("onnx", "onnxscript")),
    "ray": ("Ray", ("ray",)),
    "sb3": ("Stable-Baselines3 and sb3-contrib", ("stable_baselines3", "sb3_contrib")),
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


def missing(extra: str, purpose: str) -> Exception:
    from mico_env.settings import InputError  # late, so that `mico doctor` works with a broken install

    return InputError(f"{purpose} needs {EXTRAS[extra][0]}: {remedy(extra)}")


def require(extra: str, purpose: str) -> None:
    if not all(importlib.util.find_spec(module) for module in EXTRAS[extra][1]):
        raise missing(extra, purpose)
