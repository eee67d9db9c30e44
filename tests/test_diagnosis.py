import numpy as np
import pytest
from conftest import TINY, assert_refused, new_learner, tiny

from mico_dqn_agent.learning import diagnosis
from mico_dqn_agent.learning.experience import TimeSteps
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.runs.weights import load_weights
from mico_env.environment import Environment


@pytest.mark.parametrize(("fault", "words"), [(None, []), ("black", ["blank"]), ("no cube", ["not find the cube"])])
def test_what_is_wrong_with_the_cameras_frames_is_named(fault, words):
    trainer = new_learner(Run.open().recipe)
    trainer.method.target.load_state_dict(load_weights(Run.open()).state_dict())
    trainer.rounds, env = diagnosis.EYE_ROUNDS, Environment(1)
    for seed in range(20):
        env.reset(seed=seed)
        labels = env.truth(), env.keypoints
        env.robox.worlds["object_pose"][:, 0] += 3 * (fault == "no cube")
        image = env.observe()["image"] // (100 if fault == "black" else 1)
        trainer.graph.record(TimeSteps(image, *labels, *np.zeros((3, 1))))
    found = list(trainer.problems())
    assert len(found) == len(words) and all(word in found[0] and "the camera's frames" in found[0] for word in words)


def test_no_progress_is_said_once_with_its_cause(mico, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(diagnosis, "PATIENCE", 300)
    monkeypatch.setattr("mico_dqn_agent.training.loop.DIAGNOSIS_SECONDS", 0)
    assert mico("train", "--out", tmp_path, "--recipe", "no-teacher", "--steps", 600, *TINY).returncode == 0
    assert caplog.text.count("WARNING") == 1 and "neither teacher_weight nor shaping" in caplog.text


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
        *tiny("thesis-joints+small"),
    )
    result = mico("train", "--out", tmp_path, *words)
    result.stderr = result.stderr.splitlines()[-1]  # after the progress bar
    assert_refused(result, "diverged", "head_rate")
    assert all(weights.isfinite().all() for weights in load_weights(Run.open(tmp_path)).parameters())
