"""Times each interface that needs no ROS, on one core.

./scripts/in-environment python benchmarks/speed.py
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import gymnasium
import numpy as np
import torch

from mico_dqn_agent import Policy
from mico_dqn_agent.replay import BYTES_PER_STEP, Replay
from mico_env.lift_env import LiftVectorEnv


def median_ms(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times[1:])


def robox_rate(policy: Policy, worlds: int, steps: int) -> float:
    """Steps a second on the policy's actions, with images and resets. The policy's own time is left out."""
    env = gymnasium.make_vec("Mico/Lift-v0", num_envs=worlds)
    assert isinstance(env, LiftVectorEnv)
    memories, spent = [policy.new_memory() for _ in range(worlds)], 0.0
    env.reset(seed=0), env.step(np.zeros(worlds, int)), env.robox.wait(0, 0.1)  # load the compiled code
    observation, _ = env.reset(seed=123)
    for _ in range(steps):
        joints, closed = observation["joints"], observation["gripper_closed"][:, 0] > 0
        q_values, _ = policy.evaluate(observation["image"][..., 0], joints, closed)
        chosen = [
            memory.choose(*state) for memory, *state in zip(memories, q_values, joints, closed.tolist(), strict=True)
        ]
        started = time.perf_counter()
        observation, _, succeeded, timed_out, _ = env.step(np.array(chosen))
        spent += time.perf_counter() - started
        for world in np.flatnonzero(succeeded | timed_out):
            memories[world] = policy.new_memory()
    return worlds * steps / spent


def replay_ms(size: int) -> float:
    """Sampling one round's images and transitions from a full replay."""
    replay, rng = Replay(size, 64, torch.device("cpu")), np.random.default_rng(0)
    for column in replay.columns.values():
        column.zero_()
    replay.written = replay.length
    return median_ms(lambda: (replay.sample_images(rng, 512), replay.sample_transitions(rng, 1536, 5, 0.97)), 100)


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    policy, rng = Policy.load(), np.random.default_rng(0)
    for worlds, steps in ((1, 3000), (64, 1000), (512, 300)):
        print(f"Robox, {worlds} worlds: {robox_rate(policy, worlds, steps):,.0f} steps/s")
    for width, height in ((640, 480), (1920, 1080)):
        frame, joints = rng.integers(0, 256, (height, width, 3), np.uint8), np.radians(policy.cell.start.joints_deg)
        print(
            f"Policy.act, {width}x{height}: {median_ms(lambda f=frame, q=joints: policy.act(f, q, False), 300):.2f} ms"
        )
    for size in (65_536, 655_360):
        print(f"Replay of {size:,} steps at {BYTES_PER_STEP} bytes: {replay_ms(size):.2f} ms a round")
    for words in ("--help", "eval --episodes 1", "eval --episodes 200"):
        command = [sys.executable, "-P", "-m", "mico_dqn_agent", *words.split()]
        print(f"mico {words}: {median_ms(lambda c=command: subprocess.check_output(c), 2) / 1000:.2f} s")


if __name__ == "__main__":
    main()
