"""Actors and sweeps on real Ray, on loopback."""

import csv
import ipaddress
import json
import os
import runpy
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import psutil
import pytest
import torch
from conftest import (
    INCREMENTS,
    MICO,
    ROOT,
    TINY,
    assert_refused,
    restored,
)

from mico_dqn_agent.data.replay import RUNNING
from mico_dqn_agent.runs.recipes import load_recipe
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.runs.weights import load_weights
from mico_dqn_agent.system.ray_cluster import import_ray, private_nodes
from mico_dqn_agent.training.loop import LOG_ROUNDS

HELPERS = runpy.run_path(str(ROOT / "benchmarks" / "two_nodes.py"))
two_nodes, actors_under = HELPERS["two_nodes"], HELPERS["actors_under"]
PATIENCE = 180  # s


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    return result


def logged_steps(folder):
    path = folder / "metrics.csv"
    return [int(row.split(",")[0]) for row in path.read_text().split("\n")[1:-1]] if path.exists() else []


@contextmanager
def endless_training(folder, *words):
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:  # a socket's path must be short
        environment = {**os.environ, "RAY_TMPDIR": scratch, "RAY_ADDRESS": "not an address"}
        command = [*MICO, "train", "--out", folder, "--seconds", "600", *words, *TINY]
        process = psutil.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def stop(process):
    process.send_signal(signal.SIGTERM)
    output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 130, errors
    return output, errors


def saved_rows(folder, source):
    replay = restored(folder).replays[source]
    return replay.get_rows(replay.oldest, replay.written)


def assert_rows_follow_from_their_actions(rows):
    """Where the replay says that an episode goes on, no joint but the action's has moved."""
    moved, goes_on = rows["inputs"][..., :6].diff(dim=0).abs() > 0.01, rows["status"][:-1] == RUNNING
    asked = torch.from_numpy(INCREMENTS != 0)[rows["action"][1:].long()]
    assert 0.9 < goes_on.float().mean() < 1
    assert moved[goes_on].any() and not (moved & ~asked)[goes_on].any()


def test_local_actors_stay_on_loopback_and_killing_them_loses_no_run(mico, tmp_path):
    with endless_training(tmp_path, "--actors", "2") as process:
        wait_for(lambda: logged_steps(tmp_path) and len(actors_under(process)) == 2, process)
        family = [process, *process.children(recursive=True)]
        ends = [end for member in family for link in member.net_connections() for end in (link.laddr, link.raddr)]
        assert ends and all(ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback for end in ends if end)
        askers = [member for member in family if "dashboard.py" in " ".join(member.cmdline())]  # of the clouds
        assert all(member.environ()["http_proxy"].startswith("http://127.0.0.1:") for member in askers)
        first = actors_under(process)
        for actor in first:
            actor.kill()
        wait_for(lambda: len(set(actors_under(process)) - set(first)) == 2, process)
        before = len(logged_steps(tmp_path))
        wait_for(lambda: len(logged_steps(tmp_path)) > before + 1, process)
        output, errors = stop(process)
    assert output.count("restarts: 1") == errors.count("is lost") == 2
    assert "--resume --actors 2 --seconds" in output
    assert_rows_follow_from_their_actions(saved_rows(tmp_path, "robox"))
    assert mico("train", "--out", tmp_path, "--resume", "--seconds", 0.01).returncode == 0  # one round, without Ray
    assert_rows_follow_from_their_actions(saved_rows(tmp_path, "robox"))


