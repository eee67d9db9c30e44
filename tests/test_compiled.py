import os
import subprocess
import sys

import pytest

SCRIPT = "import mico_description.compiled as c; c.QUIET_SECONDS = {quiet}; from toy.top import f, g; print(f() + g())"
TOP = """
from mico_description.compiled import compiled
from toy.middle import (
    DOUBLE,
)

@compiled
def f():
    return DOUBLE

@compiled
def g():
    return 0
"""


@pytest.fixture
def toy(tmp_path):
    """A package whose compiled function bakes in a constant from two imports away."""
    folder = tmp_path / "toy"
    folder.mkdir()
    middle = "from . import bottom\nDOUBLE = 2 * bottom.VALUE"
    for name, text in {"__init__": "", "top": TOP, "middle": middle, "bottom": "VALUE = 1", "other": ""}.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def start(toy, quiet=0, **variables):
    """What it prints, and its lines on stderr."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    command = [sys.executable, "-B", "-c", SCRIPT.format(quiet=quiet)]
    result = subprocess.run(command, cwd=toy.parent, env=inherited | variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return int(result.stdout), result.stderr.splitlines()


def test_only_an_edit_that_matters_recompiles_and_a_long_wait_is_announced_once(toy):
    assert start(toy, quiet=3600) == (2, [])
    (toy / "other.py").write_text("# compiled")
    assert start(toy) == (2, [])
    (toy / "bottom.py").write_text("VALUE = 4")
    value, (notice,) = start(toy)
    assert value == 8 and "Compiling" in notice


def test_numba_cache_dir_is_honoured(toy, tmp_path):
    start(toy, NUMBA_CACHE_DIR=str(tmp_path / "chosen"))
    assert list((tmp_path / "chosen").rglob("top.f-*.nbi")) and not list(toy.rglob("*.nbi"))


def test_a_read_only_install_uses_the_home_or_does_without(toy, tmp_path):
    (toy / "__pycache__").touch()  # unlike a folder's permissions, this stops root too
    value, (notice,) = start(toy, HOME=os.devnull)
    assert value == 2 and "NUMBA_CACHE_DIR" in notice and not list(tmp_path.rglob("*.nbi"))
    start(toy, HOME=str(tmp_path / "home"))
    assert list((tmp_path / "home" / ".cache" / "mico-dqn").rglob("top.f-*.nbi"))
