"""The launch files, on ros2_control and ros_gz. Skipped where `ros2 launch` is not installed."""

import json
import re
import subprocess

import pytest
from ros_tools import TIMEOUT, Probe, child, ctrl_c, descendants, started, survivors

from mico_dqn_agent.tensor_files import load_tensors
from mico_interfaces.msg import TimeStep

# Not `launch`: from the checkout's root, our launch/ folder imports under that name as an empty package.
pytest.importorskip("ros2launch", reason="ros2 launch is not installed")


def launch(probe, log, name, **arguments):
    words = [f"{key}:={value}" for key, value in {"namespace": probe.namespace, "rviz": False, **arguments}.items()]
    return started("ros2", "launch", "mico_sim_bringup", name, *words, stdout=log.open("w"), stderr=subprocess.STDOUT)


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


def test_train_survives_ctrl_c_resumes_and_ends_with_a_score(tmp_path):
    run, log = tmp_path / "a run", tmp_path / "log"
    with Probe() as probe, launch(probe, log, "train.launch.py", run=run) as process:
        steps = probe.collect(TimeStep, "time_step")
        probe.until(lambda: len(steps) > 30, 2 * TIMEOUT)
        children = descendants(process)
        ctrl_c(process)
        process.wait(60)
        assert not survivors(children)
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
        child(process, "mico_nodes/policy").kill()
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
