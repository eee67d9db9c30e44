import json

import numpy as np
import pytest
from conftest import ARM, TINY, new_learner, object_positions, restored

from mico_dqn_agent import Policy
from mico_dqn_agent.cli import main
from mico_dqn_agent.learning.optimizer import Optimizer
from mico_dqn_agent.learning.revisits import ReckonedRevisits
from mico_dqn_agent.networks.arm_features import ArmFeatures
from mico_dqn_agent.networks.pose_eye import PoseEye
from mico_dqn_agent.runs.recipes import load_recipe
from mico_env.environment import Environment


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pixels")
    assert main(["train", "--out", str(folder), "--recipe", "pixels", "--steps", "400", *TINY]) == 0
    return folder


def test_the_image_alone_decides(folder):
    observation, _ = Environment(4).reset(seed=0)
    images = observation["image"][..., 0]
    told, blind = Policy.load(folder), Policy.load(folder)
    for step in range(24):
        action = told.act_on(images[step // 6], observation["joints"][step % 4], step % 2 == 0)
        assert action == blind.act(images[step // 6]) and (told.q_values == blind.q_values).all()
    assert np.ptp(blind.agent.evaluate({"image": observation["image"]})[0], axis=0).min() > 0
    assert json.loads((folder / "run.json").read_text())["task"]["observation"] == {"image": [64, 64], "frames": 1}


def test_the_head_trains_on_what_the_policy_will_see(folder):
    trainer = restored(folder)
    trainer.act(0, np.random.default_rng(0))
    replay = trainer.robox.replay
    scored = Policy.load(folder).agent.evaluate({"image": replay.latest("image").numpy()})[0]
    np.testing.assert_allclose(trainer.method.target.head(replay.latest("inputs"))[0], scored, atol=1e-6)


def test_the_eye_fits_the_pose_in_its_labels():
    recipe = load_recipe(image_only=True, eye_channels=4, worlds=8, replay_size=1024)
    trainer = new_learner(recipe)
    columns = ArmFeatures(recipe.cell)
    env, eye = trainer.env, PoseEye(recipe)
    batch, optimizer = trainer.robox.replay.sample_images(np.random.default_rng(0), 24), Optimizer(eye)
    for update in range(150):
        optimizer.rate.fill_(0.005 * (1 - update / 150))
        optimizer.descend(eye.loss(*batch))
    pose = eye(trainer.robox.replay.latest("image"))[:, 6:].detach().numpy()
    joints = env.robox.worlds["joints"] - np.radians(env.cell.start.joints_deg)
    assert np.median(np.abs(pose[:, columns.joints] - joints)) < np.radians(2)
    cubes = env.cell.area_center + pose[:, columns.grasp_point] + pose[:, -4:-1]
    assert np.median(np.abs(cubes - object_positions(env))) < 0.015


def test_the_rule_breaks_an_oscillation_from_its_own_actions():
    memory, taken = ReckonedRevisits(ARM, load_recipe().action_spec), []
    while len(taken) < 12 and 4 not in taken:
        q = np.zeros(14)
        q[len(taken) % 2], q[4] = 1.0, 0.97
        taken.append(memory.choose(q))
    assert len(set(taken)) == 3
