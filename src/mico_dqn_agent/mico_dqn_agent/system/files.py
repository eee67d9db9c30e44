"""Files that are either whole or as they were, in folders that held nothing else. Outputs are checked first."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mico_env.settings import InputError


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from None


def partial_of(path: Path) -> Path:
    """Where `path` stands until it is whole."""
    return path.with_name(f".{path.name}.partial")


@contextmanager
def writable_folder(folder: Path) -> Iterator[None]:
    """Makes the folder and its parents. Those that it made go again if they stay empty."""
    missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        with _writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        yield
    finally:
        for path in missing:
            with suppress(OSError):
                path.rmdir()


def check_unused(folder: Path) -> None:
    """Refuses a folder that holds anything, or that could not be made or written."""
    with _writing(folder):
        if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder}: already exists; choose another name")
    with writable_folder(folder):
        pass


def check_writable(path: Path) -> None:
    """Refuses a path where `write_atomically` would fail."""
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a file's name")
    with _writing(path):
        partial_of(path).touch()
        partial_of(path).unlink()


def check_new_file(path: Path) -> None:
    """Refuses a path that exists, or that could not be written. Its folder must exist."""
    if os.path.lexists(path):
        raise InputError(f"{path}: already exists; delete it or choose another name")
    check_writable(path)


def write_atomically(path: Path, content: bytes) -> None:
    partial = partial_of(path)
    try:
        with _writing(path):
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
