import numpy as np
import pytest
import torch
from conftest import TINY

from mico_dqn_agent.recipe import load_recipe
from mico_dqn_agent.replay import RUNNING
from mico_dqn_agent.run import Run
from mico_dqn_agent.trainer import Trainer
from mico_env import lift
from mico_env.cell import Cell
from mico_env.oracle import Oracle
from mico_env.shaping import grasp_potential


def test_the_oracle_is_never_asked(mico, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(Oracle, "scores", lambda self, joints, *_: asked.append(1) or np.zeros((len(joints), 14)))
    assert mico("train", "--out", tmp_path / "own", "--recipe", "reward-only", "--steps", 600, *TINY).returncode == 0
    assert mico("eval", tmp_path / "own", "--episodes", 2).returncode == 0
    assert not asked
    mico("train", "--out", tmp_path / "taught", "--steps", 100, *TINY)
    assert asked


def test_episodes_start_as_the_suite_says_and_rewards_are_differences_of_a_potential(tmp_path):
    small = {"worlds": 2, "replay_size": 1024, "eye_batch": 2, "head_batch": 2, "round_steps": 450, "knock_rate": 0}
    run = Run(tmp_path, load_recipe("reward-only").overridden(small), Cell(), 3)
    trainer = Trainer(run, torch.device("cpu"))
    trainer.round()
    rows, env = trainer.robox.replay.get_rows(0, 451), trainer._actor.env

    def potential(joints, closed, position):
        return lift.measure(run.cell, joints, position)[0] + grasp_potential(run.cell, joints, closed, position)

    assert (rows["status"][lift.MAX_STEPS] != RUNNING).all() and not rows["reward"][lift.MAX_STEPS + 1].any()
    starts = [lift.draw_episode(run.cell, env.robox.limits, "varied", lift.episode_rng(3, i, False)) for i in (2, 3)]
    joints, poses = map(np.array, zip(*starts, strict=True))
    first = potential(joints, np.zeros(2), poses[:, :3])
    last = potential(env.robox.worlds["joints"].copy(), env.robox.worlds["closed"], env.object_positions)
    assert rows["reward"][lift.MAX_STEPS + 1 :].sum(0).numpy() == pytest.approx(last - first, abs=1e-5)


def test_closing_pays_only_around_the_cube():
    joints = np.radians([Cell().start.joints_deg] * 2)
    cubes = lift.hand_states(joints)[:, :3] - [(0, 0, 0), (0, 0, 0.04)]
    opened, closed = (grasp_potential(Cell(), joints, np.full(2, state), cubes) for state in (False, True))
    assert closed[0] > opened[0] and closed[1] < opened[1]
