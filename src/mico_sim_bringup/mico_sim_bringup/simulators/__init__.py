"""The simulators. Each is one file here, which `mico run --backend` names. Its `Simulator` extends simulator.py's."""

import importlib
import pkgutil

from mico_env.settings import InputError
from mico_sim_bringup.simulator import Simulator


def names() -> list[str]:
    return [file.name for file in pkgutil.iter_modules(__path__)]


def named(name: str) -> type[Simulator]:
    if name not in names():
        raise InputError(f"unknown simulator {name!r}; the simulators are {', '.join(names())}")
    kind: type[Simulator] = importlib.import_module(f"{__name__}.{name}").Simulator
    return kind
