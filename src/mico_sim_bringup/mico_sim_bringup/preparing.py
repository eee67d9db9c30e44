"""The executable `prepare`: the plans of train.launch.py and play.launch.py."""

from pathlib import Path

import numpy as np
from ament_index_python import get_package_share_path

from mico_env.actions import FINGER_OPEN
from mico_nodes import session
from mico_nodes.parameters import Graph
from mico_nodes.plan import Plan, Request
from mico_nodes.preparing import answer, argument, episode_count, pass_on, path_or_name, plan_of
from mico_sim_bringup.meshes import mesh_files
from mico_sim_bringup.world import write_world


def _simulation(request: Request, backend: str, chosen: session.Session) -> Plan:
    namespace = session.checked_namespace(argument(request, "namespace") or "/")
    if meshes := argument(request, "meshes", Path):
        meshes = mesh_files(meshes.resolve())[0].parent
    settings = {**chosen.settings, "use_sim_time": True, "ideal_lens": True}
    graph = Graph(namespace, session.node_names(settings), settings, chosen.preferences)
    pass_on(request, graph, episodes=episode_count(request))
    cell, nodes = chosen.run.cell, dict.fromkeys(graph.nodes, "mico_nodes")
    drawn = {"meshes": meshes.as_uri() if meshes else ""}
    if backend == "robox":
        graph.nodes += ("backend",)
        graph.preferences["real_time"] = argument(request, "rviz", bool)
        return plan_of(request, graph, nodes, cell, **drawn)
    control = {
        "controllers": str(get_package_share_path("mico_sim_bringup") / "config" / "controllers.yaml"),
        "namespace": namespace,
        "start": " ".join(map(str, [*np.radians(cell.start.joints_deg), FINGER_OPEN])),
    }
    world_file = write_world(Path(request.folder), cell, "plain", meshes, control=control)
    return plan_of(request, graph, nodes, cell, str(world_file), **drawn, **control)


def train(request: Request) -> Plan:
    chosen = session.learning(
        argument(request, "run", Path) or session.dated("train"),
        resume=argument(request, "resume", bool),
        recipe=path_or_name(request, "recipe"),
        cell=path_or_name(request, "cell"),
        seed=None,
        seconds=argument(request, "seconds", float),
        graph_only=argument(request, "gazebo_only", bool),
    )
    return _simulation(request, "gazebo", chosen)


def play(request: Request) -> Plan:
    chosen = session.playing(path_or_name(request, "run"), "play.launch.py")
    return _simulation(request, argument(request, "backend"), chosen)


def main() -> None:
    answer({"train.launch.py": train, "play.launch.py": play})
