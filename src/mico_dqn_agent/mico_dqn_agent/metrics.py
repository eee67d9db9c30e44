"""Training curves, as a CSV and as TensorBoard events."""

import math
from pathlib import Path

from tensorboardX import SummaryWriter

from mico_dqn_agent.files import write_atomically

COLUMNS = (
    "steps",
    "seconds",
    "success_rate",
    "episode_reward",
    "epsilon",
    "eye_loss",
    "td_loss",
    "teacher_loss",
    "position_error",
    "mean_q",
)


class Metrics:
    def __init__(self, folder: Path, steps: int) -> None:
        """Continue after `steps`, dropping rows that a killed training wrote after its last checkpoint."""
        path = folder / "metrics.csv"
        rows = path.read_text(errors="replace").splitlines(keepends=True)[1:] if path.exists() else []
        kept = [
            row
            for row in rows
            if row.endswith("\n") and (first := row.split(",")[0]).isdecimal() and int(first) <= steps
        ]
        write_atomically(path, "".join([",".join(COLUMNS) + "\n", *kept]).encode())
        self._csv = path.open("a", buffering=1)
        self._events = SummaryWriter(str(folder / "tensorboard"), purge_step=steps + 1, flush_secs=5)

    def write(self, row: dict[str, float]) -> None:
        """A column that the learner does not have reads `nan`."""
        self._csv.write(
            ",".join([str(row["steps"]), *(f"{row.get(name, math.nan):.5g}" for name in COLUMNS[1:])]) + "\n"
        )
        for name in row.keys() - {"steps"}:
            self._events.add_scalar(name, row[name], row["steps"])

    def close(self) -> None:
        self._csv.close()
        self._events.close()
