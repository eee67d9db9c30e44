"""What the launch files share."""

from pathlib import Path
from typing import Any

import yaml
from launch import LaunchContext
from launch.actions import Shutdown
from launch_ros.parameter_descriptions import ParameterValue

from mico_env.settings import InputError


def argument(context: LaunchContext, name: str, kind: type = str) -> Any:
    """A launch argument as `kind`. An empty one is None."""
    text = context.launch_configurations[name]
    if kind is bool:
        return bool(yaml.safe_load(text))
    try:
        return kind(text) if text else None
    except ValueError:
        raise InputError(f"{name}:={text} is not a {'whole ' * (kind is int)}number") from None


def essential(name: str, may_finish: bool = False) -> dict[str, Any]:
    """Options for a process that the launch cannot go on without. If it fails, the launch exits non-zero."""

    def on_exit(event: Any, context: LaunchContext) -> Shutdown | None:
        if context.is_shutdown:
            return None
        if event.returncode:
            raise InputError(f"{name} died with exit code {event.returncode}")
        return None if may_finish else Shutdown(reason=f"{name} has finished")

    return {"output": "screen", "on_exit": on_exit, "sigterm_timeout": "30"}  # time to save a checkpoint


def node_parameters(context: LaunchContext, settings: dict[str, Any]) -> list[Any]:
    """The user's `params` file, if any, then `settings`. Their types are fixed: launch would guess them from text."""
    params = argument(context, "params", Path)
    if params and not params.is_file():
        raise InputError(f"{params}: no such file")
    typed = {name: ParameterValue(value, value_type=type(value)) for name, value in settings.items()}
    return [params, typed] if params else [typed]
