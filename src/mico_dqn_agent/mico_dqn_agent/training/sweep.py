"""Trains and scores many runs as Ray tasks. Each comes back as files, so the nodes need no shared disk."""

import dataclasses
import json
import logging
import os
import shutil
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from mico_dqn_agent import learners
from mico_dqn_agent.evaluation.play import evaluate
from mico_dqn_agent.inference.policy import Policy
from mico_dqn_agent.runs import checkpoint
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.system.files import check_writable, partial_of, write_atomically
from mico_dqn_agent.system.ray_cluster import connected, last_line
from mico_dqn_agent.system.table import Table
from mico_dqn_agent.training.loop import Budget, open_training
from mico_env.settings import InputError

RESULT = "eval.json"
TABLE = "sweep.csv"
COLUMNS = ("run", "seed", "steps", "seconds", "episodes", "successes", "median_steps", "value_correlation")
RETRIES = 3  # of a run whose process or node dies
REMINDER_SECONDS = 60

log = logging.getLogger(__name__)


@contextmanager
def _own_cores(count: int) -> Iterator[None]:
    """Keep to cores that no other run of a sweep has. Ray only counts cores, and a trainer uses all that it sees."""
    with ExitStack() as claims:
        own: list[int] = []
        for core in sorted(os.sched_getaffinity(0)):
            if len(own) < count:
                with suppress(OSError):  # an abstract socket's name is a lock that dies with its process
                    claims.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0mico-sweep-core-{core}")
                    own.append(core)
        if len(own) == count:
            os.sched_setaffinity(0, own)
        yield


def train_and_score(run: Run, budget: Budget, episodes: int, cores: int) -> dict[str, bytes]:
    """The files of the finished run, without its checkpoint."""
    with _own_cores(cores), tempfile.TemporaryDirectory(prefix="mico-sweep-") as folder:
        run = dataclasses.replace(run, folder=Path(folder))
        with open_training(run, False, budget, "cpu") as training:
            training.train()
        shutil.rmtree(run.folder / checkpoint.FOLDER)
        trained = {"steps": training.learner.steps, "seconds": round(training.seconds, 1)}
        (run.folder / RESULT).write_text(json.dumps({**trained, **evaluate(run, Policy(run), "varied", episodes, 0)}))
        return {str(path.relative_to(folder)): path.read_bytes() for path in run.folder.rglob("*") if path.is_file()}


def _write_run(folder: Path, files: dict[str, bytes]) -> None:
    partial = partial_of(folder)
    shutil.rmtree(partial, ignore_errors=True)
    for name, content in files.items():
        (partial / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(partial / name, content)
    partial.rename(folder)


def read_result(run: Run) -> dict[str, Any]:
    path = run.folder / RESULT
    try:
        return {**json.loads(path.read_bytes()), "run": run.folder.name, "seed": run.seed}
    except FileNotFoundError, ValueError, TypeError:
        raise InputError(f"{path}: missing or damaged: move its folder away to train that run again") from None


def _table_with(runs: Sequence[Run], fresh: Run | None = None) -> Table:
    """The file as it is now, with a row for each finished run. Only the row of `fresh` replaces an earlier one."""
    table = Table(runs[0].folder.parent / TABLE, COLUMNS)
    rows = {table.text(row, "run"): row for row in table.rows}
    for run in runs:
        if run.folder.exists():
            result = read_result(run)
            row = rows.get(run.folder.name.strip())
            if row is None:
                table.rows.append(table.put([], result))
            elif run is fresh:
                table.put(row, dict.fromkeys(COLUMNS, "") | result)
    return table


def _check_cores(cores: int, largest: float) -> None:
    if largest < cores:
        raise InputError(f"--cores {cores}: the largest node has {largest:g}")


def sweep(
    runs: Sequence[Run], budget: Budget, episodes: int, cores: int, address: str | None
) -> Iterator[tuple[Run, str | None]]:
    """Trains those of `runs` that have no folder yet. Yields each as it ends, with the cause if it failed."""
    table = _table_with(runs)
    missing = [run for run in runs if not run.folder.exists()]
    local_cores = len(os.sched_getaffinity(0))
    for run in missing:
        learners.network_of(run.recipe)  # refuses a recipe that does not suit it
        check_writable(run.folder)
    if missing and address is None:
        _check_cores(cores, local_cores)
    if len(missing) < len(runs):
        table.save()
    if not missing:
        return
    with connected(address, local_cores) as ray:
        _check_cores(cores, max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]))
        task = ray.remote(num_cpus=cores, max_calls=1, max_retries=RETRIES)(train_and_score)
        pending = {task.remote(run, budget, episodes, cores): run for run in missing}
        while pending:
            log.info("Training; %d of %d runs to go ...", len(pending), len(runs))
            for ready in ray.wait(list(pending), timeout=REMINDER_SECONDS)[0]:
                run = pending.pop(ready)
                cause = None
                try:
                    _write_run(run.folder, ray.get(ready))
                    _table_with(runs, fresh=run).save()
                except ray.exceptions.RayError as error:
                    cause = last_line(getattr(error, "cause", error))
                yield run, cause
