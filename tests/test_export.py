import numpy as np
import onnxruntime
import pytest
from conftest import (
    ROOT,
    assert_refused,
    tiny,
)
from test_docs import blocks

from mico_dqn_agent import Policy
from mico_env.environment import Environment

TINTS = np.array([1.0, 0.9, 0.7])


def frames_and_states(policy, count):
    """Tinted 320x256 frames of the oracle's episodes, with endless joints a turn off."""
    env = Environment(10, policy.cell)
    observation, _ = env.reset(seed=0)
    for _ in range(count // 10):
        joints = observation["joints"] - np.float32([2 * np.pi, 0, 0, 0, -2 * np.pi, 0])
        frames = np.pad((env.render() * TINTS).astype(np.uint8), ((0, 0), (0, 0), (32, 32), (0, 0)), "edge")
        yield from zip(frames, joints, observation["gripper_closed"][:, 0] > 0, strict=True)
        for _ in range(1400 // count):
            observation = env.step(env.oracle_actions())[0]


def assert_same_values(mico, run, out, count):
    assert mico("export", run, "--out", out, "--size", "320x256").returncode == 0
    assert bytes(ROOT) not in out.read_bytes()
    policy, session = Policy.load(run), onnxruntime.InferenceSession(out)
    names = [entry.name for entry in session.get_inputs()]
    assert names == ["rgb", "joints", "gripper_closed"][: 1 if policy.image_only else 3]
    for state in frames_and_states(policy, count):
        policy.act(*state)
        (q_values,) = session.run(None, dict(zip(names, map(np.asarray, state), strict=False)))
        np.testing.assert_allclose(q_values, policy.q_values, atol=2e-4)


@pytest.mark.parametrize(("name", "count"), [("default", 1000), ("robust", 50)])
def test_onnx_runtime_gives_the_shipped_policies_values(mico, tmp_path, name, count):
    assert_same_values(mico, name, tmp_path / "policy.onnx", count)


@pytest.mark.parametrize("recipe", ["pixels", "thesis-agent-b+compact"])
def test_other_networks_and_a_lens(mico, tmp_path, recipe):
    (tmp_path / "cell.yaml").write_text("camera: {k1: -0.2, crop: {center: [0.02, 0.05], size: 0.85}}")
    words = "--recipe", recipe, "--cell", tmp_path / "cell.yaml", "--steps", 200, *tiny(recipe)
    assert mico("train", "--out", tmp_path / "run", *words).returncode == 0
    assert_same_values(mico, tmp_path / "run", tmp_path / "policy.onnx", 20)


def test_the_manuals_lines_act_as_the_policy_does(mico, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert mico("export").returncode == 0
    exec(next(block for block in blocks(ROOT / "docs" / "python.md", "python") if "onnxruntime" in block), page := {})
    policy, env = Policy.load(), Environment(1)
    observation, _ = env.reset(seed=1)
    act, argmaxes = page["new_episode"](observation["joints"][0]), 0
    for step in range(100):
        if step < 60:  # then nothing changes, and only the rule makes it try something else
            frame = np.pad(observation["image"][0].repeat(7, 0).repeat(7, 1).repeat(3, 2), ((16, 16), (96, 96), (0, 0)))
            state = frame, observation["joints"][0], bool(observation["gripper_closed"][0, 0])
        assert (action := act(*state)) == policy.act(*state)
        observation, argmaxes = env.step(np.array([action]))[0], argmaxes + (action == policy.q_values.argmax())
    assert argmaxes < 95


def test_bad_input_loses_nothing(mico, tmp_path):
    (out := tmp_path / "mine.onnx").write_text("mine")
    assert_refused(mico("export", "--out", out), "already exists")
    assert_refused(mico("export", "--out", tmp_path / "missing" / "new.onnx"), "no such folder")
    for size, fragment in (("32x32", "too small"), ("640", "WIDTHxHEIGHT"), ("9000x9000", "at most")):
        assert_refused(mico("export", "--out", tmp_path / "new.onnx", "--size", size), fragment)
    assert out.read_text() == "mine" and list(tmp_path.iterdir()) == [out]
