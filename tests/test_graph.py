"""`mico run`, with real rclpy and real Gazebo."""

import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import yaml
from ament_index_python import get_package_share_path
from conftest import INCREMENTS, MICO, ROOT, assert_refused, tiny
from PIL import Image
from ros_tools import TIMEOUT, Probe, child, ctrl_c, descendants, node_command, started, survivors
from std_srvs.srv import Trigger

from mico_dqn_agent.system.tensor_files import load_tensors
from mico_env.cell import Camera, Cell
from mico_env.episode import episode_rng
from mico_env.task import grasp_points
from mico_env.tasks.place import Place
from mico_env.vision.observation import observe
from mico_env.vision.pinhole import observation_pinhole, project_all
from mico_interfaces.msg import Decision, Progress, TimeStep
from mico_nodes.messages import observation_array, seconds
from mico_nodes.node import BACKLOG, LATCHED
from mico_sim_bringup import simulators
from mico_sim_bringup.frames import frame_size


def run(probe, *words):
    return started(*MICO, "run", "--namespace", probe.namespace, "--seed", 77, *words)


def score(process):
    output, errors = process.communicate(timeout=2 * TIMEOUT)
    assert process.returncode == 0, errors
    return json.loads(output)


def test_gazebo_and_robox_lift_side_by_side(tmp_path):
    options, animation = ("--episodes", 3, "--json"), tmp_path / "an été.gif"
    with Probe() as one, Probe() as other:
        steps = one.collect(TimeStep, "time_step", BACKLOG)
        with (
            run(one, "--backend", "gazebo", "--animation", animation, *options) as gazebo,
            run(other, "--backend", "robox", *options) as robox,
        ):
            one.until(lambda: gazebo.poll() is not None, 2 * TIMEOUT)
            lifts = [score(process)["successes"] for process in (gazebo, robox)]
    assert min(lifts) >= 2  # the graph's timing is not repeatable, and neither is every grasp
    assert Image.open(animation).n_frames > 30
    for before, after in zip(steps, steps[1:], strict=False):
        assert seconds(after.image.header.stamp) >= seconds(before.image.header.stamp)
        if after.step:
            moved = np.subtract(after.joints, before.joints)
            assert after.step == before.step + 1
            assert min(np.abs(moved - INCREMENTS[after.action]).max(), np.abs(moved).max()) < 0.02
    assert sum(step.terminated for step in steps) == lifts[0]


def test_a_continuous_policy_reaches_in_gazebo(mico, tmp_path):
    mico("train", "--out", tmp_path, "--recipe", "naf", "--steps", 40_000, "--seed", 9)
    with Probe() as probe, run(probe, tmp_path, "--backend", "gazebo", "--episodes", 5, "--json") as process:
        steps = probe.collect(TimeStep, "time_step", BACKLOG)
        probe.until(lambda: process.poll() is not None, 2 * TIMEOUT)
        assert score(process)["successes"] >= 4
    ends = [step for step in steps if step.terminated]
    misses = grasp_points(np.array([step.joints for step in ends])) - [step.goal for step in ends]
    assert ends and np.linalg.norm(misses, axis=1).max() < 0.05


@pytest.mark.parametrize("backend", ["robox", "gazebo"])
def test_the_mark_shows_where_the_episode_put_it_and_is_not_told(mico, tmp_path, backend):
    mico("train", "--out", tmp_path, "--recipe", "place", "--steps", 1, "--episode-steps", 2, *tiny("place"))
    with Probe() as probe, run(probe, tmp_path, "--backend", backend, "--episodes", 3, "--json") as process:
        steps = probe.collect(TimeStep, "time_step", BACKLOG)
        probe.until(lambda: process.poll() is not None, 2 * TIMEOUT)
        assert score(process)["task"] == "place"
    starts = [step for step in steps if step.step == 0]
    marks = np.array([Place(Cell()).draw(episode_rng(77, index, True)).prop_poses[0, :3] for index in range(3)])
    pixels = project_all(observation_pinhole(Camera()), marks)[:, :2].astype(int)
    for step, (x, y) in zip(starts, pixels, strict=True):
        around = observation_array(step.image)[y - 3 : y + 4, x - 5 : x + 6]  # Robox's camera is a little off
        assert around.min() < 15 and around.max() > 80
    assert not any(step.goal for step in steps)


def test_transfer_to_kinovas_meshes_in_another_room(kinova):
    words = "--backend", "gazebo", "--scenery", "workshop", "--meshes", kinova / "meshes", "--episodes", 2, "--json"
    with Probe() as probe, run(probe, *words) as process:
        assert score(process)["successes"] >= 1


def test_a_reset_while_holding_starts_a_fresh_episode():
    with Probe() as probe, run(probe, "--backend", "gazebo"):
        steps, decisions = probe.collect(TimeStep, "time_step", BACKLOG), probe.collect(Decision, "decision")
        probe.until(lambda: len(steps) > 6 and all(step.gripper_closed for step in steps[-6:]))
        episode = steps[-1].episode
        assert probe.call(Trigger, "reset").success
        probe.until(lambda: steps[-1].episode > episode and steps[-1].step > 2)
    first = next(step for step in steps if step.episode > episode)
    belief = next(d.object_position for d in decisions if d.header.stamp == first.image.header.stamp)
    assert (first.step, first.gripper_closed) == (0, False) and belief.z < 0.06


