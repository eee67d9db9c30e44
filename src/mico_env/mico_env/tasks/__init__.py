"""The tasks. The file `planar_reach.py` holds the class `PlanarReach`, which is the task `planar-reach`."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mico_env.task import Task

DEFAULT = "lift"
CLASSES = {file.name.replace("_", "-"): file.name.title().replace("_", "") for file in pkgutil.iter_modules(__path__)}


def task_named(name: str) -> type[Task]:
    from mico_env.settings import InputError  # late, so that registering the environments costs nothing

    if name not in CLASSES:
        raise InputError(f"unknown task {name!r}; the tasks are {', '.join(CLASSES)}")
    kind: type[Task] = getattr(importlib.import_module(f"{__name__}.{name.replace('-', '_')}"), CLASSES[name])
    return kind
