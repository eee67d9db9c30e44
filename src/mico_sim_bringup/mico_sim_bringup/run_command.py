"""Score a policy through the ROS 2 graph, or train one there first."""

import argparse
import importlib.metadata
import importlib.util
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mico_dqn_agent.cli import options
from mico_dqn_agent.system.interrupt import INTERRUPTED

if TYPE_CHECKING:
    from mico_nodes.parameters import Graph

SCORING_DEFAULTS: dict[str, Any] = {"episodes": 50, "suite": "varied", "seed": 0, "argmax": False}
TRAINING_FLAGS = ("out", "seconds", "recipe", "cell", "resume", "graph_only")


def _added_backends() -> dict[str, importlib.metadata.EntryPoint]:
    """Those that stand in front of a simulator, from packages above this one: see mico_real_bringup.rehearsal."""
    return {point.name: point for point in importlib.metadata.entry_points(group="mico.backends")}


def _simulator(arguments: argparse.Namespace) -> str:
    return str(arguments.simulator or "robox" if arguments.backend in _added_backends() else arguments.backend)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from mico_env import suites
    from mico_sim_bringup import simulators
    from mico_sim_bringup.gazebo.world import SCENERIES

    parser.add_argument("--backend", choices=(*simulators.names(), *_added_backends()), required=True)
    options.add_scoring(parser, SCORING_DEFAULTS["episodes"], choices=suites.PLAIN, help="default: %(default)s")
    parser.add_argument("--animation", type=Path, metavar="GIF", help="save the first episodes in a new file")
    parser.add_argument("--namespace", help="of the graph (default: one of its own)")
    parser.add_argument("--params", type=Path, metavar="FILE", help="a ROS parameter file for the nodes")
    gazebo = parser.add_argument_group("Gazebo")
    gazebo.add_argument("--scenery", choices=SCENERIES, help="default: plain")
    gazebo.add_argument("--meshes", type=Path, metavar="DIR", help="draw the arm with Kinova's STL files")
    mock = parser.add_argument_group("mock")
    mock.add_argument("--simulator", choices=simulators.names(), help="behind the mock driver (default: robox)")
    mock.add_argument("--bench", type=Path, metavar="FILE", help="a cell of the bench, if it differs from the run's")
    mock.add_argument("--results", type=Path, metavar="DIR", help="keep the trials and their frames")
    training = parser.add_argument_group("training")
    training.add_argument("--train", action="store_true", help="learn in the graph, then score")
    training.add_argument("--out", type=Path, metavar="RUN", help="the run folder to write")
    training.add_argument("--seconds", type=options.seconds, metavar="S", help="after start-up (default: 300)")
    training.add_argument("--recipe", metavar="NAME|FILE")
    training.add_argument("--cell", metavar="FILE")
    training.add_argument("--resume", action="store_true", help="continue RUN from its checkpoint")
    training.add_argument("--graph-only", action="store_true", help="learn from the graph's steps alone")


def _check(arguments: argparse.Namespace) -> str | None:
    stray = next((flag for flag in TRAINING_FLAGS if getattr(arguments, flag)), None)
    if stray and not arguments.train:
        return f"--{stray.replace('_', '-')} needs --train"
    if arguments.train and (arguments.run or not arguments.out):
        return "--train takes its run folder as --out"
    if arguments.backend in _added_backends():
        if arguments.train:
            return f"--train needs a simulator as its back end, not {arguments.backend}"
    elif arguments.simulator or arguments.bench or arguments.results:
        return "--simulator, --bench and --results need --backend mock"
    if _simulator(arguments) != "gazebo" and (arguments.scenery or arguments.meshes):
        return "--scenery and --meshes need --backend gazebo or --simulator gazebo"
    if _simulator(arguments) == "gazebo" and not importlib.util.find_spec("gz"):
        return "Gazebo's Python bindings are missing: use ./mico from a checkout, or ros2 launch mico_sim_bringup"
    if arguments.animation and arguments.animation.suffix.lower() != ".gif":
        return f"{arguments.animation}: an animation is a GIF, so end its name in .gif"
    return None


