"""Robox actors on Ray, which feed one learner.

An actor plays a fragment of its own worlds' episodes with the weights that it was last sent. The learner takes
whichever fragment is ready, at the recipe's ratio of updates to steps, and never waits for a particular actor.
"""

import dataclasses
import logging
import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent.actor import Actor
from mico_dqn_agent.cluster import import_ray, last_line
from mico_dqn_agent.experience import Experience
from mico_dqn_agent.run import Run
from mico_dqn_agent.trainer import ROUND_STREAM, Trainer
from mico_env.lift_env import LiftVectorEnv
from mico_env.settings import InputError

FRAGMENT_ROWS = 32  # steps of each world. The transition from one fragment to the next is not learnt from
ACTOR_STREAM = ROUND_STREAM + 1
POLL_SECONDS = 0.5  # between chances to notice Ctrl-C
STALL_SECONDS = 300
MAX_FAILURES = 3  # in a row, without a fragment between them

log = logging.getLogger(__name__)


class Fragment(NamedTuple):
    rows: dict[str, Array]  # of the replay
    episodes: list[tuple[bool, float]]  # those that ended, as in `Experience.recent`
    seconds: float
    node: str


class RoboxActor(Trainer):
    """Runs in a process of Ray's. It is a trainer that never learns, so it acts and labels as any recipe says."""

    def __init__(self, run: Run) -> None:
        recipe = run.recipe.model_copy(update={"replay_size": FRAGMENT_ROWS * run.recipe.worlds})
        super().__init__(dataclasses.replace(run, recipe=recipe), torch.device("cpu"))
        torch.set_num_threads(1)  # Ray reserves one core
        self._actor = Actor(self.run, self.dqn.target.head, self.robox, threads=1)
        self._rng = np.random.default_rng(run.seed)

    def play(self, weights: dict[str, Array], steps: int) -> Fragment:
        started, replay = time.perf_counter(), self.robox.replay
        self.dqn.target.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        self.robox.recent.clear()
        for row in range(FRAGMENT_ROWS):
            self._actor.step(steps + row * replay.streams, self._rng)
        rows = {name: column.numpy() for name, column in replay.get_rows(replay.oldest, replay.written).items()}
        node = import_ray().get_runtime_context().get_node_id()[:8]
        return Fragment(rows, list(self.robox.recent), time.perf_counter() - started, node)


@dataclass
class Post:
    """The place of one actor, and of those that replace it."""

    number: int
    handle: Any = None
    promised: Any = None  # Ray keeps a fragment only while its reference lives
    node: str = "none"
    steps: int = 0
    seconds: float = 0.0  # spent playing, not waiting for the learner
    restarts: int = 0
    failures: int = 0

    def __str__(self) -> str:
        rate = self.steps / self.seconds if self.steps else 0
        return (
            f"Actor {self.number} on node {self.node}: {self.steps:,} steps, "
            f"{rate:,.0f} steps/s while playing, restarts: {self.restarts}"
        )


class _Relay(Actor):
    """Stands in for the trainer's own actor. That one's `env` stays in checkpoints, to resume without Ray."""

    def __init__(self, env: LiftVectorEnv, experience: Experience) -> None:
        self.env, self._experience = env, experience
        self.waiting: deque[tuple[Fragment, int]] = deque()

    def step(self, steps: int, rng: np.random.Generator) -> None:
        fragment, row = self.waiting.popleft()
        if row == 0:
            self._experience.cut_episodes()
            self._experience.recent.extend(fragment.episodes)
        self._experience.replay.add(**{name: torch.tensor(column[row]) for name, column in fragment.rows.items()})


class ClusterTrainer(Trainer):
    """Use it within `cluster.connected`."""

    def __init__(self, run: Run, device: torch.device, actors: int) -> None:
        self._ray = import_ray()
        if (cpus := self._ray.cluster_resources().get("CPU", 0)) < actors:
            raise InputError(f"--actors {actors}: each needs a CPU, and the cluster has {cpus:g}")
        super().__init__(run, device)
        self._actor = self._relay = _Relay(self._actor.env, self.robox)
        self._remote = self._ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(RoboxActor)
        self.posts = [Post(number) for number in range(actors)]
        self._playing: dict[Future[Fragment], Post] = {}  # oldest first
        self._fed_at = time.monotonic()

    def _send(self, post: Post) -> None:
        if post.handle is None:  # with a seed of its own, so that no episode repeats after a restart or a resume
            key = (ACTOR_STREAM, post.number, post.restarts, self.steps)
            seed = np.random.SeedSequence(self.run.seed, spawn_key=key).generate_state(1, np.uint64).item()
            post.handle = self._remote.remote(dataclasses.replace(self.run, seed=seed))
        weights = {name: tensor.cpu().numpy() for name, tensor in self.dqn.target.state_dict().items()}
        # A future fetches its fragment meanwhile. `ray.wait` would favour the actors on the learner's own node.
        post.promised = post.handle.play.remote(weights, self.steps)
        self._playing[post.promised.future()] = post

    def _receive(self, ready: Future[Fragment]) -> None:
        post = self._playing.pop(ready)
        try:
            fragment = ready.result()
        except self._ray.exceptions.RayError as error:
            post.failures += 1
            if post.failures == MAX_FAILURES:
                self.save()
                raise InputError(f"actor {post.number} keeps failing: {last_line(error)}") from None
            log.warning("Actor %d is lost; starting another", post.number)
            post.handle, post.restarts = None, post.restarts + 1
        else:
            self._relay.waiting.extend((fragment, row) for row in range(FRAGMENT_ROWS))
            post.steps += FRAGMENT_ROWS * self.run.recipe.worlds
            post.seconds += fragment.seconds
            post.node, post.failures, self._fed_at = fragment.node, 0, time.monotonic()
        self._send(post)

    def round(self) -> dict[str, float]:
        """Does nothing if no actor delivers soon."""
        for post in self.posts:
            if post.handle is None:  # not before now: a resumed run's weights come after the constructor
                self._send(post)
        while len(self._relay.waiting) < self.run.recipe.round_steps:
            if done := wait(self._playing, POLL_SECONDS, FIRST_COMPLETED).done:
                self._receive(next(future for future in self._playing if future in done))
            elif time.monotonic() - self._fed_at > STALL_SECONDS:
                self.save()
                raise InputError(f"no actor has delivered for {STALL_SECONDS} s: are the cluster's CPUs taken?")
            else:
                return {}
        return super().round()

    def save(self) -> None:
        self.robox.cut_episodes()  # whatever resumes will be in other episodes
        super().save()
