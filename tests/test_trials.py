"""Whole trials and calibration on the mock driver, beside a stand-in for a real one."""

import json

import numpy as np
import pytest
from conftest import MICO, assert_refused
from kinova_msgs.action import SetFingersPosition
from kinova_msgs.msg import JointVelocity
from kinova_msgs.srv import Start, Stop
from rclpy.action import ActionServer
from rig import CELL, CORE, Rig, calibrate_on_mock, over
from ros_tools import TIMEOUT, Probe, started

from mico_env.cell import Cell
from mico_env.specs import CLOSE_GRIP
from mico_interfaces.msg import Decision, TimeStep
from mico_nodes.messages import seconds
from mico_real_bringup.driver import HOME, NODE
from mico_real_bringup.reasons import LOST_CUBE

GRAPH = (*CORE, "episode_manager", "policy")


@pytest.fixture
def real_driver():
    """What reaches the real driver's names."""
    with Probe() as probe:
        received = probe.collect(JointVelocity, f"/{NODE}/in/joint_velocity")
        for kind, name in ((Start, "start"), (Stop, "stop")):
            probe.node.create_service(kind, f"/{NODE}/in/{name}", lambda _, reply: received.append(reply) or reply)
        ActionServer(probe.node, SetFingersPosition, f"/{NODE}/finger_positions", received.append)
        yield probe, received


def test_a_rehearsal_is_scored_and_leaves_a_real_driver_alone(real_driver, tmp_path):
    probe, received = real_driver
    words = "--episodes", 1, "--seed", 77, "--json", "--results", tmp_path / "é"
    with started(*MICO, "run", "--backend", "mock", *words) as process:
        probe.until(lambda: process.poll() is not None, 3 * TIMEOUT)
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    score, summary = json.loads(output), json.loads((tmp_path / "é" / "trials.json").read_text())
    assert (
        score["successes"] == score["detector_agrees"] == 1 and score["median_steps"] > 20 and not score["violations"]
    )
    for trial in summary["trials"]:
        episode = np.load(tmp_path / "é" / trial["frames"])
        assert episode["images"].shape == (trial["steps"] + 1, 64, 64) and np.isfinite(episode["q_values"][0]).all()
    assert not received


def test_a_parameter_file_cannot_point_a_rehearsal_at_a_real_driver(mico, tmp_path):
    (tmp_path / "params.yaml").write_text(f"/**/bridge: {{ros__parameters: {{driver: /{NODE}}}}}")
    assert_refused(mico("run", "--backend", "mock", "--params", tmp_path / "params.yaml"), "'driver'")


def test_halts_between_and_in_trials(tmp_path):
    late = tmp_path / "late.yaml"
    late.write_text("camera: {latency: 0.2}")
    faults = {
        "encoding": "yuv422_yuy2",
        "reliable_camera": False,
        "stamp_error": 2.0,
        "camera_turn_deg": [0.0, 4.0, 0.0],
    }
    with Rig(*GRAPH, cell=str(late), results=str(tmp_path / "trials"), episode_steps=4, **faults) as rig:
        steps = rig.collect(TimeStep, "time_step")
        assert "arm it first" in rig.order("start").message
        rig.go()
        assert "calibrate.launch.py" in rig.halted(TIMEOUT)

        rig.fault(camera_turn_deg=[0.0] * 3, camera_shift=[0.005, 0.0, 0.0], exposure=0.75)
        rig.place(0.0, 2.0)
        rig.go()
        assert rig.halted(TIMEOUT) == LOST_CUBE and not steps

        rig.place(*CELL.area_center[:2])
        rig.go()
        rig.until(lambda: len(steps) > 5)  # the first of the second trial
        rig.order("halt")
        assert steps[4].truncated
        rig.until(lambda: rig.details("episode_manager")["trials_done"] == "2")
        assert (np.diff([seconds(step.image.header.stamp) for step in steps[:4]]) > 0.3).all()  # latency and motion

        x, y, z = CELL.area_center
        rig.arm()
        rig.move(over(x + 0.06, y, 0.06))
        rig.place(x + 0.06, y)
        rig.move(over(x + 0.06, y, 0.005), CLOSE_GRIP)
        rig.move(over(x + 0.06, y, 0.08))
        assert rig.order("park").success
        assert rig.halted(TIMEOUT) == "it is parked"
        report = rig.report()
    assert np.abs(np.sin((report["joints"] - HOME) / 2)).max() < 0.01 and not report["violations"]
    assert report["cube"][:3] == pytest.approx([x, y, z], abs=0.02)
    summary = json.loads((tmp_path / "trials" / "trials.json").read_text())
    assert [trial["outcome"] for trial in summary["trials"]] == ["timed out", "halted"]
    assert summary["score"]["successes"] == 0
    assert [entry["reason"][:12] for entry in summary["interventions"][:3]] == [
        "the camera h",
        "the cube is ",
        "the user sto",
    ]


def test_a_dry_run_decides_and_cannot_move(tmp_path, mico):
    with Rig(*GRAPH, dry_run=True, results=str(tmp_path / "trials")) as rig:
        decisions = rig.collect(Decision, "decision")
        rig.until(lambda: len(decisions) > 1)
        for order in ("arm", "release"):
            assert_refused(mico("operate", order, "--namespace", rig.namespace), "dry run")
        report = rig.report()
    assert report["commands"] == report["finger_goals"] == 0 and not (tmp_path / "trials").exists()


def test_calibration_measures_the_camera_its_lag_and_the_grip(tmp_path):
    bench = Cell(camera={"position": (0.3, -0.9, 0.55), "latency": 0.2}, table={"height": -0.02})
    (tmp_path / "bench.yaml").write_text(bench.to_yaml())
    cell, report = calibrate_on_mock(tmp_path / "bench.yaml", tmp_path, poses=10)
    assert np.abs(np.subtract(cell.camera.position, bench.camera.position)).max() < 0.08
    assert 0.19 < cell.camera.latency < 0.3 and cell.table == bench.table and not report["violations"]
    assert 0.9 < cell.gripper.holding < 1.2 < cell.gripper.empty


@pytest.mark.parametrize(
    ("words", "fragment"),
    [
        (("--backend", "mock", "--namespace", "/"), "keeps away from a real arm"),
        (("--backend", "mock", "--train", "--out", "x"), "--train needs"),
        (("--backend", "mock", "--results", "tests"), "already exists"),
        (("--backend", "mock", "--results", "README.md/trials"), "cannot write"),
        (("--backend", "robox", "--simulator", "gazebo"), "--backend mock"),
    ],
)
def test_bad_rehearsals_are_refused(mico, words, fragment):
    assert_refused(mico("run", *words), fragment)
