"""Times each interface that needs no ROS, on one core. Robox also runs on two.

./scripts/in-environment python benchmarks/speed.py
"""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import gymnasium
import numpy as np
import torch
from learning import MICO

from mico_dqn_agent import Policy, learners
from mico_dqn_agent.data.replay import Replay
from mico_dqn_agent.learning.experience import replay_layout
from mico_dqn_agent.runs.recipes import load_recipe
from mico_env.environment import Environment
from mico_env.tasks import CLASSES
from mico_env.vision.observation import observe

SEED = 123
COMMANDS = (
    "--help",
    "doctor",
    "train --out {new} --steps 1",
    "train --out {new} --steps 1 --recipe ddpg",
    "eval --episodes 1",
    "eval --episodes 200",
    "report default --out {new} --episodes 4 --suites",
    "report default --out {new}",
    "export --out {new}",
    "export --out {new} --size 1920x1080",
)
LAYOUT = replay_layout(load_recipe(), learners.network_of(load_recipe()))
CORES = sorted(os.sched_getaffinity(0))


def median_ms(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times[1:])


def play(policy: Policy, env: Environment, steps: int) -> Iterator[np.ndarray]:
    """Steps the environment with the policy from a fixed seed, and yields the actions taken."""
    memories = [policy.agent.new_memory() for _ in range(env.num_envs)]
    observation, _ = env.reset(seed=SEED)
    for _ in range(steps):
        chosen = policy.agent.choose(observation, memories).actions
        observation, _, succeeded, timed_out, _ = env.step(chosen)
        for world in np.flatnonzero(succeeded | timed_out):
            memories[world] = policy.agent.new_memory()
        yield chosen


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Holds this thread, and those that it starts, to the first `count` cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def robox_rate(actions: list[np.ndarray], cores: int) -> float:
    """Steps a second on actions from `play`, with images and resets: the median of three passes."""
    with on_cores(cores):
        env = Environment(len(actions[0]), threads=cores)

        def repeat() -> None:
            env.reset(seed=SEED)
            for chosen in actions:
                env.step(chosen)

        return 1000 * env.num_envs * len(actions) / median_ms(repeat, 3)


def task_rate(name: str, worlds: int) -> float:
    """Steps a second on random actions, with the task's default observation."""
    env = gymnasium.make_vec(f"Mico/{name}-v0", worlds)
    env.reset(seed=SEED)
    env.action_space.seed(SEED)
    actions = [env.action_space.sample() for _ in range(150)]
    return 1000 * worlds * len(actions) / median_ms(lambda: [env.step(chosen) for chosen in actions], 1)


def command_seconds(words: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        subprocess.run(
            [*MICO, *words.format(new=f"{folder}/new").split()], check=words != "doctor", capture_output=True
        )
        return time.perf_counter() - started


def replay_ms(size: int) -> float:
    """Sampling one round's images and transitions from a full replay."""
    replay, rng = Replay(size, 64, torch.device("cpu"), LAYOUT), np.random.default_rng(0)
    for column in replay.columns.values():
        column.zero_()
    replay.written = replay.length
    return median_ms(lambda: (replay.sample_images(rng, 512), replay.sample_transitions(rng, 1536, 5, 0.97)), 100)


def main() -> None:
    os.sched_setaffinity(0, CORES[:1])
    torch.set_num_threads(1)
    policy, rng = Policy.load(), np.random.default_rng(0)
    for worlds, steps in ((1, 3000), (64, 1000), (512, 300)):
        actions = list(play(policy, Environment(worlds), steps))
        for cores in (1, 2) if worlds > 1 else (1,):
            print(f"Robox, {worlds} worlds, {cores} cores: {robox_rate(actions, cores):,.0f} steps/s")
    for width, height in ((640, 480), (1920, 1080)):
        frame, joints = rng.integers(0, 256, (height, width, 3), np.uint8), np.radians(policy.cell.start.joints_deg)
        print(
            f"Policy.act, {width}x{height}: {median_ms(lambda f=frame, q=joints: policy.act(f, q, False), 300):.2f} ms"
        )
        for name, k1 in (("no distortion", 0.0), ("a barrel lens", -0.1)):
            spent = median_ms(partial(observe, frame, policy.cell.camera.model_copy(update={"k1": k1})), 300)
            print(f"observe, {width}x{height}, {name}: {spent:.2f} ms")
    step_bytes = sum(column.bytes for column in LAYOUT.values())
    for size in (65_536, 655_360):
        print(f"Replay of {size:,} steps at {step_bytes} bytes: {replay_ms(size):.2f} ms a round")
    for name in CLASSES.values():
        print(f"Mico/{name}-v0, 1 and 64 worlds: {task_rate(name, 1):,.0f} and {task_rate(name, 64):,.0f} steps/s")
    print(f"Policy.load: {median_ms(Policy.load, 5):.0f} ms")
    for words in COMMANDS:
        print(f"mico {words}: {command_seconds(words):.2f} s")


if __name__ == "__main__":
    main()
