"""`ros2` runs launch files in the system's Python, which has none of the packages that pip installs."""

import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT, assert_refused

from mico_nodes import network

GRAPH = {"camera", "joint_step_server", "robot_state_publisher"}
PLAYERS = {"episode_manager", "policy"}
GAZEBO = {"gazebo", "parameter_bridge", "spawner", "ros_gz_adapter"}
ARM = {"bridge", "console"}


@pytest.fixture
def launch(tmp_path):
    def evaluate(name, *words):
        (file,) = ROOT.glob(f"src/*/launch/{name}.launch.py")
        command = [sys.executable, "-I", "-S", ROOT / "tests" / "bare_launch.py", file, *words]
        shell = {
            **os.environ,
            "DISPLAY": "",
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
            "ROS_STATIC_PEERS": "127.0.0.2",
        }
        return subprocess.run(
            command, cwd=tmp_path, env=shell, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    return evaluate


def processes(result):
    assert result.returncode == 0, result.stderr
    return {process["name"]: process for process in json.loads(result.stdout.splitlines()[-1])}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["train", "rviz:=true"], {*GRAPH, *PLAYERS, *GAZEBO, "learner", "visualizer", "rviz2"}),
        (["play", "backend:=robox"], {*GRAPH, *PLAYERS, "backend"}),
        (["deploy", "run:=default", "start_driver:=true"], {*GRAPH, *PLAYERS, *ARM, "kinova_arm_driver"}),
        (["calibrate", "mock:=true", "table_height:=0"], {*GRAPH, *ARM, "mock_driver", "calibration_recorder"}),
    ],
)
def test_a_bare_python_starts_every_process_on_loopback(launch, words, expected):
    started = processes(launch(*words))
    assert started.keys() == expected
    for process in started.values():
        assert process["environment"].items() >= network.LOOPBACK.items()
        assert "ROS_STATIC_PEERS" not in process["environment"]


def test_a_file_sets_what_the_arguments_leave_out(launch, tmp_path):
    (tmp_path / "mine.yaml").write_text("/**: {ros__parameters: {dry_run: true, episodes: 3}}")
    (file,) = processes(launch("deploy", "mock:=true", "params:=mine.yaml"))["bridge"]["files"]
    assert file["/**/bridge"]["ros__parameters"]["dry_run"] is True
    assert file["/**/episode_manager"]["ros__parameters"]["episodes"] == 3
    assert_refused(launch("deploy", "mock:=true", "params:=mine.yaml", "episodes:=10"), "'episodes'")


@pytest.mark.parametrize(
    ("words", "fragment"),
    [
        (["deploy", "run:=default", "dryrun:=true"], "did you mean 'dry_run'"),
        (["deploy", "run:=default", "simulator:=gazebo"], "needs mock:=true"),
        (["deploy", "mock:=true", "results:=/proc/trials"], "cannot write"),
        (["train", "episodes:=none"], "episodes:=none"),
        (["calibrate", "mock:=true", "table_height:=0", "params:=missing.yaml"], "missing.yaml"),
    ],
)
def test_a_refusal_leaves_nothing(launch, tmp_path, words, fragment):
    assert_refused(launch(*words), fragment)
    assert not any(tmp_path.iterdir())
