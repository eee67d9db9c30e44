"""The wheel as a user gets it. `scripts/with-wheel` installs it, because the tests themselves have no network."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, TINY, assert_refused

USE_POLICY = """
import sys
import numpy as np
import mico_dqn_agent
frame, joints = np.zeros((480, 640, 3), np.uint8), np.radians([258, 213, 102, 336, 82, 324])
action = mico_dqn_agent.Policy.load("run").act(frame, joints, False)
print(*sys.version_info[:2], action in range(14), mico_dqn_agent.__file__)
"""


@pytest.fixture
def installed(tmp_path):
    """Runs a program of the wheel's environment, which has no ROS."""
    if "WHEEL_ENVIRONMENT" not in os.environ:
        pytest.skip("run pytest under scripts/with-wheel")
    programs = Path(os.environ["WHEEL_ENVIRONMENT"], "bin")
    environment = {"PATH": f"{programs}:{os.defpath}", "HOME": str(tmp_path)}

    def run(program, *words):
        return subprocess.run(
            [programs / program, *words], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def output_of(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_wheel_trains_scores_and_acts_on_the_newest_python(installed):
    output_of(installed("mico", "train", "--out", "run", "--steps", "500", *TINY))
    assert json.loads(output_of(installed("mico", "eval", "--episodes", "10", "--json")))["successes"] >= 9
    major, minor, is_action, path = output_of(installed("python", "-c", USE_POLICY)).split(maxsplit=3)
    assert (major, minor, is_action) == ("3", "15", "True") and not Path(path).is_relative_to(ROOT)


def test_the_wheel_calibrates_without_ros(installed, tmp_path):
    assert_refused(installed("mico", "calibrate", "--from", "nowhere", "--out", "cell.yaml"), "nowhere")


def test_an_extra_without_a_build_says_so(installed, tmp_path):
    assert_refused(installed("mico", "sweep", "--out", "sweep"), "Ray", "no build for Python 3.15", "needs Python 3.14")
    assert not (tmp_path / "sweep").exists()


def test_doctor_finds_what_this_environment_has(mico):
    result = mico("doctor")
    assert result.returncode == 0
    assert [line.split()[0] for line in result.stdout.splitlines()[1:5]] == ["ok"] * 4
