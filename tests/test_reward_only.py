import numpy as np
import pytest
from conftest import ARM, TINY, new_learner

from mico_dqn_agent.data.replay import RUNNING
from mico_dqn_agent.runs.recipes import load_recipe
from mico_env.cell import Cell
from mico_env.episode import episode_rng
from mico_env.motion.oracle import Oracle
from mico_env.shaping import grasp_potential
from mico_env.task import Truth


def test_the_oracle_is_never_asked(mico, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(Oracle, "scores", lambda self, joints, *_: asked.append(1) or np.zeros((len(joints), 14)))
    assert mico("train", "--out", tmp_path / "own", "--recipe", "reward-only", "--steps", 600, *TINY).returncode == 0
    assert mico("eval", tmp_path / "own", "--episodes", 2).returncode == 0
    assert not asked
    mico("train", "--out", tmp_path / "taught", "--steps", 100, *TINY)
    assert asked


def test_episodes_start_as_the_suite_says_and_rewards_are_differences_of_a_potential():
    small = {"worlds": 2, "replay_size": 1024, "eye_batch": 2, "head_batch": 2, "round_steps": 450, "knock_rate": 0}
    trainer = new_learner(load_recipe("reward-only", **small), seed=3)
    trainer.round()
    rows, task = trainer.robox.replay.get_rows(0, 451), trainer.env.task

    def potential(truth):
        return task.measure(*truth)[0] + task.shaping(truth)

    assert (rows["status"][400] != RUNNING).all() and not rows["reward"][401].any()
    joints, poses, _ = map(np.array, zip(*(task.draw(episode_rng(3, i, False)) for i in (2, 3)), strict=True))
    first = potential(Truth(joints, np.zeros(2), poses[:, None, :3]))
    assert rows["reward"][401:].sum(0).numpy() == pytest.approx(potential(trainer.env.truth()) - first, abs=1e-5)


def test_closing_pays_only_around_the_cube():
    joints = np.radians([Cell().start.joints_deg] * 2)
    cubes = ARM.grasp_points(joints) - [(0, 0, 0), (0, 0, 0.04)]
    opened, closed = (grasp_potential(Cell(), joints, np.full(2, state), cubes) for state in (False, True))
    assert closed[0] > opened[0] and closed[1] < opened[1]
