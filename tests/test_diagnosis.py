import dataclasses

import numpy as np
import pytest
import torch
from conftest import TINY, assert_refused

from mico_dqn_agent import diagnosis
from mico_dqn_agent.experience import TimeSteps
from mico_dqn_agent.run import Run
from mico_dqn_agent.trainer import Trainer
from mico_dqn_agent.weights import load_weights
from mico_env.lift_env import LiftVectorEnv


@pytest.mark.parametrize(("fault", "words"), [(None, []), ("black", ["blank"]), ("no cube", ["not find the cube"])])
def test_what_is_wrong_with_the_cameras_frames_is_named(tmp_path, fault, words):
    trainer = Trainer(dataclasses.replace(Run.open(), folder=tmp_path), torch.device("cpu"))
    trainer.dqn.target.load_state_dict(load_weights(Run.open()).state_dict())
    trainer.rounds, env = diagnosis.EYE_ROUNDS, LiftVectorEnv(1)
    for seed in range(20):
        observation, _ = env.reset(seed=seed)
        labels = env.truth()[2], env.keypoints
        env.robox.worlds["object_pose"][:, 0] += 3 * (fault == "no cube")
        image = env.observe()["image"][..., 0] // (100 if fault == "black" else 1)
        trainer.graph.record(TimeSteps(image, observation["joints"], *np.zeros((4, 1)), *labels))
    found = list(diagnosis.problems(trainer))
    assert len(found) == len(words) and all(word in found[0] and "the camera's frames" in found[0] for word in words)


def test_no_progress_is_said_once_with_its_cause(mico, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(diagnosis, "PATIENCE", 300)
    monkeypatch.setattr("mico_dqn_agent.training.DIAGNOSIS_SECONDS", 0)
    assert mico("train", "--out", tmp_path, "--recipe", "no-teacher", "--steps", 600, *TINY).returncode == 0
    assert len(caplog.messages) == 1 and "neither teacher_weight nor shaping" in caplog.text


def test_a_diverging_loss_stops_the_training_and_leaves_a_run_that_loads(mico, tmp_path):
    words = (
        "--recipe",
        "thesis-joints+small",
        "--optimizer",
        "adam",
        "--head-rate",
        1,
        "--head-layers",
        8,
        "--steps",
        3000,
        *TINY,
    )
    result = mico("train", "--out", tmp_path, *words)
    result.stderr = result.stderr.splitlines()[-1]  # after the progress bar
    assert_refused(result, "diverged", "head_rate")
    assert all(weights.isfinite().all() for weights in load_weights(Run.open(tmp_path)).parameters())