@pytest.mark.parametrize(("backend", "victim"), [("gazebo", "gazebo"), ("robox", "policy")])
def test_a_death_is_named_and_nothing_is_left(backend, victim):
    with Probe() as probe, run(probe, "--backend", backend) as process:
        steps = probe.collect(TimeStep, "time_step")
        probe.until(lambda: len(steps) > 3)
        children = descendants(process)
        child(process, ".backend" if victim == backend else f".{victim}").kill()
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and f"{victim} died" in errors.splitlines()[-1] and not survivors(children)


def test_a_frozen_node_ends_the_run(tmp_path):
    (tmp_path / "params.yaml").write_text("/**/episode_manager: {ros__parameters: {step_timeout: 4.0}}")
    with Probe() as probe, run(probe, "--backend", "robox", "--params", tmp_path / "params.yaml") as process:
        steps = probe.collect(TimeStep, "time_step")
        probe.until(lambda: len(steps) > 3)
        children = descendants(process)
        child(process, ".camera").suspend()
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and "camera/observation" in errors and not survivors(children)


def test_nodes_do_not_outlive_a_killed_command():
    with Probe() as probe, run(probe, "--backend", "robox") as process:
        steps = probe.collect(TimeStep, "time_step")
        probe.until(lambda: steps)
        children = descendants(process)
        process.send_signal(signal.SIGKILL)
        assert not survivors(children)


def test_training_in_the_graph_survives_ctrl_c_and_ends_with_a_score(tmp_path):
    out = tmp_path / "12"
    words = "--backend", "robox", "--train", "--out", out, "--episodes", 1, "--json"
    with Probe() as probe, run(probe, *words, "--cell", ROOT / "examples" / "above_cube.yaml") as process:
        steps, reports = probe.collect(TimeStep, "time_step"), probe.collect(Progress, "progress")
        probe.until(lambda: len(steps) > 150)
        assert reports[0].steps > 0  # none comes before the first round, so the wait for its compiling is announced
        children = descendants(process)
        ctrl_c(process)
        assert process.wait(60) == 130 and not survivors(children)
    saved = load_tensors(out / "checkpoint" / "state.safetensors")[1]
    assert saved["rounds"] > 0 and saved["chunks"]["graph"][-1][1] > 100
    with Probe() as probe, run(probe, *words, "--resume", "--graph-only", "--seconds", 1) as process:
        assert score(process) == json.loads((out / "score.json").read_text())
    resumed = load_tensors(out / "checkpoint" / "state.safetensors")[1]
    assert resumed["rounds"] > saved["rounds"] and resumed["seconds"] < saved["seconds"] + 3  # start-up does not count


def test_every_rviz_display_has_its_topic():
    from sensor_msgs.msg import Image as ImageMessage
    from visualization_msgs.msg import MarkerArray

    config = yaml.safe_load((get_package_share_path("mico_launch") / "mico.rviz").read_text())["Visualization Manager"]
    kinds = {"rviz_default_plugins/Image": ImageMessage, "rviz_default_plugins/MarkerArray": MarkerArray}
    with Probe() as probe, run(probe, "--backend", "robox"):
        received = {
            topic["Value"]: probe.collect(
                kinds[display["Class"]],
                topic["Value"],
                LATCHED if len(topic) > 1 and "Durability Policy" in topic else 1,
            )
            for display in config["Displays"]
            if (topic := display.get("Topic"))
        }
        with started(*node_command("visualizer"), "--ros-args", "-r", f"__ns:={probe.namespace}"):
            probe.until(lambda: all(received.values()) and len(received["markers/episode"][-1].markers) == 3)
    markers = received["markers/cell"][-1].markers + received["markers/episode"][-1].markers
    assert {marker.ns for marker in markers} >= {"table", "camera", "workspace", "cube", "belief", "score"}
    assert {marker.header.frame_id for marker in markers} == {config["Global Options"]["Fixed Frame"]}


@pytest.mark.parametrize(
    ("words", "fragment"),
    [
        (["nowhere"], "nowhere"),
        (["--train"], "--out"),
        (["--seconds", "5"], "--train"),
        (["--namespace", "my arm"], "namespace"),
        (["--meshes", "."], "gazebo"),
        (["--animation", "/nowhere/a.gif"], "no such folder"),
        (["--animation", "lift.mp4"], ".gif"),
        (["--animation", ROOT / "docs" / "lift.gif"], "already exists"),
        (["--params", "nowhere.yaml"], "nowhere.yaml"),
        (["--train", "--out", Path(__file__).parent], "already exists"),
    ],
)
def test_bad_arguments(mico, words, fragment):
    assert_refused(mico("run", "--backend", "robox", *words), fragment)


@pytest.mark.parametrize("crop", [{}, {"center": (0.6, 0.1), "size": 0.5}, {"center": (0, -0.7), "size": 0.15}])
def test_a_simulated_frame_holds_any_crop(crop):
    camera = Camera(crop=crop)
    assert (observe(np.full(frame_size(camera)[::-1], 9, np.uint8), camera) == 9).all()


def test_a_new_simulator_is_one_file(tmp_path):
    """A copy of the package stands for a checkout with that file in it."""
    package = shutil.copytree(Path(simulators.__file__).parents[1], tmp_path / "mico_sim_bringup")
    (package / "simulators" / "foggy.py").write_text(
        "from mico_sim_bringup.simulators import robox\n"
        "class Simulator(robox.Simulator):\n"
        "    def frame(self): return 0 * super().frame() + 77"
    )
    shell = {**os.environ, "PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}
    with Probe() as probe, started(*MICO, "run", "--namespace", probe.namespace, "--backend", "foggy", env=shell):
        steps = probe.collect(TimeStep, "time_step")
        probe.until(lambda: len(steps) > 2)
    assert (observation_array(steps[-1].image) == 77).all()
