"""Fit the camera's pose, lens and crop to recorded frames of the arm."""

import argparse
import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mico_env.cell import Cell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--from", dest="folder", type=Path, required=True, metavar="DIR", help="images and poses.csv")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the cell to write")
    parser.add_argument("--cell", type=Path, metavar="FILE", help="its other keys (default: DIR/cell.yaml, if any)")
    parser.add_argument("--table-height", type=float, metavar="M", help="above the underside of the arm's base")
    parser.add_argument("--force", action="store_true", help="replace an existing cell and overlay")


def base_cell(path: Path | None, table_height: float | None) -> Cell:
    from mico_env.cell import Cell, Table
    from mico_env.feasibility import check_reach

    cell = Cell.read(path) if path else Cell()
    if table_height is not None:
        cell = cell.model_copy(update={"table": Table.parse({"height": table_height}, "the table")})
    check_reach(cell)
    return cell


def _overlay_path(out: Path, force: bool) -> Path:
    """A refusal leaves its overlay behind, and that must not stand in the way of the next try."""
    paths = (out.with_name(f"{out.stem}-overlay{f'-{n}' if n > 1 else ''}.png") for n in itertools.count(1))
    return next(path for path in paths if force or not path.exists())


def check_out(out: Path, force: bool) -> None:
    from mico_dqn_agent.system.files import check_writable
    from mico_env.settings import InputError

    if out.is_file() and not force:
        raise InputError(f"{out}: already exists; choose another name, or add --force to mico calibrate")
    check_writable(out)


def _say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def write_cell(
    folder: Path, out: Path, cell: Path | None = None, table_height: float | None = None, force: bool = False
) -> str:
    """Returns the verdict. Progress goes to standard error."""
    from mico_dqn_agent.system.files import write_atomically
    from mico_env.calibration.calibrate import calibrate
    from mico_env.calibration.fit import fit_camera
    from mico_env.calibration.overlay import overlay
    from mico_env.calibration.recording import read_recording
    from mico_env.settings import InputError

    check_out(out, force)
    picture = _overlay_path(out, force)
    check_out(picture, force)
    recorded_cell = folder / "cell.yaml"
    base = base_cell(cell or (recorded_cell if recorded_cell.exists() else None), table_height)
    recording = read_recording(folder, base.arm)
    fit = fit_camera(recording, _say)
    try:
        calibration = calibrate(base, recording, fit)
    except InputError as error:
        write_atomically(picture, overlay(recording, fit, base, is_calibrated=False))
        raise InputError(f"{error} (see {picture})") from None
    write_atomically(picture, overlay(recording, fit, calibration.cell, is_calibrated=True))
    write_atomically(out, calibration.cell.to_yaml().encode())
    return f"{calibration.verdict()}\nWrote {out}. In {picture}, check that the outline follows the arm."


def execute(arguments: argparse.Namespace) -> int:
    print(write_cell(arguments.folder, arguments.out, arguments.cell, arguments.table_height, arguments.force))
    return 0
