import csv
import json
import shutil
import signal
import subprocess
import time

import pytest
import torch
from conftest import MICO, ROOT, TINY, assert_refused

from mico_dqn_agent import Policy
from mico_dqn_agent.run import Run
from mico_dqn_agent.trainer import Trainer


def restored(folder):
    trainer = Trainer(Run.open(folder), torch.device("cpu"))
    trainer.restore()
    return trainer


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
    options = [*TINY, "--device", "cpu", "--recipe", recipe]
    mico("train", "--out", whole, "--steps", 3000, *options)
    mico("train", "--out", pieces, "--steps", 700, *options)
    for steps in (1500, 3000):
        assert mico("train", "--out", pieces, "--steps", steps, "--resume", "--device", "cpu").returncode == 0
    first, second = restored(whole), restored(pieces)
    torch.testing.assert_close(first.dqn.tensors(), second.dqn.tensors(), rtol=0, atol=0)
    torch.testing.assert_close(first.robox.replay.columns, second.robox.replay.columns, rtol=0, atol=0)
    assert metrics(whole) == metrics(pieces) != []


def test_a_run_of_format_1_from_before_the_suites_resumes(mico, tmp_path):
    run = shutil.copytree(ROOT / "tests" / "fixtures" / "run-format-1", tmp_path / "run")
    before = restored(run)
    assert before.steps == 40 and (before._actor.env.robox.worlds["object_half"] == 0.0225).all()
    assert mico("train", "--out", run, "--resume", "--steps", 60).returncode == 0
    torch.testing.assert_close(*(trainer.robox.replay.get_rows(0, 21) for trainer in (before, restored(run))))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_a_run_moves_between_the_gpu_and_the_cpu(mico, tmp_path):
    assert mico("train", "--out", tmp_path, "--steps", 1000, "--device", "cuda", *TINY).returncode == 0
    for steps, device in ((2000, "cpu"), (3000, "cuda")):
        assert mico("train", "--out", tmp_path, "--steps", steps, "--resume", "--device", device).returncode == 0
    assert restored(tmp_path).steps >= 3000


def test_ctrl_c_saves_and_a_second_training_is_refused(mico, tmp_path):
    process = subprocess.Popen([*MICO, "train", "--out", tmp_path, "--seconds", "300", *TINY], stderr=subprocess.PIPE)
    try:
        while not ((tmp_path / "metrics.csv").exists() and metrics(tmp_path)):
            assert process.poll() is None
            time.sleep(0.1)
        assert_refused(mico("train", "--out", tmp_path, "--resume"), "another training")
        process.send_signal(signal.SIGINT)
        assert b"left" in process.communicate(timeout=60)[1] and process.returncode == 130
    finally:
        process.kill()
    assert restored(tmp_path).steps >= int(metrics(tmp_path)[-1]["steps"]) > 0
    Policy.load(tmp_path)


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
        (["--seconds", "nan"], "--seconds"),
        (["--steps", "5", "--seconds", "5"], "not allowed"),
        (["--resume"], "run"),
    ],
)
def test_bad_arguments(mico, tmp_path, words, fragment):
    assert_refused(mico("train", "--out", tmp_path, *words), fragment)
    assert not list(tmp_path.iterdir())


def test_a_recipe_file_with_a_mistyped_key(mico, tmp_path):
    (tmp_path / "recipe.yaml").write_text("eye_rat: 1e-4")
    assert_refused(mico("train", "--out", tmp_path / "run", "--recipe", tmp_path / "recipe.yaml"), "'eye_rate'")
