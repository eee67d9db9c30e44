import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings

from mico_description.arm import default_arm
from mico_dqn_agent import learners
from mico_dqn_agent.cli import main
from mico_dqn_agent.runs.recipes import load_recipe
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.training.loop import Budget, Training
from mico_env.motion.steps import discrete_steps

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores the Ctrl-C that tests send
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
MICO = [sys.executable, "-P", "-m", "mico_dqn_agent"]
ARM = default_arm()
START = np.radians([258, 213, 102, 336, 82, 324])
OPEN, CLOSE = 12, 13
INCREMENTS, GRIPS = discrete_steps(6)
SMALLEST = {"worlds": 8, "replay_size": 1024, "eye_batch": 16, "eye_updates": 2, "head_batch": 32, "head_updates": 2}


def tiny(recipe, **more):
    """Flags for a quick training: those that this recipe takes."""
    loaded = load_recipe(recipe)
    taken = type(loaded).model_fields.keys() - loaded.unused().keys()
    values = {name: value for name, value in (SMALLEST | more).items() if name in taken}
    return [word for name, value in values.items() for word in ("--" + name.replace("_", "-"), str(value))]


TINY = tiny("default")


def new_learner(recipe, seed=0):
    return learners.start(recipe, seed, torch.device("cpu"))


def restored(folder):
    """A run's learner, as its checkpoint has it."""
    run = Run.open(folder)
    training = Training(run, new_learner(run.recipe, run.seed), Budget(None))
    training.restore()
    return training.learner


def object_positions(env):
    return env.truth().points[:, 0]


@pytest.fixture(scope="session")
def kinova():
    folder = ROOT.parent / "shared" / "kinova"
    if not folder.is_dir():
        pytest.skip("Kinova's model is not beside the checkout")
    return folder


@pytest.fixture
def mico(capsys):
    """Runs the command in this process."""

    def run(*words):
        try:
            code = main([str(word) for word in words])
        except SystemExit as exit:
            code = exit.code
        return subprocess.CompletedProcess(words, code, *capsys.readouterr())

    return run


def assert_refused(result, *fragments):
    assert result.returncode != 0
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr
    for fragment in fragments:
        assert fragment in result.stderr
