import csv
import json
import shlex
import shutil
import signal
import subprocess
import time

import pytest
import torch
from conftest import (
    MICO,
    ROOT,
    TINY,
    assert_refused,
    restored,
    tiny,
)

from mico_dqn_agent import Policy, learners
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.training.loop import Budget, open_training


def metrics(folder):
    with (folder / "metrics.csv").open() as file:
        return [{**row, "seconds": None} for row in csv.DictReader(file)]


def test_the_default_recipe_learns_to_lift(mico, tmp_path):
    assert mico("train", "--out", tmp_path, "--steps", 80_000, "--seed", 5).returncode == 0
    assert json.loads(mico("eval", tmp_path, "--episodes", 50, "--seed", 77, "--json").stdout)["successes"] >= 38
    assert len(metrics(tmp_path)) == 15 and list((tmp_path / "tensorboard").glob("events.*"))


@pytest.mark.parametrize("recipe", ["default", "reward-only", "pixels", "robust", "thesis-o-greedy+compact"])
def test_a_resumed_run_equals_an_unbroken_one(mico, tmp_path, recipe):
    whole, pieces = tmp_path / "whole", tmp_path / "en pièces"
    options = [*tiny(recipe), "--device", "cpu", "--recipe", recipe]
    mico("train", "--out", whole, "--steps", 3000, *options)
    mico("train", "--out", pieces, "--steps", 700, *options)
    for steps in (1500, 3000):
        assert mico("train", "--out", pieces, "--steps", steps, "--resume", "--device", "cpu").returncode == 0
    first, second = restored(whole), restored(pieces)
    torch.testing.assert_close(first.method.tensors(), second.method.tensors(), rtol=0, atol=0)
    torch.testing.assert_close(first.robox.replay.columns, second.robox.replay.columns, rtol=0, atol=0)
    assert metrics(whole) == metrics(pieces) != []


def test_a_run_of_format_1_from_before_the_suites_resumes(mico, tmp_path):
    run = shutil.copytree(ROOT / "tests" / "fixtures" / "run-format-1", tmp_path / "run")
    before = restored(run)
    assert before.steps == 40 and (before.env.robox.worlds["object_half"] == 0.0225).all()
    assert mico("train", "--out", run, "--resume", "--steps", 60).returncode == 0
    torch.testing.assert_close(*(trainer.robox.replay.get_rows(0, 21) for trainer in (before, restored(run))))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_a_run_moves_between_the_gpu_and_the_cpu(mico, tmp_path):
    assert mico("train", "--out", tmp_path, "--steps", 1000, "--device", "cuda", *TINY).returncode == 0
    for steps, device in ((2000, "cpu"), (3000, "cuda")):
        assert mico("train", "--out", tmp_path, "--steps", steps, "--resume", "--device", device).returncode == 0
    assert restored(tmp_path).steps >= 3000


def test_ctrl_c_saves_and_a_second_training_is_refused(mico, tmp_path):
    words = ["--device", "cpu", "--steps", "9000000"]
    command = [*MICO, "train", "--out", tmp_path, *words, *TINY]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        while not ((tmp_path / "metrics.csv").exists() and metrics(tmp_path)):
            assert process.poll() is None
            time.sleep(0.1)
        assert_refused(mico("train", "--out", tmp_path, "--resume"), "another training")
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
        assert "left" in errors and process.returncode == 130
        assert shlex.split(output.partition("with: ")[2]) == [
            "mico",
            "train",
            "--out",
            str(tmp_path),
            "--resume",
            *words,
        ]
    finally:
        process.kill()
    assert restored(tmp_path).steps >= int(metrics(tmp_path)[-1]["steps"]) > 0
    Policy.load(tmp_path)


def test_a_start_up_that_uses_the_time_is_named_and_so_is_an_untrained_policy(mico, tmp_path):
    result = mico("train", "--out", tmp_path, "--seconds", 1e-6, *TINY)
    assert result.returncode == 0 and "Start-up took" in result.stderr and "--resume --seconds" in result.stdout
    score = mico("eval", tmp_path, "--episodes", 1, "--json")
    assert json.loads(score.stdout)["episodes"] == 1 and "untrained" in result.stderr and "untrained" in score.stderr
    assert "untrained" not in mico("train", "--out", tmp_path, "--resume", "--steps", 200).stderr
    again = mico("train", "--out", tmp_path, "--resume", "--steps", 200)
    assert "already has" in again.stderr and "untrained" not in again.stderr


