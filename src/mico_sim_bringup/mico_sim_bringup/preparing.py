"""The plans of train.launch.py and play.launch.py."""

from pathlib import Path

from ament_index_python import get_package_share_path

from mico_env.settings import InputError
from mico_nodes import session
from mico_nodes.graph import nodes_for
from mico_nodes.parameters import Graph
from mico_nodes.plan import Plan, Request
from mico_nodes.preparing import answer, argument, episode_count, pass_on, path_or_name, plan_of
from mico_sim_bringup.gazebo.meshes import mesh_files
from mico_sim_bringup.gazebo.world import write_world
from mico_sim_bringup.graph import SIMULATED


def _simulation(request: Request, backend: str, chosen: session.Session) -> Plan:
    cell = chosen.run.cell
    namespace = session.checked_namespace(argument(request, "namespace") or "/")
    if meshes := argument(request, "meshes", Path):
        meshes = mesh_files(cell.arm, meshes.resolve())[0].parent
    settings = {**chosen.settings, "use_sim_time": True, "ideal_lens": True}
    graph = Graph(namespace, nodes_for(settings), settings, chosen.preferences)
    pass_on(request, graph, episodes=episode_count(request))
    drawn = {"meshes": meshes.as_uri() if meshes else ""}
    if backend == "robox":
        graph.nodes |= SIMULATED
        graph.preferences["real_time"] = argument(request, "rviz", bool)
        return plan_of(request, graph, cell, **drawn)
    control = {
        "controllers": str(get_package_share_path("mico_sim_bringup") / "config" / "controllers.yaml"),
        "namespace": namespace,
        "start": " ".join(map(str, [*cell.start_joints, cell.arm.finger_open])),
    }
    world_file = write_world(Path(request.folder), cell, "plain", meshes, control=control)
    return plan_of(request, graph, cell, str(world_file), **drawn, **control)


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
    chosen = session.playing(path_or_name(request, "run"))
    if argument(request, "backend") == "gazebo" and chosen.run.recipe.bound_task.furniture.props:
        raise InputError(f"{chosen.run.folder}: this launch's Gazebo has no props; use backend:=robox, or mico run")
    return _simulation(request, argument(request, "backend"), chosen)


def main() -> None:
    answer({"train.launch.py": train, "play.launch.py": play})
