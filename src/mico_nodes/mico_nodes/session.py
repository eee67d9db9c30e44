"""What one start of the graph is to do. `mico run` and the launch files both take their parameters from here."""

import re
import time
from pathlib import Path
from typing import Any, NamedTuple

from mico_dqn_agent.learning.settings import check_learns_outside_robox
from mico_dqn_agent.runs.run import Run
from mico_env.settings import InputError

GRAPH_ONLY_STEPS = 100  # a training episode's limit: long failures would crowd the few thousand steps that there are


class Session(NamedTuple):
    """A run, and the nodes' parameters for it: see `parameters.Graph`."""

    run: Run
    settings: dict[str, Any]
    preferences: dict[str, Any]


def dated(kind: str) -> Path:
    """The folder for an output that the user has not named."""
    return Path(time.strftime(f"runs/{kind}-%Y%m%d-%H%M%S"))


def checked_namespace(name: str) -> str:
    if not re.fullmatch(r"(/[A-Za-z_]\w*)+|/", absolute := "/" + name.strip("/"), re.ASCII):
        raise InputError(f"{name!r} is no ROS namespace: use letters, digits and underscores, a letter first")
    return absolute


def _check_staged(run: Run) -> None:
    """A back end has one solid object and marks on the table. Only a goal that is no object may be told."""
    task = run.recipe.bound_task
    is_told = run.recipe.network == "state"
    is_solid = task.furniture.is_object_solid
    has_solid_props = any(it.mount != "drawn" for it in task.furniture.props)
    if has_solid_props or task.starts_closed or (task.point_count > 1 and not is_solid):
        raise InputError(f"{run.folder}: the graph cannot stage the task {run.recipe.task}; score it with mico eval")
    if is_told == is_solid:
        need = "that sees the camera: no cell gives an object's position" if is_told else "of the network state"
        raise InputError(f"{run.folder}: for the task {run.recipe.task}, the graph needs a policy {need}")


def playing(source: str | None, is_physical: bool = False) -> Session:
    """Scores a run."""
    run = Run.open(source)
    if is_physical and not (run.recipe.bound_task.has_sensor_verdict and run.recipe.action_spec.is_discrete):
        raise InputError(
            f"{run.folder}: an arm needs discrete actions, and a task that is judged without the simulator"
        )
    _check_staged(run)
    settings = {
        "run": str(run.folder.resolve()),
        "cell": str((run.folder / "cell.yaml").resolve()),
        "task": run.recipe.task,
    }
    return Session(run, settings, {"episode_steps": run.recipe.step_limit})


def learning(
    folder: Path,
    resume: bool,
    recipe: str | None,
    cell: str | None,
    seed: int | None,
    seconds: float | None,
    graph_only: bool,
) -> Session:
    """Trains a run, which is checked before any process starts."""
    if seconds is not None and not 0 < seconds < float("inf"):
        raise InputError(f"seconds must be positive, got {seconds:g}")
    if graph_only and not resume:
        recipe = recipe or "graph-only"
    run = Run.plan(folder.resolve(), resume, recipe, cell, seed)
    check_learns_outside_robox(run.recipe)
    with run.claim(resume):
        pass
    cell_file = run.folder / "cell.yaml" if resume else cell and Path(cell).resolve()
    settings = {
        "train": True,
        "task": run.recipe.task,
        "run": str(run.folder),
        "resume": resume,
        "recipe": recipe or "",
        "cell": str(cell_file or ""),
        "seed": run.seed,
        **({"seconds": float(seconds)} if seconds else {}),
        "graph_only": graph_only,
        "score_file": str(run.folder / "score.json"),
    }
    limit = run.recipe.step_limit
    training_steps = min(limit, GRAPH_ONLY_STEPS) if graph_only else limit
    return Session(run, settings, {"episode_steps": limit, "training_steps": training_steps})
