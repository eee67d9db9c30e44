"""Training curves, as a CSV and as TensorBoard events."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tensorboardX import SummaryWriter

from mico_description.vectors import Array
from mico_dqn_agent.system.table import Row, Table
from mico_env.settings import InputError

FILE = "metrics.csv"
EVENTS = "tensorboard"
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


def _read(folder: Path) -> Table:
    table = Table(folder / FILE, COLUMNS)
    if table.ends_mid_line and table.rows:
        last = table.rows[-1]
        if len(last) <= max(table.places.values()) and table.text(last, "steps").isdecimal():
            table.rows.pop()  # a training was cut off in this row, or is writing it
    return table


def _steps(table: Table, row: Row) -> int | None:
    """None for a row that the user added: a note, a total, or an empty one."""
    text = table.text(row, "steps")
    if not re.fullmatch(r"\d[\d.,'’\s]*([eE]\+?\d+)?", text):
        return None
    if not (steps := table.number(row, "steps")).is_integer():
        raise InputError(f"{table.path}: steps is {text!r}; expected a whole number")
    return int(steps)


def read_metrics(folder: Path, names: Sequence[str]) -> dict[str, Array]:
    """These columns, in the order of the steps. Empty if there is no row, as in a shipped policy."""
    table = _read(folder)
    for name in names:
        if name not in table.places:
            raise InputError(f"{table.path}: has no column '{name}'")
    rows = [row for row in table.rows if _steps(table, row) is not None]
    rows.sort(key=lambda row: table.number(row, "steps"))
    return {name: np.array([table.number(row, name) for row in rows]) for name in names if rows}


class Metrics:
    def __init__(self, folder: Path, steps: int) -> None:
        """Continue after `steps`, dropping what a killed training wrote after its last checkpoint."""
        self._table = table = _read(folder)
        kept = []
        for row in table.rows:
            is_stale = (_steps(table, row) or 0) > steps
            if not is_stale or any(table.put(row, dict.fromkeys(COLUMNS, ""))):  # a note beside it stays
                kept.append(row)
        table.rows = kept
        table.save()
        # Absolute, or a name that begins with `s3:` would be taken for an address.
        self._events = SummaryWriter(str((folder / EVENTS).absolute()), purge_step=steps + 1, flush_secs=5)

    def write(self, row: dict[str, float]) -> None:
        """A column that the learner does not have reads `nan`."""
        rounded = {name: float(f"{row.get(name, math.nan):.5g}") for name in COLUMNS}
        self._table.append({**rounded, "steps": row["steps"]})
        for name in row.keys() - {"steps"}:
            self._events.add_scalar(name, row[name], row["steps"])

    def close(self) -> None:
        self._events.close()
