"""The part of a launch that runs in the nodes' Python: it checks the arguments, and writes what the processes read."""

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mico_env.cell import Cell
from mico_env.settings import InputError
from mico_nodes import network
from mico_nodes.description import description_with_camera
from mico_nodes.graph import VISUALIZER
from mico_nodes.parameters import Graph
from mico_nodes.plan import Plan, Request


def argument(request: Request, name: str, kind: type = str) -> Any:
    """A launch argument as `kind`. An empty one is None."""
    text = request.arguments[name]
    if kind is bool:
        return text.lower() == "true"
    try:
        return (Path(text).expanduser() if kind is Path else kind(text)) if text else None  # bash leaves `:=~` alone
    except ValueError:
        raise InputError(f"{name}:={text} is not a {'whole ' * (kind is int)}number") from None


def path_or_name(request: Request, name: str) -> str | None:
    """Of a run or a recipe."""
    text = request.arguments[name]
    return str(Path(text).expanduser()) if text.startswith("~") else text or None


def episode_count(request: Request) -> int:
    if (episodes := argument(request, "episodes", int) or 0) < 1:
        raise InputError("episodes must be at least 1")
    return int(episodes)


def pass_on(request: Request, graph: Graph, **values: Any) -> None:
    """Arguments that are parameters too. A `params` file may change those that the user left out."""
    for name, value in values.items():
        (graph.settings if name in request.given else graph.preferences)[name] = value


def plan_of(request: Request, graph: Graph, cell: Cell, world_file: str = "", **xacro: str) -> Plan:
    parameter_file = Path(request.folder, "parameters.yaml")
    description_file = Path(request.folder, "robot.urdf")
    essential_nodes = dict(graph.nodes)
    if argument(request, "rviz", bool):
        graph.nodes |= VISUALIZER
    graph.write_parameters(parameter_file, argument(request, "params", Path))
    description_file.write_text(description_with_camera(cell, **xacro))
    is_local = not network.is_opted_out()
    return Plan(
        graph.namespace,
        essential_nodes,
        str(parameter_file),
        str(description_file),
        world_file,
        use_sim_time=graph.settings.get("use_sim_time", False),
        variables=network.LOOPBACK if is_local else {},
        removed_variables=list(network.REACHING_OUT) if is_local else [],
    )


def answer(planners: Mapping[str, Callable[[Request], Plan]]) -> None:
    """The `main` of a bringup's `preparing`. `planners` are by launch file."""
    request = Request(**json.loads(sys.argv[1]))
    try:
        content = vars(planners[request.launch_file](request))
    except (InputError, OSError) as error:
        content = {"refusal": str(error)}
    request.answer_file.write_text(json.dumps(content))
