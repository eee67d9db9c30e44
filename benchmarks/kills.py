"""Kills a training at 50 random moments, and resumes it. It saves after every round, so many kills hit a save.

./scripts/in-environment python benchmarks/kills.py
"""

import multiprocessing
import random
import tempfile
import time
from pathlib import Path

import torch

from mico_dqn_agent import Policy, learners
from mico_dqn_agent.learning.learner import Learner
from mico_dqn_agent.runs.recipes import load_recipe
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.training import loop

KILLS = 50
RECIPE = load_recipe(replay_size=1024, eye_batch=8, eye_updates=1, head_batch=8, head_updates=1)


def train(run: Run, resume: bool, steps: float, started) -> None:
    with loop.open_training(run, resume, loop.Budget(time.monotonic(), steps), "cpu") as training:
        started.set()
        training.train()


def restored(run: Run) -> Learner:
    Policy(run)
    training = loop.Training(run, learners.start(run.recipe, run.seed, torch.device("cpu")), loop.Budget(None))
    training.restore()
    return training.learner


def main() -> None:
    torch.set_num_threads(1)
    loop.CHECKPOINT_SECONDS, fork, torn = 0, multiprocessing.get_context("fork"), 0
    with tempfile.TemporaryDirectory() as folder:
        killed, whole = (Run(Path(folder) / name, RECIPE, 0) for name in ("killed", "whole"))
        train(killed, False, 1024, fork.Event())
        for _ in range(KILLS):
            child = fork.Process(target=train, args=(killed, True, float("inf"), started := fork.Event()))
            child.start()
            assert started.wait(60)
            time.sleep(random.uniform(0, 1))
            child.kill()
            child.join()
            torn += any(killed.folder.rglob("*.partial"))
            last = restored(killed)
        train(whole, False, last.steps, fork.Event())
        unbroken = restored(whole)
    torch.testing.assert_close(last.tensors(), unbroken.tensors(), rtol=0, atol=0)
    torch.testing.assert_close(last.robox.replay.columns, unbroken.robox.replay.columns, rtol=0, atol=0)
    print(f"Resumed {KILLS} times, {torn} beside a half-written file; equal to an unbroken run of {last.steps} steps")


if __name__ == "__main__":
    main()