def _graph(arguments: argparse.Namespace, folder: Path) -> Graph:
    """But for the back end's nodes."""
    from mico_env.cell import Cell
    from mico_env.environment import check_offered
    from mico_nodes import session
    from mico_nodes.graph import nodes_for
    from mico_nodes.parameters import Graph
    from mico_sim_bringup.frames import QUICK_SIDE, SHORTER_SIDE
    from mico_sim_bringup.gazebo.world import write_world

    namespace = session.checked_namespace(arguments.namespace or f"mico_{os.getpid()}")
    if arguments.train:
        seed = None if arguments.resume else arguments.seed
        choices = arguments.resume, arguments.recipe, arguments.cell, seed, arguments.seconds
        run, settings, preferences = session.learning(arguments.out, *choices, arguments.graph_only)
    else:
        run, settings, preferences = session.playing(arguments.run, is_physical=arguments.backend in _added_backends())
    check_offered(type(run.recipe.bound_task), arguments.suite)
    settings["simulator"] = _simulator(arguments)
    bench = Cell.read(arguments.bench) if arguments.bench else run.cell
    settings["bench"] = str(arguments.bench.resolve()) if arguments.bench else ""
    if _simulator(arguments) == "gazebo":
        side = QUICK_SIDE if arguments.backend == "gazebo" else SHORTER_SIDE
        props = run.recipe.bound_task.furniture.props
        settings["world"] = str(
            write_world(folder, bench, arguments.scenery or "plain", arguments.meshes, side, props=props)
        )
    for name, default in SCORING_DEFAULTS.items():  # a parameter file may change those that the user left alone
        value = getattr(arguments, name)
        (preferences if value == default else settings).setdefault(name, value)
    files = {"animation": str(arguments.animation or ""), "score_file": str(folder / "score.json")}
    settings = {"ideal_lens": True, **files, **settings}
    return Graph(namespace, nodes_for(settings), settings, preferences)


def execute(arguments: argparse.Namespace) -> int:
    from mico_dqn_agent.system.files import check_new_file
    from mico_dqn_agent.system.interrupt import deferred_interrupt
    from mico_env.settings import InputError
    from mico_nodes.network import stay_on_localhost
    from mico_sim_bringup.graph import SIMULATED
    from mico_sim_bringup.processes import Processes

    if problem := _check(arguments):
        raise InputError(problem)
    if arguments.animation:
        check_new_file(arguments.animation)
    stay_on_localhost()
    os.environ["RCUTILS_CONSOLE_OUTPUT_FORMAT"] = "{severity} {message}"
    with tempfile.TemporaryDirectory(prefix="mico-") as temporary, deferred_interrupt() as interrupt:
        folder = Path(temporary)
        graph = _graph(arguments, folder)
        if added := (point := _added_backends().get(arguments.backend)) and point.load():
            added.extend(graph, folder, arguments.results)
        else:
            graph.nodes |= SIMULATED
        graph.write_parameters(file := folder / "parameters.yaml", arguments.params)
        ros_arguments = ["--params-file", str(file), "-r", f"__ns:={graph.namespace}", "--disable-external-lib-logs"]
        print(f"Starting {', '.join(graph.nodes)}.", file=sys.stderr)
        processes = Processes(folder)
        try:
            for name, target in graph.nodes.items():
                processes.start(arguments.backend if name in SIMULATED else name, target, ros_arguments)
            processes.wait_for("episode_manager", interrupt)
        finally:
            processes.stop()
        if interrupt.is_set():
            return INTERRUPTED
        if not (score_file := Path(graph.settings["score_file"])).exists():
            raise InputError("episode_manager died: it was told to stop")
        result = json.loads(score_file.read_text())
        options.print_score(added.with_ground_truth(result, graph.settings) if added else result, arguments)
    if arguments.animation and not arguments.json:
        print(f"Saved {arguments.animation}")
    return 0
