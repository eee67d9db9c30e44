import json
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from conftest import (
    ARM,
    ROOT,
    assert_refused,
    new_learner,
    tiny,
)

from mico_dqn_agent import Policy, learners
from mico_dqn_agent.data.replay import Transitions
from mico_dqn_agent.learners import grasp_predictor, naf, reinforce
from mico_dqn_agent.runs.recipes import load_recipe
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.runs.weights import load_weights
from mico_env.settings import InputError
from mico_env.tasks import CLASSES

RECIPES = "dueling-dqn naf-imagination reinforce actor-critic trpo ddpg planar-reach door grasp-predictor stack".split()


def small(recipe):
    return tiny(recipe, replay_size=2048, warmup_steps=0)


def transitions(inputs, action, reward, next_inputs, discount):
    count, nothing = len(inputs), torch.zeros(len(inputs), 0)
    scores, ones = torch.zeros_like(action), torch.ones(count)
    return Transitions(inputs, nothing, scores, action, reward, next_inputs, discount * ones, ones, nothing, nothing)


def test_naf_finds_the_peak_and_the_value_of_a_quadratic_reward():
    recipe = load_recipe("naf", head_updates=1, discount=0.5, optimizer="adam", decay_steps=400)
    learner, peak, state = new_learner(recipe).method, torch.linspace(-0.5, 0.5, 6), torch.ones(128, 22)
    for update in range(400):
        learner.schedule(update)
        action = 2 * torch.rand(128, 6) - 1
        learner.train_head(*transitions(state, action, 0.05 - 0.01 * (action - peak).square().sum(1), state, 0.5))
        learner.update_target()
    outputs = learner.target.head(state[:1], None)[0]
    assert naf.best_actions(outputs, recipe)[0].tolist() == pytest.approx(peak.tolist(), abs=0.05)
    assert naf.state_values(outputs, recipe).item() == pytest.approx(0.05 / (1 - 0.5), abs=0.005)


def test_imagined_rollouts_follow_a_linear_system():
    torch.manual_seed(0)
    states, action, push = torch.randn(256, 5), torch.rand(256, 2) - 0.5, torch.randn(2, 5)
    real = transitions(states, action, states[:, 0] - action[:, 1], 0.9 * states + action @ push, 0.9)
    real.discount[::7], real.reward[::7] = 0, 100  # successes, which no model may see
    made = naf.imagined(real, lambda inputs: 0.1 * inputs[:, :2], 3, 0.9)
    assert len(made.inputs) == 3 * naf.ANCHORS * naf.STARTS and not torch.isin(made.action, action).all()
    torch.testing.assert_close(made.next_inputs, 0.9 * made.inputs + made.action @ push, atol=0.02, rtol=0)
    torch.testing.assert_close(made.reward, made.inputs[:, 0] - made.action[:, 1], atol=0.02, rtol=0)


def test_reinforce_estimates_the_gradient_of_a_known_return():
    torch.manual_seed(0)
    mean = torch.tensor([0.2, -0.1], requires_grad=True)
    actions = (mean + 0.3 * torch.randn(200_000, 2)).detach()
    returns = -(actions - torch.tensor([0.5, 0.4])).square().sum(1)
    reinforce.policy_loss(mean, actions, returns - returns.mean(), 0.3).backward()
    assert (-mean.grad).tolist() == pytest.approx([0.6, 1.0], abs=0.02)


def test_reinforce_sums_only_whole_episodes():
    returns, is_whole = reinforce.returns_of(np.ones((5, 1)), np.array([[0], [1], [0], [1], [0]], bool), 0.5)
    assert returns[:4, 0].tolist() == [1.5, 1, 1.5, 1] and is_whole[:, 0].tolist() == [True] * 4 + [False]


def test_reinforce_learns_from_failures_that_outlast_round_steps():
    learner = new_learner(load_recipe("reinforce", task="door", worlds=4))
    assert learner.round() and learner.stats.mean().success == 0


def test_the_cross_entropy_search_finds_the_higher_of_two_peaks():
    def score(points):
        return np.maximum(1 - np.abs(points - 0.7).sum(2), 0.6 - np.abs(points - 0.2).sum(2))

    low, rng = np.zeros((50, 2)), np.random.default_rng(0)
    best = grasp_predictor.cross_entropy_search(score, low, low + 1, low + 0.2, rng)
    assert np.median(np.abs(best - 0.7)) < 0.02 and np.abs(best - 0.7).max() < 0.2


