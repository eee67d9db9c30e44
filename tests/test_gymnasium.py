import copy
import itertools
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from mico_env.environment import Environment, part_of
from mico_env.robox import dynamics, render
from mico_env.settings import InputError
from mico_env.tasks import CLASSES, task_named


def same(first, second):
    return data_equivalence(first, second, exact=True)


def copies_of(env):
    return copy.deepcopy(env), pickle.loads(pickle.dumps(env))


def assert_go_on_alike(env, act, steps):
    """The original runs first, so anything that it shared with a copy would show."""
    copies, actions, results = copies_of(env), [], []
    for _ in range(steps):
        actions.append(act())
        results.append(env.step(actions[-1]))
    results.append(env.reset())
    signatures = len(dynamics.step.signatures), len(render._render.signatures)
    for other in copies:
        assert all(map(same, [*map(other.step, actions), other.reset()], results, strict=True))
    assert (len(dynamics.step.signatures), len(render._render.signatures)) == signatures  # nothing was compiled again


@pytest.mark.parametrize("make", [gymnasium.make, lambda name, **options: gymnasium.make_vec(name, 2, **options)])
@pytest.mark.parametrize("name", CLASSES.values())
def test_a_copy_goes_on_alike(name, make):
    env = make(f"Mico/{name}-v0", observation="pixels", max_episode_steps=12)
    env.reset(seed=1), env.action_space.seed(1)
    for _ in range(5):
        env.step(env.action_space.sample())
    assert_go_on_alike(env, env.action_space.sample, 15)


@pytest.mark.parametrize(("task", "options"), [("lift", {"suite": "mixed", "threads": 2}), ("stack", {})])
def test_a_copy_taken_in_contact_goes_on_alike(task, options):
    env = Environment(32, task=task, **options)
    env.reset(seed=2)
    while (env.robox.worlds["closed"] & (env.robox.worlds["object_pose"][:, 2] > 0.04)).sum() < 4:
        env.step(env.oracle_actions())
    assert_go_on_alike(env, env.oracle_actions, 40)


def length(env):
    """Of an episode in which the arm goes nowhere, up to 450."""
    env.reset(seed=0)
    still = np.zeros(env.action_space.shape, env.action_space.dtype)
    actions = itertools.cycle([still, still + (still.dtype.kind == "i")])
    return next((step for step in range(1, 450) if np.all(env.step(next(actions))[3])), None)


@pytest.mark.parametrize("kind", ["discrete", "continuous"])
@pytest.mark.parametrize("task", CLASSES)
def test_the_time_limit_is_the_tasks_unless_another_is_given(task, kind):
    name, options = f"Mico/{CLASSES[task]}-v0", {"actions": kind, "observation": "state"}
    own = task_named(task).step_limits[kind]
    for make in (gymnasium.make, gymnasium.make_vec):
        assert length(make(name, **options)) == own
        assert length(make(name, max_episode_steps=own + 7, **options)) == own + 7
    assert gymnasium.make(name, **options).spec.max_episode_steps == own


def test_the_time_limit_in_gymnasiums_other_forms():
    name = "Mico/Lift-v0"
    assert length(gymnasium.make(name, max_episode_steps=3)) == 3
    assert length(gymnasium.make(name, max_episode_steps=-1)) is None
    assert length(gymnasium.make_vec(name, max_episode_steps=-1)) is None
    assert length(gymnasium.make(gymnasium.make(name, max_episode_steps=410).spec)) == 410
    assert length(gymnasium.make_vec(name, vectorization_mode="sync", max_episode_steps=410)) == 410


@pytest.mark.parametrize("name", CLASSES.values())
def test_reset_mask_restarts_only_its_worlds(name):
    env, mask = gymnasium.make_vec(f"Mico/{name}-v0", 3, observation="pixels"), np.array([False, True, False])
    first = env.reset(seed=3)[0]
    env.action_space.seed(3)
    for _ in range(5):
        before = env.step(env.action_space.sample())[0]
    undisturbed, options = copy.deepcopy(env), {"reset_mask": mask}
    after = env.reset(options=options)[0]
    assert same(part_of(after, ~mask), part_of(before, ~mask)) and env.episodes["steps"].tolist() == [5, 0, 5]
    assert not same(part_of(after, mask), part_of(first, mask))
    assert same(part_of(env.reset(seed=3, options=options)[0], mask), part_of(first, mask))
    actions = env.action_space.sample()
    assert same(*(part_of(each.step(actions)[0], ~mask) for each in (env, undisturbed)))


@pytest.mark.parametrize("mask", [[True], [1, 0], [False, False]])
def test_a_bad_reset_mask_is_refused(mask):
    with pytest.raises(InputError, match="reset_mask"):
        Environment(2, task="lift").reset(options={"reset_mask": np.array(mask)})
