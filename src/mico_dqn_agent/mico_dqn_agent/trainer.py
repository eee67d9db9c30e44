"""Trains in rounds. In each, the eye and the head learn on a thread each, while the target network acts in Robox.

The threads share nothing within a round, and a round's random numbers depend only on the seed and its number.
So a resumed run equals an unbroken one.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mico_dqn_agent.actor import Actor
from mico_dqn_agent.checkpoint import Checkpoint
from mico_dqn_agent.dqn import EYE_METRICS, HEAD_METRICS, Dqn
from mico_dqn_agent.experience import Experience
from mico_dqn_agent.learning import Learner
from mico_dqn_agent.replay import Replay, check_batches
from mico_dqn_agent.run import Run
from mico_dqn_agent.weights import load_weights

GRAPH_SHARE = 16  # beside Robox, one sample in this many comes from the graph
GRAPH_MINIMUM = 64  # steps from the graph before any is sampled
# Checkpoints from before the suites lack these, and a new environment already has the values that they had then.
LATER_STATE = (
    *(f"env.worlds.{name}" for name in ("object_shape", "object_half", "prop")),
    *("env.looks.brightening", "env.looks.haze", "env.upsets."),
)


def _threads_per_task() -> int:
    """The eye, the head and the actor share the cores."""
    return min(max(len(os.sched_getaffinity(0)) // 3, 1), 4)


def _prepare_learning_thread() -> None:
    torch.set_num_threads(_threads_per_task())
    torch.set_flush_denormal(True)  # tiny gradients would take the processor's slow path


class Trainer(Learner):
    """`graph` takes time steps from the ROS graph. Without `use_robox`, they are all there is to learn from."""

    dqn_kind, actor_kind = Dqn, Actor

    def __init__(self, run: Run, device: torch.device, use_robox: bool = True) -> None:
        super().__init__(run)
        torch.set_num_threads(_threads_per_task())
        recipe = run.recipe
        check_batches(recipe, device)
        self.use_robox, self.dqn = use_robox, self.dqn_kind(recipe, run.seed, device)
        self.policy = self.dqn.target
        self.robox, self.graph = (
            Experience(run.cell, self.dqn.target, Replay(size, streams, device, recipe), recipe)
            for size, streams in ((recipe.replay_size, recipe.worlds), (min(recipe.replay_size, 32_768), 1))
        )
        self._actor = self.actor_kind(run, self.dqn.target.head, self.robox, _threads_per_task())
        self._checkpoint = Checkpoint(run.folder, {"robox": self.robox.replay, "graph": self.graph.replay})
        self._threads = ThreadPoolExecutor(2, "learner", _prepare_learning_thread)

    @property
    def steps(self) -> int:
        return (self.robox.replay.written - 1) * self.robox.replay.streams + self.graph.replay.written

    def _samples(self, count: int, sample: Callable[[Replay, int], tuple[Tensor, ...]]) -> list[Tensor]:
        """The fields of `count` samples from both replays, or nothing while neither holds enough."""
        from_graph = 0
        if self.graph.replay.written >= GRAPH_MINIMUM:
            from_graph = count // GRAPH_SHARE if self.use_robox else count
        from_robox = count - from_graph if self.use_robox and self.robox.replay.written > self.run.recipe.n_step else 0
        parts = [
            sample(replay, n) for replay, n in ((self.robox.replay, from_robox), (self.graph.replay, from_graph)) if n
        ]
        return [torch.cat(columns) for columns in zip(*parts, strict=True)]

    def _start(self, train: Callable[..., Tensor], samples: list[Tensor]) -> Callable[[], Tensor]:
        """Returns a function that waits for the result."""
        if samples[0].is_cuda:  # already asynchronous
            result = train(*samples)
            return lambda: result
        return self._threads.submit(train, *samples).result

    def _start_updates(self, rng: np.random.Generator) -> list[tuple[tuple[str, ...], Callable[[], Tensor]]]:
        """For each, the names of its metrics and a function that waits for them."""
        recipe, dqn = self.run.recipe, self.dqn
        image_count = recipe.has_eye * recipe.eye_batch * recipe.eye_updates
        images = self._samples(image_count, lambda replay, n: replay.sample_images(rng, n))
        transitions = self._samples(
            recipe.head_batch * recipe.head_updates,
            lambda replay, n: replay.sample_transitions(rng, n, recipe.n_step, recipe.discount),
        )
        jobs = ((EYE_METRICS, dqn.train_eye, images), (HEAD_METRICS, dqn.train_head, transitions))
        return [(names, self._start(train, samples)) for names, train, samples in jobs if samples]

    def round(self) -> dict[str, float]:
        recipe, dqn, rng = self.run.recipe, self.dqn, self.round_rng()
        dqn.schedule(self.steps)
        updates = self._start_updates(rng) if self.steps >= recipe.warmup_steps else []
        for _ in range(recipe.round_steps if self.use_robox else 0):
            self._actor.step(self.steps, rng)
        losses = {name: loss for names, wait in updates for name, loss in zip(names, wait().tolist(), strict=True)}
        dqn.update_target()
        self.rounds += 1
        return losses

    def _tensors(self) -> dict[str, Tensor]:
        env_state = {f"env.{name}": torch.from_numpy(array) for name, array in self._actor.env.state().items()}
        return {**self.dqn.tensors(), **env_state}

    def summary(self) -> tuple[float, float]:
        return (self.robox if self.use_robox else self.graph).summary()

    def start_from(self, weights: dict[str, Tensor]) -> None:
        super().start_from(weights)
        self.dqn.online.load_state_dict(weights)

    def save(self) -> None:
        self.save_policy()
        notes: dict[str, Any] = {"robox": self.robox.get_state(), "graph": self.graph.get_state()}
        self._checkpoint.save(self._tensors(), {**notes, "rounds": self.rounds, "seconds": self.seconds})

    def restore(self) -> None:
        load_weights(self.run)  # refuses a cell or a recipe that was edited since
        notes = self._checkpoint.restore(self._tensors(), optional=LATER_STATE)
        self.rounds, self.seconds = notes["rounds"], notes["seconds"]
        self.robox.set_state(notes["robox"])
        self.graph.set_state(notes["graph"])