def test_the_grasp_predictor_learns_to_favour_the_objects(mico, tmp_path):
    assert (
        mico("train", "--out", tmp_path, "--recipe", "grasp-predictor", "--steps", 25_000, "--seed", 9).returncode == 0
    )
    run = Run.open(tmp_path)
    agent, env = Policy(run).agent, run.recipe.environment(40, "varied")
    observation, _ = env.reset(seed=1)
    points, hands = env.truth()[2][..., :2], np.hstack(ARM.hand_states(env.truth().joints))
    anywhere = np.random.default_rng(0).uniform(*agent.area, points.shape)
    on, off = (agent.network(*agent.inputs(observation["image"][..., 0], hands, ends)) for ends in (points, anywhere))
    assert on.mean() > off.mean() + 0.3


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_method_trains_resumes_scores_and_reports(mico, tmp_path, recipe):
    run, words = tmp_path / "run", ("--recipe", recipe, "--episode-steps", 45, *small(recipe))
    assert mico("train", "--out", run, "--steps", 1000, *words).returncode == 0
    before = load_weights(Run.open(run)).state_dict()
    assert mico("train", "--out", run, "--steps", 2500, "--resume").returncode == 0
    assert any((weights != before[name]).any() for name, weights in load_weights(Run.open(run)).state_dict().items())
    result = json.loads(mico("eval", run, "--episodes", 3, "--json").stdout)
    assert (result["episodes"], result["task"]) == (3, load_recipe(recipe).task)
    assert mico("report", run, "--episodes", 1, "--out", tmp_path / "report.html").returncode == 0
    files = [path for path in run.rglob("*") if path.is_file() and path.parent.name != "tensorboard"]
    assert {path.suffix for path in files} == {".json", ".yaml", ".csv", ".safetensors"}
    assert not any(map(zipfile.is_zipfile, files))
    sense = "state" if load_recipe(recipe).network == "state" else "pixels"
    env = gymnasium.make(f"Mico/{CLASSES[result['task']]}-v0", actions=load_recipe(recipe).actions, observation=sense)
    policy = Policy.load(run)
    assert env.action_space.contains(np.asarray(policy.predict(env.reset(seed=0)[0]), env.action_space.dtype))
    with pytest.raises(InputError, match=f"observation `{sense}`"):
        policy.predict(np.zeros(3))


@pytest.mark.parametrize("recipe", ["naf-imagination", "stack", "planar-reach", "reinforce"])
def test_a_resumed_run_equals_an_unbroken_one(mico, tmp_path, recipe):
    words = "--recipe", recipe, *small(recipe)
    mico("train", "--out", tmp_path / "whole", "--steps", 1500, *words)
    mico("train", "--out", tmp_path / "parts", "--steps", 700, *words)
    mico("train", "--out", tmp_path / "parts", "--steps", 1500, "--resume")
    whole, parts = (load_weights(Run.open(tmp_path / name)).state_dict() for name in ("whole", "parts"))
    torch.testing.assert_close(whole, parts, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("words", "fragment"),
    [
        ("--task pour", "the tasks are clutter, door"),
        ("--learner ppo", "the learners are dqn"),
        ("--task door", "no oracle"),
        ("--learner naf", "naf needs actions continuous"),
        ("--recipe reinforce --network compact", "needs network state"),
        ("--recipe naf --suite camera", "no suite 'camera'"),
        ("--recipe reinforce --actors 2", "--actors needs a Q-learner"),
        ("--recipe naf --gazebo-actors 1", "needs discrete actions"),
    ],
)
def test_what_does_not_go_together_is_refused_before_a_folder_is_made(mico, tmp_path, words, fragment):
    assert_refused(mico("train", "--out", tmp_path / "run", *words.split()), fragment)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("recipe", ["naf", "ddpg", "grasp-predictor"])
def test_a_replay_beyond_the_memory_is_refused(mico, tmp_path, recipe):
    assert_refused(mico("train", "--out", tmp_path, "--recipe", recipe, "--replay-size", 10**12), "GB")


@pytest.mark.parametrize(
    ("recipe", "words", "fragment"),
    [
        ("naf", "export", "export needs"),
        ("naf", "eval --oracle", "no oracle"),
        ("naf", "eval --suite sphere", "no suite 'sphere'"),
        ("place", "run --backend mock", "without the simulator"),
        ("place", "run --backend robox --suite static", "no suite 'static'"),
        ("door", "run --backend gazebo", "cannot stage"),
        ("planar-reach", "run --backend robox", "of the network state"),
    ],
)
def test_a_command_that_cannot_take_a_task_says_so(mico, tmp_path, monkeypatch, recipe, words, fragment):
    monkeypatch.chdir(tmp_path)
    mico("train", "--out", "run", "--recipe", recipe, "--steps", 1, *small(recipe))
    assert_refused(mico(*words.split(), "run"), fragment)


def test_a_new_learner_is_one_file_with_settings_of_its_own(mico, tmp_path, monkeypatch):
    text = (ROOT / "src/mico_dqn_agent/mico_dqn_agent/learners/reinforce.py").read_text()
    text = text.replace("    epsilon_end:", "    boldness: float = 1.0\n    epsilon_end:")
    (tmp_path / "my_own.py").write_text(text)
    monkeypatch.setattr(learners, "__path__", [*learners.__path__, str(tmp_path)])
    words = "train", "--out", tmp_path / "run", "--recipe", "reinforce", "--steps", 1, "--worlds", 2, "--boldness", 3
    assert_refused(mico(*words), "boldness has no effect with learner reinforce")
    assert mico(*words, "--learner", "my-own").returncode == 0
    assert Run.open(tmp_path / "run").recipe.boldness == 3
    assert mico("eval", tmp_path / "run", "--episodes", 1).returncode == 0
