"""Trains in rounds. In each, the eye learns on one thread while another steps Robox and updates the head.

The threads share nothing within a round, and a round's random numbers depend only on the seed and its number.
So a resumed run equals an unbroken one.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from mico_dqn_agent.actor import Actor
from mico_dqn_agent.checkpoint import Checkpoint
from mico_dqn_agent.dqn import HEAD_METRICS, Dqn
from mico_dqn_agent.experience import Experience
from mico_dqn_agent.replay import Images, Replay, Transitions
from mico_dqn_agent.run import Run
from mico_dqn_agent.weights import load_weights, save_weights
from mico_env.settings import InputError

Batch = TypeVar("Batch", Images, Transitions)
GRAPH_SHARE = 16  # beside Robox, one sample in this many comes from the graph
GRAPH_MINIMUM = 64  # steps from the graph before any is sampled
ROUND_STREAM = 2  # after the episodes' two streams of random numbers


def _prepare_thread() -> None:
    torch.set_num_threads(max(len(os.sched_getaffinity(0)) // 2, 1))
    torch.set_flush_denormal(True)


def _split(parts: list[Batch], count: int) -> list[Batch]:
    """`count` batches, each with its share of every part."""
    columns = [column[0] if len(parts) == 1 else torch.cat(column) for column in zip(*parts, strict=True)]
    return [type(parts[0])(*(column[index::count].contiguous() for column in columns)) for index in range(count)]


class Trainer:
    """`graph` takes time steps from the ROS graph. Without `use_robox`, they are all there is to learn from."""

    def __init__(self, run: Run, device: torch.device, use_robox: bool = True) -> None:
        _prepare_thread()
        recipe = run.recipe
        self.run, self.use_robox = run, use_robox
        self.dqn = Dqn(recipe, run.seed, device)
        self.robox = Experience(run.cell, self.dqn.target.eye, Replay(recipe.replay_size, recipe.worlds, device))
        self.graph = Experience(run.cell, self.dqn.target.eye, Replay(min(recipe.replay_size, 32_768), 1, device))
        self.rounds, self.seconds = 0, 0.0
        self._actor = Actor(run, self.dqn.online.head, self.robox)
        self._checkpoint = Checkpoint(run.folder / "checkpoint", {"robox": self.robox.replay, "graph": self.graph.replay})
        self._eye_thread = ThreadPoolExecutor(1, "eye", _prepare_thread)

    @property
    def steps(self) -> int:
        return (self.robox.replay.written - 1) * self.robox.replay.streams + self.graph.replay.written

    def _shares(self, count: int, ahead: int) -> list[tuple[Replay, int]]:
        from_graph = 0
        if self.graph.replay.written >= GRAPH_MINIMUM:
            from_graph = count // GRAPH_SHARE if self.use_robox else count
        from_robox = count - from_graph if self.use_robox and self.robox.replay.written > ahead else 0
        return [share for share in ((self.robox.replay, from_robox), (self.graph.replay, from_graph)) if share[1]]

    def _update_eye(self, parts: list[Images]) -> list[Tensor]:
        return [self.dqn.update_eye(batch) for batch in _split(parts, self.run.recipe.eye_updates)] if parts else []

    def round(self) -> dict[str, float]:
        """Returns the mean of each loss."""
        recipe = self.run.recipe
        rng = np.random.default_rng(np.random.SeedSequence(self.run.seed, spawn_key=(ROUND_STREAM, self.rounds)))
        self.dqn.schedule(self.steps)
        images = [replay.sample_images(rng, n) for replay, n in self._shares(recipe.eye_batch * recipe.eye_updates, 0)]
        eye_losses = self._eye_thread.submit(self._update_eye, images)
        for _ in range(recipe.round_steps if self.use_robox else 0):
            self._actor.step(self.steps, rng)
        shares = self._shares(recipe.head_batch * recipe.head_updates, recipe.n_step)
        parts = [replay.sample_transitions(rng, n, recipe.n_step, recipe.discount) for replay, n in shares]
        head_losses = [self.dqn.update_head(batch) for batch in _split(parts, recipe.head_updates)] if parts else []
        eye_loss = torch.stack(eye_losses.result() or [torch.zeros(())]).mean().item()
        means = torch.stack(head_losses or [torch.zeros(len(HEAD_METRICS))]).mean(0).tolist()
        if not np.isfinite([eye_loss, *means]).all():
            raise InputError(f"the loss diverged at step {self.steps}: lower eye_rate or head_rate")
        self.dqn.update_target()
        self.rounds += 1
        return {"eye_loss": eye_loss, **dict(zip(HEAD_METRICS, means, strict=True))}

    def _tensors(self) -> dict[str, Tensor]:
        env_state = {f"env.{name}": torch.from_numpy(array) for name, array in self._actor.env.state().items()}
        return {**self.dqn.tensors(), **env_state}

    def save_policy(self) -> None:
        save_weights(self.run, self.dqn.target, self.steps)

    def save(self) -> None:
        self.save_policy()
        notes: dict[str, Any] = {"robox": self.robox.get_state(), "graph": self.graph.get_state()}
        self._checkpoint.save(self._tensors(), {**notes, "rounds": self.rounds, "seconds": self.seconds})

    def restore(self) -> None:
        load_weights(self.run)  # refuses a cell or a recipe that was edited since
        notes = self._checkpoint.restore(self._tensors())
        self.rounds, self.seconds = notes["rounds"], notes["seconds"]
        self.robox.set_state(notes["robox"])
        self.graph.set_state(notes["graph"])
