import json
import shutil

import numpy as np
import pytest
import torch
from conftest import ARM, INCREMENTS, START, assert_refused, restored, tiny

from mico_dqn_agent import Policy, learners
from mico_dqn_agent.evaluation.score import wilson_interval
from mico_dqn_agent.learning.revisits import Revisits
from mico_dqn_agent.networks.head_inputs import arm_features
from mico_dqn_agent.networks.recorded import Recorded
from mico_dqn_agent.runs.recipes import load_recipe
from mico_dqn_agent.runs.run import SHIPPED, Run
from mico_dqn_agent.runs.weights import save_weights
from mico_env.cell import Camera
from mico_env.environment import Environment
from mico_env.motion.steps import STEP
from mico_env.settings import InputError
from mico_env.specs import ImageSpec


def test_the_shipped_policy_lifts_and_its_values_track_returns(mico):
    result = json.loads(mico("eval", "--episodes", 100, "--seed", 77, "--json").stdout)
    assert result["episodes"] == 100 and result["successes"] >= 95 and result["value_correlation"] >= 0.8
    assert sum(path.stat().st_size for path in (SHIPPED / "default").iterdir()) < 3e6


def test_act_lifts_from_wide_frames_and_noisy_wrapped_encoders():
    policy, rng, env = Policy.load(), np.random.default_rng(0), Environment(1, held_out=True)
    for seed in range(3):
        observation, _ = env.reset(seed=seed)
        policy.reset()
        ended = succeeded = False
        while not ended:
            joints = observation["joints"][0] + rng.normal(0, np.radians(0.1), 6) - [2 * np.pi, 0, 0, 2 * np.pi, 0, 0]
            frame = np.pad(env.render()[0], ((0, 0), (40, 40), (0, 0)))
            action = policy.act(frame, joints, observation["gripper_closed"][0, 0])
            observation, _, (succeeded,), (timed_out,), _ = env.step(np.array([action]))
            ended = succeeded or timed_out
        assert succeeded


def test_the_rule_breaks_an_oscillation_despite_encoder_noise():
    rng, memory, joints, taken = np.random.default_rng(0), Revisits(ARM, load_recipe().action_spec), START.copy(), []
    while len(taken) < 12 and 4 not in taken:
        q = np.zeros(14)
        q[int(joints[0] > START[0] + STEP / 2)], q[4] = 1.0, 0.97
        taken.append(memory.choose(q, joints + rng.normal(0, np.radians(0.1), 6), False))
        joints += INCREMENTS[taken[-1]]
    assert len(set(taken)) == 3


