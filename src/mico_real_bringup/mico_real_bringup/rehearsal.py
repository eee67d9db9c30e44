"""The back end `mock` of `mico run`: the graph of deploy.launch.py, on the mock driver, with nobody beside it."""

import json
from pathlib import Path
from typing import Any

from mico_dqn_agent.files import check_unused
from mico_dqn_agent.score import wilson_interval
from mico_dqn_agent.trials import SUMMARY
from mico_env.lift import HOLD_SECONDS
from mico_real_bringup.driver import check_mock_namespace, graph_settings, port_named
from mico_real_bringup.mock.faults import Faults

MODULES = {
    "mock_driver": "mico_real_bringup.mock.node",
    "bridge": "mico_real_bringup.bridge.node",
    "episode_manager": "mico_real_bringup.trials.node",
    "operator": "mico_real_bringup.mock.operator",
}
MORE_DEFAULTS = {"mock_driver": Faults().model_dump(mode="json")}


def parameters(folder: Path, namespace: str, results: Path | None) -> dict[str, Any]:
    """What the nodes need beyond a simulator's parameters. `folder` is a temporary one."""
    port_named("rrl").interfaces()
    check_mock_namespace(namespace)
    check_unused(results := (results or folder / "trials").resolve())
    files = {"results": str(results), "report_file": str(folder / "mock.json")}
    return graph_settings(True, "episode_manager", "policy") | files


def was_lifted(trial: dict[str, Any], lifts: list[list[float]]) -> bool:
    start = trial["started"]
    end = trial["started"] + trial["seconds"]
    return any(min(until, end) - max(since, start) >= HOLD_SECONDS for since, until in lifts)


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
