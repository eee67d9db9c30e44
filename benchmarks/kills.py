"""Kills a training at 50 random moments, and resumes it. It saves after every round, so many kills hit a save.

./scripts/in-environment python benchmarks/kills.py
"""

import multiprocessing
import random
import tempfile
import time
from pathlib import Path

import torch

from mico_dqn_agent import Policy, training
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.run import Run
from mico_dqn_agent.trainer import Trainer
from mico_env.cell import Cell

KILLS = 50
RECIPE = Recipe(replay_size=1024, eye_batch=8, eye_updates=1, head_batch=8, head_updates=1)


def train(run: Run, resume: bool, steps: float, started) -> None:
    with training.training(run, resume, training.Budget(time.monotonic(), steps), "cpu") as sitting:
        started.set()
        while not sitting.finished:
            sitting.advance()


def restored(run: Run) -> Trainer:
    Policy(run)
    trainer = Trainer(run, torch.device("cpu"))
    trainer.restore()
    return trainer


def main() -> None:
    torch.set_num_threads(1)
    training.CHECKPOINT_SECONDS, fork, torn = 0, multiprocessing.get_context("fork"), 0
    with tempfile.TemporaryDirectory() as folder:
        killed, whole = (Run(Path(folder) / name, RECIPE, Cell(), 0) for name in ("killed", "whole"))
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
    torch.testing.assert_close(last.dqn.tensors(), unbroken.dqn.tensors(), rtol=0, atol=0)
    torch.testing.assert_close(last.robox.replay.columns, unbroken.robox.replay.columns, rtol=0, atol=0)
    print(f"Resumed {KILLS} times, {torn} beside a half-written file; equal to an unbroken run of {last.steps} steps")


if __name__ == "__main__":
    main()