@pytest.mark.parametrize(
    ("gain", "is_circling", "gives_up"), [(0, True, True), (0.001, True, False), (0, False, False)]
)
def test_the_rule_gives_up_circling_that_makes_no_progress(gain, is_circling, gives_up):
    memory, chosen = Revisits(ARM, load_recipe().action_spec), []
    for step in range(60):
        q = np.full(14, step * gain, float)
        q[step // 4 % 2 * is_circling] += 0.01
        chosen.append(memory.choose(q, START + step * INCREMENTS[4], False))  # never the same pose twice
    assert max(chosen[:15]) <= 1 and (max(chosen) > 1) == gives_up


def test_one_image_gets_the_values_of_a_batch_also_after_a_reload(tmp_path):
    run = Run.open(shutil.copytree(SHIPPED / "default", tmp_path / "run"))
    policy, (observation, _) = Policy(run), Environment(3).reset(seed=0)
    observation["gripper_closed"][1] = 1
    states = observation["image"][..., 0], observation["joints"], observation["gripper_closed"][:, 0]
    for _ in range(2):
        for *state, q_values, position in zip(*states, *Policy(run).agent.evaluate(observation), strict=True):
            policy.act_on(*state)
            np.testing.assert_allclose([*policy.q_values, *policy.object_position], [*q_values, *position], atol=1e-4)
        save_weights(run, learners.network_of(run.recipe), 0)
        policy.reload()


@pytest.mark.parametrize("name", ["robust", "pixels", "place", "naf", "thesis-agent-b", "thesis-agent-a+compact"])
def test_a_recorded_network_answers_new_inputs_as_the_network_does(name):
    recipe = load_recipe(name)
    network = learners.named(recipe.learner).network(recipe).requires_grad_(False)
    recorded, generator = Recorded(network), torch.Generator().manual_seed(0)
    size = recipe.observation_spec.state or arm_features(recipe).size
    for _ in range(3):
        images = torch.randint(256, (1, 64, 64, 1), generator=generator, dtype=torch.uint8)
        features = torch.randn(1, size, generator=generator)
        torch.testing.assert_close(recorded(images, features), network(images, features), equal_nan=True)


def test_grey_rgb_and_rgba_frames_agree():
    policy, grey = Policy.load(argmax=True), np.random.default_rng(0).integers(0, 256, (96, 128, 1), np.uint8)
    values = []
    for frame in (grey[..., 0], grey, grey.repeat(3, 2), grey.repeat(4, 2)):
        policy.act(frame, START, False)
        values.append(policy.q_values)
    assert np.ptp(values, axis=0).max() < 1e-3  # they round a few pixels differently


@pytest.mark.parametrize(
    ("frame", "joints", "fragment"),
    [
        (np.zeros((96, 96, 3)), START, "uint8"),
        (np.zeros((3, 96, 96), np.uint8), START, "HxW"),
        (np.zeros((32, 32, 3), np.uint8), START, "too small"),
        (np.zeros((96, 96, 3), np.uint8), START[:5], "6 finite"),
        (np.zeros((96, 96, 3), np.uint8), None, "needs the joint angles"),
        (np.zeros((96, 96, 3), np.uint8), START * np.nan, "finite"),
        (np.zeros((96, 96, 3), np.uint8), np.degrees(START), "rad"),
    ],
)
def test_bad_input_to_act(frame, joints, fragment):
    with pytest.raises(InputError, match=fragment):
        Policy.load().act(frame, joints, False)


@pytest.mark.parametrize(
    ("name", "damage", "fragment"),
    [
        ("policy.safetensors", None, "missing"),
        ("policy.safetensors", lambda content: content[:5000], "damaged"),
        ("policy.safetensors", lambda content: content[:-9] + bytes(9), "checksum"),
        ("run.json", None, "not a run"),
        ("run.json", lambda content: content[:20], "run.json"),
        ("run.json", lambda content: content.replace(b'"format": 1', b'"format": 2'), "upgrade"),
        ("recipe.yaml", None, "recipe.yaml"),
        ("cell.yaml", lambda content: content.replace(b"42.0", b"50.0"), "trained with"),
    ],
)
def test_a_damaged_run_gets_one_line(mico, tmp_path, name, damage, fragment):
    path = shutil.copytree(SHIPPED / "default", tmp_path / "run") / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    assert_refused(mico("eval", path.parent), fragment)


def test_a_missing_run_and_bad_flags(mico):
    assert_refused(mico("eval", "nowhere"), "nowhere")
    assert_refused(mico("eval", "--suite", "vaired"), "varied")
    assert_refused(mico("eval", "--episodes", "0"), "--episodes")


def test_the_intervals_ends_lie_two_standard_errors_from_the_score():
    for end in wilson_interval(45, 50):
        assert abs(0.9 - end) == pytest.approx(1.96 * (end * (1 - end) / 50) ** 0.5)


@pytest.mark.parametrize("recipe", ["default", "pixels", "thesis-agent-b+compact"])
def test_the_images_size_comes_from_its_spec(mico, tmp_path, monkeypatch, recipe):
    monkeypatch.setattr(Camera, "image", ImageSpec(size=96, channels=1))
    (tmp_path / "cell.yaml").write_text("camera: {fov_deg: 41}")  # its tables of pixels are cached apart
    words = "--recipe", recipe, "--cell", tmp_path / "cell.yaml", "--steps", 200, *tiny(recipe)
    assert mico("train", "--out", tmp_path / "run", *words).returncode == 0
    assert restored(tmp_path / "run").robox.replay.latest("image").shape == (8, 96, 96, 1)
    assert Policy.load(tmp_path / "run").act(np.zeros((480, 640, 3), np.uint8), START, False) in range(14)


@pytest.mark.parametrize("name", ["robust", "pixels", "thesis-agent-a"])
def test_the_networks_take_as_many_channels_as_the_spec_has(monkeypatch, name):
    monkeypatch.setattr(Camera, "image", ImageSpec(size=64, channels=3))
    recipe = load_recipe(name)
    network, features = learners.network_of(recipe), torch.zeros(2, arm_features(recipe).size)
    images = torch.randint(256, (1, 64, 64, 3), dtype=torch.uint8).repeat(2, 1, 1, 1)
    images[1, ..., 2] //= 2
    first, second = network(images, features)[0]
    assert (first != second).any()