def test_a_budget_without_a_start_begins_after_the_first_round(tmp_path):
    run = Run.plan(tmp_path, False, overrides={"worlds": 8, "replay_size": 1024})
    with open_training(run, False, Budget(started=None, seconds=1e-9), "cpu") as training:
        assert training.elapsed == 0 and not training.out_of_time
        training.train()
        assert training.finished


@pytest.mark.parametrize(
    ("failure", "line"),
    [
        (lambda: torch.empty(2**50), "mico: out of memory"),
        (lambda: torch.zeros(1).numpy().repeat(2**50), "mico: out of memory"),
        (lambda: signal.raise_signal(signal.SIGINT), "mico: interrupted"),
    ],
)
def test_a_failure_in_the_first_round_is_one_line_and_leaves_no_run(mico, tmp_path, monkeypatch, failure, line):
    monkeypatch.setattr(learners.named("dqn").Learner, "round", lambda _: failure())
    result = mico("train", "--out", tmp_path / "new" / "run", *TINY)
    assert result.returncode and result.stderr.splitlines()[-1].startswith(line)
    assert not list(tmp_path.iterdir())


def test_resuming_deletes_only_its_own_old_chunks(mico, tmp_path):
    run = shutil.copytree(ROOT / "tests" / "fixtures" / "run-format-1", tmp_path / "run")
    mine = ["best.safetensors", "state.safetensors.bak", "robox-0-21.safetensors.old", "robox-0-21 copy.safetensors"]
    old = ["robox-900-901.safetensors", ".robox-901-902.safetensors.partial"]
    for name in mine + old:
        (run / "checkpoint" / name).write_text("text")
    assert mico("train", "--out", run, "--resume", "--steps", 60).returncode == 0
    assert [name for name in mine + old if (run / "checkpoint" / name).exists()] == mine


def test_an_existing_run_is_never_overwritten(mico, tmp_path):
    mico("train", "--out", tmp_path, "--steps", 100, *TINY)
    before = (tmp_path / "policy.safetensors").read_bytes()
    assert_refused(mico("train", "--out", tmp_path), "already exists")
    assert_refused(mico("train", "--out", tmp_path, "--resume", "--seed", 9), "another seed")
    assert_refused(mico("train", "--out", tmp_path, "--resume", "--n-step", 1), "another recipe")
    next((tmp_path / "checkpoint").glob("robox-*")).write_bytes(b"")
    assert_refused(mico("train", "--out", tmp_path, "--resume"), "damaged")
    assert (tmp_path / "policy.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "fragment"),
    [
        (["--recipe", "defualt"], "default"),
        (["--discount", "1.5"], "discount"),
        (["--double", "maybe"], "double"),
        (["--n-setp", "3"], "--n-setp"),
        (["--replay-size", "9000000000"], "GB"),
        (
            ["--recipe", "thesis-agent-b+compact", "--head-batch", "65536", "--head-updates", "1024"],
            "head_batch",
        ),
        (["--imagination", "2"], "imagination has no effect with learner dqn"),
        (["--recipe", "naf", "--eye-rate", "0.1"], "eye_rate has no effect with network state"),
        (["--recipe", "reinforce", "--replay-size", "2048"], "replay_size has no effect with learner reinforce"),
        (["--recipe", "trpo", "--averaging", "0.5"], "averaging has no effect with algorithm trpo"),
        (["--recipe", "place", "--knock-rate", "0.1"], "knock_rate has no effect in task place"),
        (["--init", "robust"], "another network"),
        (["--seconds", "nan"], "--seconds"),
        (["--steps", "5", "--seconds", "5"], "not allowed"),
        (["--resume"], "run"),
    ],
)
def test_bad_arguments(mico, tmp_path, words, fragment):
    assert_refused(mico("train", "--out", tmp_path / "new" / "run", *words), fragment)
    assert not list(tmp_path.iterdir())


def test_a_recipe_file_with_a_mistyped_key(mico, tmp_path):
    (tmp_path / "recipe.yaml").write_text("eye_rat: 1e-4")
    assert_refused(mico("train", "--out", tmp_path / "run", "--recipe", tmp_path / "recipe.yaml"), "'eye_rate'")
