"""The plans of deploy.launch.py and calibrate.launch.py."""

import importlib.util
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from mico_dqn_agent.cli.calibrate import base_cell, check_out
from mico_dqn_agent.system.files import check_unused
from mico_env.cell import Cell
from mico_env.settings import InputError
from mico_nodes import session
from mico_nodes.graph import Nodes
from mico_nodes.parameters import Graph
from mico_nodes.plan import Plan, Request
from mico_nodes.preparing import answer, argument, episode_count, pass_on, path_or_name, plan_of
from mico_real_bringup.driver import MOCK_NAMESPACE, NODE, REAL_NAMESPACE, port_named
from mico_real_bringup.graph import CALIBRATION, CONSOLE, TRIALS, make_physical
from mico_sim_bringup.gazebo.world import write_world

HEIGHT = "The table's surface above the underside of the arm's base, in metres (0 if it stands on it, negative below)"


def _mock_settings(request: Request, cell: Cell) -> dict[str, Any]:
    if argument(request, "start_driver", bool):
        raise InputError("mock:=true and start_driver:=true exclude each other")
    settings = {"simulator": argument(request, "simulator")}
    if bench := argument(request, "bench", Path):
        cell = Cell.read(bench)
        settings["bench"] = str(bench.resolve())
    if argument(request, "simulator") == "gazebo":
        if not importlib.util.find_spec("gz"):
            raise InputError("simulator:=gazebo needs Gazebo's Python bindings: use `./mico run --backend mock`")
        settings["world"] = str(write_world(Path(request.folder), cell, "plain", None))
    return settings


def _graph(request: Request, cell: Cell, workers: Nodes) -> Graph:
    """`workers` work the arm."""
    is_mock = argument(request, "mock", bool)
    port_named(argument(request, "port")).interfaces()
    usual = MOCK_NAMESPACE if is_mock else REAL_NAMESPACE
    namespace = session.checked_namespace(argument(request, "namespace") or usual)
    graph = Graph(namespace, {}, {"port": argument(request, "port")})
    make_physical(graph, CONSOLE | workers, is_mock)
    if is_mock:
        graph.settings |= _mock_settings(request, cell)
    elif stray := {"bench", "simulator"} & set(request.given):  # the user may believe that this is a rehearsal
        raise InputError(f"{min(stray)}:= needs mock:=true")
    return graph


def _with_driver(request: Request, plan: Plan) -> Plan:
    if not argument(request, "start_driver", bool):
        return plan
    port = port_named(argument(request, "port"))
    driver = {"package": f"kinova_driver{port.suffix}", "executable": "kinova_arm_driver", "name": NODE}
    return replace(plan, driver={**driver, "parameters": [port.driver_parameters]})


def deploy(request: Request) -> Plan:
    if not (argument(request, "run") or argument(request, "mock", bool)):
        raise InputError("a real arm needs run:=FOLDER, trained for your own cell: see calibrate.launch.py")
    chosen = session.playing(path_or_name(request, "run"), is_physical=True)
    check_unused(results := argument(request, "results", Path) or session.dated("trials"))
    graph = _graph(request, chosen.run.cell, TRIALS)
    graph.settings |= chosen.settings | {"results": str(results.resolve())}
    graph.preferences |= chosen.preferences
    pass_on(request, graph, episodes=episode_count(request), dry_run=argument(request, "dry_run", bool))
    return _with_driver(request, plan_of(request, graph, chosen.run.cell))


def _table_height(request: Request) -> float:
    if not argument(request, "table_height") and sys.stdin.isatty():
        request.arguments["table_height"] = input(f"{HEIGHT}: ").strip()
    if (height := argument(request, "table_height", float)) is None:
        raise InputError(f"measure table_height:=M. {HEIGHT}")
    return float(height)


def calibrate(request: Request) -> Plan:
    check_out(out := argument(request, "out", Path) or Path("cell.yaml"), force=False)
    check_unused(recording := argument(request, "recording", Path) or session.dated("recording"))
    cell = base_cell(argument(request, "cell", Path), _table_height(request))
    graph = _graph(request, cell, CALIBRATION)
    paths = {"cell": recording / "cell.yaml", "recording": recording, "out": out}
    graph.settings |= {name: str(path.resolve()) for name, path in paths.items()}
    plan = _with_driver(request, plan_of(request, graph, cell))
    recording.mkdir(parents=True, exist_ok=True)  # only now, so that a refusal leaves nothing
    paths["cell"].write_text(cell.to_yaml())
    return plan


def main() -> None:
    answer({"deploy.launch.py": deploy, "calibrate.launch.py": calibrate})
