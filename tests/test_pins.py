"""The shipped policies, the environments and stored runs behave as they did when `pins.py` recorded them."""

import json
import shutil

import numpy as np
import pins
import pytest
from conftest import ROOT

from mico_dqn_agent.runs.recipes import load_recipe
from mico_dqn_agent.runs.run import Run

FIXTURES = ROOT / "tests" / "fixtures"
PINNED = np.load(FIXTURES / "pins.npz")


@pytest.mark.parametrize("name", ["default", "robust"])
def test_the_shipped_policies_values(name):
    np.testing.assert_allclose(pins.q_values(name), PINNED[name], atol=1e-5)


@pytest.mark.parametrize("name", pins.EPISODES)
def test_seeded_trajectories(name):
    np.testing.assert_allclose(pins.trajectory(name), PINNED[name], atol=1e-4)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    shutil.unpack_archive(FIXTURES / "runs.tar.xz", folder := tmp_path_factory.mktemp("stored"))
    return folder


@pytest.mark.parametrize("recipe", pins.RUNS)
def test_a_stored_run_of_each_learner_acts_scores_and_resumes(mico, stored, recipe):
    run = stored / recipe
    np.testing.assert_allclose(pins.answer(run), PINNED[f"run-{recipe}"], atol=1e-5)
    assert json.loads(mico("eval", run, "--episodes", 2, "--json").stdout)["episodes"] == 2
    assert load_recipe(str(run / "recipe.yaml")) == Run.open(run).recipe
    flags = pins.RUNS[recipe].split()
    assert "Saved" in mico("train", "--out", run, "--resume", "--steps", 90, "--recipe", recipe, *flags).stdout
    assert pins.answer(run).shape == PINNED[f"run-{recipe}"].shape


def test_a_stored_recipe_keeps_the_defaults_that_it_was_trained_under(monkeypatch):
    kind = type(load_recipe())
    monkeypatch.setattr(kind.model_fields["td_huber"], "default", 9.0)
    kind.model_rebuild(force=True)
    try:
        assert (load_recipe().td_huber, Run.open(FIXTURES / "run-format-1").recipe.td_huber) == (9.0, 0.2)
    finally:
        monkeypatch.undo()
        kind.model_rebuild(force=True)
