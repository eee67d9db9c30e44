"""Fit the camera's pose, lens and crop to recorded frames of the arm."""

import argparse
import itertools
import sys
import tempfile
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
    from mico_env.settings import InputError

    if out.exists() and not out.is_file():
        raise InputError(f"{out}: not a file; name one, such as cell.yaml")
    if out.exists() and not force:
        raise InputError(f"{out}: already exists; choose another name, or add --force to mico calibrate")
    if not out.parent.is_dir():
        raise InputError(f"{out.parent}: no such folder")
    try:
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise InputError(f"{out}: cannot write: {error.strerror}") from None


def _say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def write_cell(
    folder: Path, out: Path, cell: Path | None = None, table_height: float | None = None, force: bool = False
) -> str:
    """Returns the verdict. Progress goes to standard error."""
    from mico_dqn_agent.files import write_atomically
    from mico_env.settings import InputError
    from mico_real_bringup.calibration.calibrate import calibrate
    from mico_real_bringup.calibration.fit import fit_camera
    from mico_real_bringup.calibration.overlay import overlay
    from mico_real_bringup.calibration.recording import read_recording

    check_out(out, force)
    picture = _overlay_path(out, force)
    check_out(picture, force)
    recording = read_recording(folder)
    recorded_cell = folder / "cell.yaml"
    base = base_cell(cell or (recorded_cell if recorded_cell.exists() else None), table_height)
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
