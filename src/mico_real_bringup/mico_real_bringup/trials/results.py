"""The folder of a set of trials. It is whole after every trial and every halt."""

import io
import json
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np

from mico_dqn_agent.files import check_unused, write_atomically
from mico_dqn_agent.score import score
from mico_dqn_agent.trials import FORMAT, SUMMARY
from mico_interfaces.msg import TimeStep
from mico_nodes.messages import observation_array, seconds


class Results:
    def __init__(self, folder: Path, run: str) -> None:
        check_unused(folder)
        self.folder, self._run = folder, run
        self.trials: list[dict[str, Any]] = []
        self._interventions: list[dict[str, Any]] = []

    def add_trial(self, steps: list[TimeStep], q_values: dict[float, Any], outcome: str) -> dict[str, Any]:
        """`q_values` are by the time step's stamp."""
        times = np.array([seconds(step.image.header.stamp) for step in steps])
        name, content = f"episode-{len(self.trials) + 1:03}.npz", io.BytesIO()
        np.savez_compressed(
            content,
            times=times,
            images=[observation_array(step.image) for step in steps],
            joints=[step.joints for step in steps],
            gripper_closed=[step.gripper_closed for step in steps],
            actions=[step.action for step in steps[1:]],
            q_values=[q_values.get(at, np.full(14, np.nan, np.float32)) for at in times],
        )
        self._write(name, content.getvalue())
        duration = round(time.time() - times[0], 2)
        self.trials.append(
            {"outcome": outcome, "steps": steps[-1].step, "started": times[0], "seconds": duration, "frames": name}
        )
        self._summarise()
        return self.trials[-1]

    def add_intervention(self, reason: str) -> None:
        self._interventions.append({"time": time.time(), "trials_done": len(self.trials), "reason": reason})
        self._summarise()

    def score(self) -> dict[str, Any]:
        lifted = [trial["outcome"] == "lifted" for trial in self.trials]
        steps, durations = ([trial[key] for trial in self.trials] for key in ("steps", "seconds"))
        lifts = [duration for duration, is_lift in zip(durations, lifted, strict=True) if is_lift]
        return {
            **score(lifted, steps, sum(steps) / sum(durations)),
            "median_lift_seconds": statistics.median(lifts) if lifts else None,
            "interventions": len(self._interventions),
        }

    def _summarise(self) -> None:
        summary = {
            "format": FORMAT,
            "run": self._run,
            "score": self.score() if self.trials else None,
            "trials": self.trials,
            "interventions": self._interventions,
        }
        self._write(SUMMARY, (json.dumps(summary, indent=1) + "\n").encode())

    def _write(self, name: str, content: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.folder / name, content)