def test_rays_processes_can_make_no_http_request(monkeypatch):
    """A server of the test's own, on an address that is not the node's, stands in for a metadata service."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("RAY_AUTH_TOKEN", "")
    with socket.create_server(("127.0.0.2", 0)) as server, private_nodes():
        code = f"import requests; requests.get('http://127.0.0.2:{server.getsockname()[1]}', timeout=10)"
        assert "ProxyError" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert os.environ["no_proxy"] == "*"


@pytest.mark.parametrize("words", ["train --actors 1", "sweep"])
def test_a_start_that_times_out(mico, tmp_path, monkeypatch, words):
    def time_out(*_, **__):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr(import_ray(), "init", time_out)
    result = mico(*words.split(), "--out", tmp_path / "new")
    assert result.returncode == 1 and not list(tmp_path.iterdir())
    assert result.stderr.splitlines()[1:] == ["mico: cannot start Ray: The current node timed out during startup."]


def test_a_gazebo_actor_hands_in_labelled_frames(tmp_path):
    with endless_training(tmp_path, "--gazebo-actors", "1") as process:
        from_robox = LOG_ROUNDS * 8 * load_recipe().round_steps  # between two rows of the metrics
        wait_for(lambda: (steps := logged_steps(tmp_path)) and steps[-1] - from_robox * len(steps) >= 64, process)
        assert "(Gazebo)" in stop(process)[0]
    rows = saved_rows(tmp_path, "graph")
    assert_rows_follow_from_their_actions(rows)
    images = rows["image"][:, 0]
    assert images[:, -1, 0, 0].unique().numel() == 1  # the table: Robox would vary it
    seen = load_weights(Run.open()).eye(images)[:, [0, 1, 3, 4]]
    assert (seen - rows["keypoints"][:, 0]).abs().median(dim=0).values.max() < 1


def test_a_sweep_over_two_nodes_survives_a_bad_run_and_resumes(mico, tmp_path):
    out, greedy = tmp_path / "sweep", tmp_path / "greedy.yaml"
    greedy.write_text("replay_size: 9000000000")
    small = ["--out", str(out), "--steps", "300", "--episodes", "2", "--worlds", "8", "--eye-batch", "16"]
    with two_nodes(cpus=1) as nodes:
        command = [*MICO, "sweep", *small, "--recipes", "no-td", greedy, "--seeds", "3", "--ray-address", nodes.address]
        result = subprocess.run(command, env=nodes.environment, capture_output=True, text=True, timeout=PATIENCE)
    (failure,) = [line for line in result.stderr.splitlines() if line.startswith("mico:")]
    assert result.returncode == 1 and "greedy-3 failed" in failure and "GB" in failure
    assert shlex.split(result.stdout.partition("with: mico")[2]) == [*map(str, command[len(MICO) :]), "--resume"]
    assert sorted(path.name for path in out.iterdir()) == ["no-td-3", "sweep.csv"]
    run, table = Run.open(out / "no-td-3"), (out / "sweep.csv").read_text()
    assert (run.seed, run.recipe.td_weight, run.recipe.worlds) == (3, 0, 8)
    (row,), score = csv.DictReader(table.splitlines()), mico("eval", run.folder, "--episodes", 2, "--json")
    assert row["steps"] == "320"
    assert float(row["value_correlation"]) == pytest.approx(json.loads(score.stdout)["value_correlation"], abs=0.01)

    again = ["sweep", *small, "--recipes", "no-td", "--seeds", "3"]
    assert_refused(mico(*again), "already exists")
    assert_refused(mico(*again, "--resume", "--n-step", 1), "another recipe")
    (out / "sweep.csv").unlink()
    assert mico(*again, "--resume").returncode == 0 and (out / "sweep.csv").read_text() == table


def test_an_address_where_nothing_listens(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        command = [*MICO, "train", "--out", tmp_path, "--actors", "1", "--ray-address", address]
        assert_refused(
            subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE), "cannot join", address
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "fragment"),
    [
        ("train --actors 0", "--actors"),
        ("train --actors 1", "needs Ray"),
        ("train --ray-address 127.0.0.1:6379", "needs --actors"),
        ("train --actors 1 --ray-address auto", "HOST:PORT"),
        ("sweep --ray-address 127.0.0.1:99999", "HOST:PORT"),
        ("sweep", "needs Ray"),
        ("sweep --seeds 1 1", "default-1"),
        ("sweep --recipes default defualt", "no recipe"),
        ("sweep --discount 2", "discount"),
        ("sweep --imagination 2", "imagination"),
        ("sweep --cores 99999", "largest node"),
    ],
)
def test_bad_arguments(mico, tmp_path, monkeypatch, words, fragment):
    monkeypatch.setitem(sys.modules, "ray", None)  # as without the extra
    assert_refused(mico(*words.split(), "--out", tmp_path / "new" / "out"), fragment)
    assert not list(tmp_path.iterdir())
