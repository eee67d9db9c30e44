import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from mico_dqn_agent.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
MICO = [sys.executable, "-P", "-m", "mico_dqn_agent"]
TINY = [
    "--worlds",
    "8",
    "--replay-size",
    "1024",
    "--eye-batch",
    "16",
    "--eye-updates",
    "2",
    "--head-batch",
    "32",
    "--head-updates",
    "2",
]


@pytest.fixture(scope="session")
def kinova():
    folder = ROOT.parent / "shared" / "kinova"
    if not folder.is_dir():
        pytest.skip("Kinova's model is not beside the checkout")
    return folder


@pytest.fixture
def mico(capsys):
    """Runs the command in this process."""

    def run(*words):
        try:
            code = main([str(word) for word in words])
        except SystemExit as exit:
            code = exit.code
        return subprocess.CompletedProcess(words, code, *capsys.readouterr())

    return run


def assert_refused(result, *fragments):
    assert result.returncode != 0
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr
    for fragment in fragments:
        assert fragment in result.stderr
