"""The back end `mock` of `mico run`: the graph of deploy.launch.py, on the mock driver, with nobody beside it."""

import json
from pathlib import Path
from typing import Any

from mico_dqn_agent.evaluation.score import wilson_interval
from mico_dqn_agent.runs.trials import SUMMARY
from mico_dqn_agent.system.files import check_unused
from mico_env.task import Task
from mico_nodes.parameters import Graph
from mico_real_bringup.driver import port_named
from mico_real_bringup.graph import OPERATOR, TRIALS, make_physical


def extend(graph: Graph, folder: Path, results: Path | None) -> None:
    """`folder` is a temporary one."""
    port_named("rrl").interfaces()
    make_physical(graph, TRIALS, is_mock=True)
    check_unused(results := (results or folder / "trials").resolve())
    graph.nodes |= OPERATOR
    graph.settings |= {"results": str(results), "report_file": str(folder / "mock.json")}


def was_lifted(trial: dict[str, Any], lifts: list[list[float]]) -> bool:
    start = trial["started"]
    end = trial["started"] + trial["seconds"]
    return any(min(until, end) - max(since, start) >= Task.hold_seconds for since, until in lifts)


def with_ground_truth(score: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """The arm's own score, but with `successes` by the simulator's ground truth."""
    summary = json.loads((Path(settings["results"]) / SUMMARY).read_text())
    report = json.loads(Path(settings["report_file"]).read_text())
    truth = [was_lifted(trial, report["lifts"]) for trial in summary["trials"]]
    detected = [trial["outcome"] == "lifted" for trial in summary["trials"]]
    return {
        **score,
        "successes": sum(truth),
        "interval_95": [round(end, 3) for end in wilson_interval(sum(truth), len(truth))],
        "detector_agrees": sum(one == other for one, other in zip(truth, detected, strict=True)),
        **{name: report[name] for name in ("violations", "max_rate", "max_queue")},
    }
