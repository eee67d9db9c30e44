"""The folder of a set of trials. It is whole after every trial and every halt."""

import json
import statistics
import time
from pathlib import Path
from typing import Any

from mico_dqn_agent.evaluation.score import score
from mico_dqn_agent.runs.trials import FORMAT, SUMMARY
from mico_dqn_agent.system.files import check_unused, write_atomically
from mico_env.episode import Episode


class Results:
    def __init__(self, folder: Path, run: str) -> None:
        check_unused(folder)
        self.folder = folder
        self._run = run
        self.trials: list[dict[str, Any]] = []
        self._interventions: list[dict[str, Any]] = []

    def add_trial(self, episode: Episode, outcome: str) -> dict[str, Any]:
        assert episode.times is not None
        name = f"episode-{len(self.trials) + 1:03}.npz"
        self._write(name, episode.to_npz())
        started = episode.times[0]
        duration = round(time.time() - started, 2)
        self.trials.append(
            {"outcome": outcome, "steps": len(episode.actions), "started": started, "seconds": duration, "frames": name}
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
