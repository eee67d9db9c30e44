import json

import numpy as np
import pytest
import torch
from conftest import (
    CLOSE,
    OPEN,
    assert_refused,
    new_learner,
    restored,
    tiny,
)

from mico_dqn_agent import Policy
from mico_dqn_agent.data.replay import SUCCEEDED
from mico_dqn_agent.networks.q_network import QNetwork
from mico_dqn_agent.runs.recipes import SHIPPED, load_recipe
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.runs.weights import load_weights
from mico_env.environment import Environment


def test_the_network_has_the_thesis_layers_and_every_recipe_its_settings():
    shapes = [tuple(p.shape) for p in QNetwork(load_recipe("thesis-agent-b")).parameters() if p.ndim > 1]
    assert shapes == [(32, 1, 5, 5), (64, 32, 5, 5), (64, 64, 5, 5), (256, 8 * 8 * 64 + 7), (14, 256)]
    for path in SHIPPED.glob("thesis-*"):
        recipe = load_recipe(path.stem)
        assert (recipe.head_rate, recipe.replay_size, recipe.episode_steps) == (6e-6, 500_000, 1000)
        assert recipe.epsilon(10**6) == pytest.approx(0.1) and recipe.optimizer == "adam"


def rewards_of(kind, first):
    env = Environment(1, suite="above", reward=kind)
    env.reset(seed=0)
    rewards, lifted = [env.step(np.array([action]))[1][0] for action in first], False
    while not lifted:
        _, (reward,), (lifted,), *_ = env.step(env.oracle_actions())
        rewards.append(reward)
    return rewards


def test_the_rewards():
    gripper = [OPEN, CLOSE, CLOSE, OPEN]
    for kind, redundant in (("sparse", -1), ("penalised", -10)):
        *steps, last = rewards_of(kind, gripper)
        assert steps[:4] == [redundant, -1, redundant, -1] and set(steps[4:]) == {-1} and last == 100
    near, shaped = rewards_of("distance", [OPEN]), rewards_of("shaped", [OPEN])
    assert near[0] == shaped[0] == pytest.approx(np.exp(-20 * 0.04), abs=0.01) and max(near[:-1]) < 1
    assert shaped[-1] - near[-1] == pytest.approx(6) and 100 < near[-1] < 101


def test_oracle_episodes_are_learned_from_but_never_count_as_successes():
    changes = {"worlds": 8, "round_steps": 150, "suite": "above", "epsilon_start": 0.5, "warmup_steps": 10**6}
    recipe = load_recipe("thesis-joints-o-greedy+small", **changes, replay_size=4096)
    trainer = new_learner(recipe)
    for _ in range(3):
        trainer.advance()
    assert (trainer.robox.replay.get_rows(0, 451)["status"] == SUCCEEDED).sum() >= 5
    assert trainer.stats.mean().success == 0 != trainer.stats.mean().reward


def test_agent_c_starts_from_agent_a(mico, tmp_path):
    def train(name, agent, *words):
        recipe = f"thesis-agent-{agent}+compact"
        return mico("train", "--out", tmp_path / name, "--recipe", recipe, "--steps", 200, *tiny(recipe), *words)

    assert train("a", "a").returncode == 0
    assert train("c", "c", "--init", tmp_path / "a", "--seed", 1, "--warmup-steps", 1000).returncode == 0
    torch.testing.assert_close(*(load_weights(Run.open(tmp_path / name)).state_dict() for name in "ac"))
    assert json.loads((tmp_path / "c" / "run.json").read_text())["init"] == str(tmp_path / "a")
    assert_refused(train("b", "b", "--init", tmp_path / "a"), "image_only")
    assert not (tmp_path / "b").exists()
    assert Policy.load(tmp_path / "c").act(np.zeros((64, 64), np.uint8)) in range(14)
    assert mico("report", tmp_path / "c", "--episodes", 1, "--suites", "--out", tmp_path / "c.html").returncode == 0


def test_the_thesis_network_takes_an_update_for_each_step(mico, tmp_path):
    words = "--recipe", "thesis-agent-a", "--replay-size", 1024, "--warmup-steps", 10, "--head-batch", 2, "--steps", 14
    assert mico("train", "--out", tmp_path, *words).returncode == 0
    assert restored(tmp_path).method.tensors()["head_optimizer.count"] == 4
