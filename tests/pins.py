"""What must not move, measured through documented names alone so that any release can run this.

`python tests/pins.py FOLDER` writes the values, and a run of each learner. `fixtures/` has those of commit 20eb0d5.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np

import mico_env  # noqa: F401
from mico_dqn_agent import Policy
from mico_dqn_agent.cli import main

START = np.radians([258, 213, 102, 336, 82, 324])
# The environment, its keywords, and whether the oracle acts
EPISODES = {
    "lift": ("Lift", {}, True),
    "lift-continuous": ("Lift", {"actions": "continuous", "observation": "state"}, False),
    "lift-mixed": ("Lift", {"suite": "mixed", "held_out": True}, True),
    "lift-static": ("Lift", {"suite": "static", "plain": True, "reward": "shaped"}, True),
    "lift-above": ("Lift", {"suite": "above", "reward": "penalised"}, False),
    "lift-upright": ("Lift", {"suite": "upright", "reward": "distance"}, False),
    "lift-height": ("Lift", {"suite": "height=1.3"}, True),
    "lift-camera": ("Lift", {"suite": "camera"}, False),
    "lift-distractors": ("Lift", {"suite": "distractors"}, False),
    "lift-knocked": ("Lift", {"suite": "knocked"}, True),
    "lift-dropped": ("Lift", {"suite": "dropped"}, True),
    "reach": ("Reach", {}, False),
    "planar-reach": ("PlanarReach", {}, False),
    "door": ("Door", {}, False),
    "clutter": ("Clutter", {}, False),
    "place": ("Place", {}, True),
    "stack": ("Stack", {}, True),
}
SMALL = "--worlds 2 --round-steps 4 --head-width 8 --episode-steps 12"
BATCHES = "--replay-size 1024 --head-batch 4 --head-updates 1"
EYE = "--eye-channels 4 --eye-batch 4 --eye-updates 1"
RUNS = {
    "default": f"{SMALL} {BATCHES} {EYE}",
    "robust": f"{SMALL} {BATCHES} {EYE}",
    "thesis-agent-b+compact": f"{SMALL} {BATCHES}",
    "place": f"{SMALL} {BATCHES} {EYE}",
    "naf-imagination": f"{SMALL} {BATCHES}",
    "reinforce": "--worlds 2 --head-width 8 --episode-steps 12",
    "actor-critic": SMALL,
    "trpo": f"{SMALL} --head-batch 4",
    "ddpg": f"{SMALL} {BATCHES} --warmup-steps 0",
    "grasp-predictor": f"{SMALL} {BATCHES}",
}


def _numbers(observation):
    if not isinstance(observation, dict):
        return observation
    brightness = observation["image"].reshape(4, 16, 4, 16, -1).mean((1, 3, 4)).flatten() / 2550
    return np.concatenate((observation["joints"], observation["gripper_closed"], brightness))


def trajectory(name):
    """A row for each step of a seeded episode: the reward, the ending, and the observation."""
    task, keywords, has_oracle = EPISODES[name]
    env = gymnasium.make(f"Mico/{task}-v0", max_episode_steps=200 if has_oracle else 30, **keywords)
    env.action_space.seed(3)
    rows = [[0, 0, 0, *_numbers(env.reset(seed=3)[0])]]
    while not any(rows[-1][1:3]):
        action = env.unwrapped.oracle_action() if has_oracle else env.action_space.sample()
        observation, *outcome, _ = env.step(action)
        rows.append([*outcome, *_numbers(observation)])
    return np.array(rows, np.float32)


def q_values(name):
    """A shipped policy's values and its belief, on frames that depend on no renderer."""
    policy, rng, rows = Policy.load(name), np.random.default_rng(0), []
    for closed in (False, True, False, True):
        frame = rng.integers(60, 90, (120, 160, 3), np.uint8).repeat(4, 0).repeat(4, 1)
        row, column = rng.integers(280, 340, 2)
        frame[row : row + 36, column : column + 36] = 240
        action = policy.act(frame, START + rng.uniform(-0.2, 0.2, 6), closed)
        rows.append([action, *policy.q_values, *policy.object_position])
    return np.array(rows)


def answer(run):
    """A stored run's action for the first observation of a seeded episode."""
    import yaml

    recipe = yaml.safe_load((run / "recipe.yaml").read_text())
    keywords = {"actions": recipe["actions"], "observation": "state" if recipe["network"] == "state" else "pixels"}
    env, policy = gymnasium.make(f"Mico/{recipe['task'].title()}-v0", **keywords), Policy.load(run)
    return np.append(policy.predict(env.reset(seed=3)[0]), policy.q_values)


def write(folder):
    values = {name: trajectory(name) for name in EPISODES} | {name: q_values(name) for name in ("default", "robust")}
    with tempfile.TemporaryDirectory() as runs:
        for recipe, flags in RUNS.items():
            run = Path(runs, recipe)
            assert main(["train", "--out", str(run), "--recipe", recipe, "--steps", "30", *flags.split()]) == 0
            shutil.rmtree(run / "tensorboard")
            values[f"run-{recipe}"] = answer(run)
        shutil.make_archive(str(folder / "runs"), "xztar", runs)
    np.savez_compressed(folder / "pins.npz", **values)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
