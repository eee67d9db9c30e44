"""The launch files, on ros2_control and ros_gz. Skipped where `ros2 launch` is not installed."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

import pytest
from ros_tools import TIMEOUT, Probe, child, ctrl_c, descendants, started, survivors

from mico_dqn_agent.system.tensor_files import load_tensors
from mico_env.cell import Cell
from mico_interfaces.msg import TimeStep

# Not `launch`: from the checkout's root, our launch/ folder imports under that name as an empty package.
pytest.importorskip("ros2launch", reason="ros2 launch is not installed")


def launch(probe, log, name, prefix=(), stdin=subprocess.DEVNULL, **arguments):
    words = [f"{key}:={value}" for key, value in {"namespace": probe.namespace, "rviz": False, **arguments}.items()]
    package = "mico_real_bringup" if name.startswith(("deploy", "calibrate")) else "mico_sim_bringup"
    streams = {"stdin": stdin, "stdout": log.open("w"), "stderr": subprocess.STDOUT}
    return started(*prefix, "ros2", "launch", package, name, *words, **streams)


@contextmanager
def rehearsal(log, name, **arguments):
    """On the mock, in a terminal. Gives the process, and a function that types once the log has shown some words."""
    pytest.importorskip("kinova_msgs.msg")
    keyboard, terminal = os.openpty()
    own_terminal = "bash", "-c", 'exec "$@" < "$0"', os.ttyname(terminal)  # a session leader adopts what it opens
    with Probe() as probe, launch(probe, log, name, own_terminal, mock=True, **arguments) as process:

        def press(*keys):
            for key in keys:
                probe.pause(1.0)
                os.write(keyboard, key.encode())

        def type_after(words, *keys):
            """False if the launch ends first."""
            nonlocal read
            awaited = re.compile(f"{words}|(?P<refusal>cannot start)")
            probe.until(lambda: process.poll() is not None or awaited.search(log.read_text(), read), 2 * TIMEOUT)
            if process.poll() is not None:
                return False
            found = awaited.search(log.read_text(), read)
            read = found.end()
            if found["refusal"]:  # on a busy machine the feedback can be late just then
                press("A", "S")
                return type_after(words, *keys)
            press(*keys)
            return True

        read = 0
        yield process, type_after


def test_deploy_is_armed_started_and_halted_by_keys(tmp_path):
    log = tmp_path / "log"
    with rehearsal(log, "deploy.launch.py", episodes=1, results=tmp_path / "trials") as (process, type_after):
        assert type_after("press A", "A", "S") and type_after("about to start", " "), log.read_text()
        while type_after("press A", "A", "S"):
            pass
    summary = json.loads((tmp_path / "trials" / "trials.json").read_text())
    assert process.returncode == 0 and summary["score"]["episodes"] == 1
    assert summary["interventions"][0]["reason"] == "the user stopped it"


def test_calibrate_asks_for_the_tables_height_and_writes_a_cell(tmp_path):
    log, out = tmp_path / "log", tmp_path / "cell.yaml"
    with rehearsal(log, "calibrate.launch.py", out=out, recording=tmp_path / "frames") as (process, type_after):
        type_after("The table's surface", "0.01\n")
        while type_after("press A", "A", "S"):
            pass
    assert process.returncode == 0, log.read_text()
    assert Cell.read(out).table.height == 0.01 and Cell.read(out).bench_photo


@pytest.mark.parametrize(("name", "words"), [("deploy.launch.py", "run:="), ("calibrate.launch.py", "table_height:=")])
def test_a_real_arm_has_no_defaults(tmp_path, name, words):
    with Probe() as probe, launch(probe, tmp_path / "log", name) as process:
        assert process.wait(TIMEOUT) != 0
    log = (tmp_path / "log").read_text()
    assert words in log and "process started" not in log


def test_play_lifts_on_both_back_ends_side_by_side(tmp_path):
    with (
        Probe() as one,
        Probe() as other,
        launch(one, tmp_path / "gazebo.log", "play.launch.py", episodes=2) as gazebo,
        launch(other, tmp_path / "robox.log", "play.launch.py", episodes=2, backend="robox") as robox,
    ):
        assert [process.wait(3 * TIMEOUT) for process in (gazebo, robox)] == [0, 0]
    for log in tmp_path.glob("*.log"):
        assert re.search("Lifted [12] of 2", log.read_text())
        assert "out of limits" not in log.read_text()


def test_train_survives_ctrl_c_resumes_and_ends_with_a_score(tmp_path):
    run, log = tmp_path / "a run", tmp_path / "log"
    with Probe() as probe, launch(probe, log, "train.launch.py", run=run) as process:
        steps = probe.collect(TimeStep, "time_step")
        probe.until(lambda: len(steps) > 30, 2 * TIMEOUT)
        children = descendants(process)
        ctrl_c(process)
        process.wait(60)
        assert not survivors(children)
    assert not re.search("process has died.*/lib/mico_", log.read_text())
    assert load_tensors(run / "checkpoint" / "state.safetensors")[1]["chunks"]["graph"]
    with (
        Probe() as probe,
        launch(probe, log, "train.launch.py", run=run, resume=True, seconds=40, episodes=1) as process,
    ):
        assert process.wait(3 * TIMEOUT) == 0
    assert json.loads((run / "score.json").read_text())["episodes"] == 1


def test_a_dead_node_ends_the_launch(tmp_path):
    with Probe() as probe, launch(probe, tmp_path / "log", "play.launch.py", backend="robox") as process:
        steps = probe.collect(TimeStep, "time_step")
        probe.until(lambda: steps)
        child(process, "mico_nodes.policy").kill()
        assert process.wait(60) != 0
    assert "policy died" in (tmp_path / "log").read_text()


def test_a_bad_cell_starts_nothing(tmp_path):
    (tmp_path / "cell.yaml").write_text("tabel: {}")
    with (
        Probe() as probe,
        launch(
            probe, tmp_path / "log", "train.launch.py", run=tmp_path / "run", cell=tmp_path / "cell.yaml"
        ) as process,
    ):
        assert process.wait(TIMEOUT) != 0
    log = (tmp_path / "log").read_text()
    assert "did you mean 'table'" in log and "process started" not in log
