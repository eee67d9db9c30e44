"""A Q-learner's round: the eye and the head learn on a thread each, while the target network acts.

The threads share nothing within a round, and a round's random numbers depend only on the seed and its number.
So a resumed run equals an unbroken one.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mico_dqn_agent.data.replay import Replay, check_fits
from mico_dqn_agent.learning import diagnosis
from mico_dqn_agent.learning.actor import Actor
from mico_dqn_agent.learning.experience import Experience, replay_layout
from mico_dqn_agent.learning.learner import Learner, Setup, threads_per_task
from mico_dqn_agent.learning.q_method import EYE_METRICS, HEAD_METRICS, QMethod
from mico_dqn_agent.learning.settings import QRecipe

GRAPH_SHARE = 16  # beside Robox, one sample in this many comes from the graph
GRAPH_MINIMUM = 64  # steps from the graph before any is sampled
GRAPH_REPLAY = 32_768  # steps, at most

type Pending = Callable[[], Tensor]  # waits for an update's metrics


def _prepare_learning_thread() -> None:
    torch.set_num_threads(threads_per_task())
    torch.set_flush_denormal(True)  # tiny gradients would take the processor's slow path


def _check_batches(setup: Setup) -> None:
    """A round's samples are drawn at once, and copied once. The networks need more besides."""
    recipe = setup.recipe
    layout = replay_layout(recipe, setup.network)
    if recipe.has_eye:
        images = recipe.eye_batch * recipe.eye_updates
        check_fits(f"eye_batch x eye_updates = {images:,}", 2 * images * layout["image"].bytes, setup.device)
    transitions = recipe.head_batch * recipe.head_updates
    state_bytes = layout["inputs"].bytes + (layout["image"].bytes if recipe.head_sees_images else 0)
    check_fits(f"head_batch x head_updates = {transitions:,}", 2 * transitions * 2 * state_bytes, setup.device)


class QLearner(Learner):
    """`robox` holds the steps that `act` takes, and `graph` those that others add: the ROS graph, or Gazebo."""

    method_class: Callable[..., QMethod[Any]]
    recipe: QRecipe
    # A new environment already has the values that these had before there were suites.
    later_tensors = (
        *(f"env.worlds.{name}" for name in ("object_shape", "object_half", "prop")),
        *("env.looks.brightening", "env.looks.haze", "env.upsets."),
    )

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        torch.set_num_threads(threads_per_task())
        _check_batches(setup)
        recipe = self.recipe
        self.method = self.method_class(recipe, setup.network, setup.device)
        self.policy = self.method.target
        self.robox = Experience(recipe, self.policy, recipe.replay_size, recipe.worlds, setup.device)
        self.graph = Experience(recipe, self.policy, min(recipe.replay_size, GRAPH_REPLAY), 1, setup.device)
        self.stats = self.robox
        self.replays = {"robox": self.robox.replay, "graph": self.graph.replay}
        self.act: Callable[[int, np.random.Generator], None] | None = Actor(setup, self.method, self.robox).step
        self._threads = ThreadPoolExecutor(2, "learner", _prepare_learning_thread)

    def learn_from_graph_alone(self) -> None:
        self.act = None
        self.stats = self.graph

    @property
    def steps(self) -> int:
        return (self.robox.replay.written - 1) * self.robox.replay.streams + self.graph.replay.written

    def _samples(self, count: int, sample: Callable[[Replay, int], tuple[Tensor, ...]]) -> list[Tensor]:
        """The fields of `count` samples from both replays, or nothing while neither holds enough."""
        from_graph = 0
        if self.graph.replay.written >= GRAPH_MINIMUM:
            from_graph = count // GRAPH_SHARE if self.act else count
        from_robox = count - from_graph if self.act and self.robox.replay.written > self.recipe.n_step else 0
        shares = (self.robox.replay, from_robox), (self.graph.replay, from_graph)
        parts = [sample(replay, share) for replay, share in shares if share]
        return [torch.cat(columns) for columns in zip(*parts, strict=True)]

    def _start(self, train: Callable[..., Tensor], samples: list[Tensor]) -> Pending:
        if samples[0].is_cuda:  # already asynchronous
            result = train(*samples)
            return lambda: result
        return self._threads.submit(train, *samples).result

    def _start_updates(self, rng: np.random.Generator) -> dict[tuple[str, ...], Pending]:
        """By the names of their metrics."""
        recipe = self.recipe
        image_count = recipe.has_eye * recipe.eye_batch * recipe.eye_updates
        images = self._samples(image_count, lambda replay, count: replay.sample_images(rng, count))
        transitions = self._samples(
            recipe.head_batch * recipe.head_updates,
            lambda replay, count: replay.sample_transitions(rng, count, recipe.n_step, recipe.discount),
        )
        updates = {}
        if images:
            updates[EYE_METRICS] = self._start(self.method.train_eye, images)
        if transitions:
            updates[HEAD_METRICS] = self._start(self.method.train_head, transitions)
        return updates

    def round(self) -> dict[str, float]:
        rng = self.round_rng()
        self.method.schedule(self.steps)
        updates = self._start_updates(rng) if self.steps >= self.recipe.warmup_steps else {}
        if self.act:
            for _ in range(self.recipe.round_steps):
                self.act(self.steps, rng)
        losses: dict[str, float] = {}
        for names, wait in updates.items():
            losses.update(zip(names, wait().tolist(), strict=True))
        self.method.update_target()
        return losses

    def problems(self) -> Iterable[str]:
        eye = self.policy.eye if self.rounds >= diagnosis.EYE_ROUNDS else None
        yield from diagnosis.of_frames("Robox's frames", self.robox.replay, eye)
        yield from diagnosis.of_frames("the camera's frames", self.graph.replay, eye)
        yield from diagnosis.of_progress(self.recipe, self.steps, [*self.robox.recent, *self.graph.recent])

    def start_from(self, weights: dict[str, Tensor]) -> None:
        super().start_from(weights)
        self.method.online.load_state_dict(weights)

    def tensors(self) -> dict[str, Tensor]:
        env_state = {f"env.{name}": torch.from_numpy(array) for name, array in self.env.state().items()}
        return self.method.tensors() | env_state

    def get_state(self) -> dict[str, Any]:
        return {"rounds": self.rounds, "robox": self.robox.get_state(), "graph": self.graph.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        self.rounds = state["rounds"]
        self.robox.set_state(state["robox"])
        self.graph.set_state(state["graph"])
