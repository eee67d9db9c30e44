"""Robox and Gazebo actors on Ray, which feed one learner.

An actor plays a fragment of its own worlds' episodes with the weights that it was last sent. The learner takes
whichever fragment is ready, at the recipe's ratio of updates to steps, and never waits for a particular actor.
Gazebo is slow, so its fragments go to the graph's replay whenever they come, and the learner never waits for them.
"""

import dataclasses
import importlib.metadata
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
from mico_dqn_agent.learning import ROUND_STREAM
from mico_dqn_agent.run import Run
from mico_dqn_agent.trainer import Trainer
from mico_env.settings import InputError
from mico_env.task_env import TaskVectorEnv

FRAGMENT_ROWS = 32  # steps of each world. The transition from one fragment to the next is not learnt from
ACTOR_STREAM = ROUND_STREAM + 1
POLL_SECONDS = 0.5  # between chances to notice Ctrl-C
STALL_SECONDS = 300
MAX_FAILURES = 6  # in a row, without a fragment between them. One dying node can cost two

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


def _gazebo() -> importlib.metadata.EntryPoint:
    """A `LiftVectorEnv` of one world. A package above this one supplies it, because it needs ROS and Gazebo."""
    for point in importlib.metadata.entry_points(group="mico.simulators", name="gazebo"):
        return point
    raise InputError("--gazebo-actors needs Gazebo: run ./mico from a checkout")


class GazeboActor(RoboxActor):
    def __init__(self, run: Run) -> None:
        super().__init__(dataclasses.replace(run, recipe=run.recipe.model_copy(update={"worlds": 1})))
        self._actor.env = _gazebo().load()(run.cell)
        self._actor.env.reset(seed=run.seed)
        self.robox.cut_episodes()


@dataclass
class Post:
    """The place of one actor, and of those that replace it."""

    number: int
    in_gazebo: bool
    handle: Any = None
    promised: Any = None  # Ray keeps a fragment only while its reference lives
    node: str = "none"
    steps: int = 0
    seconds: float = 0.0  # spent playing, not waiting for the learner
    restarts: int = 0
    failures: int = 0

    def __str__(self) -> str:
        rate, simulator = self.steps / self.seconds if self.steps else 0, "Gazebo" if self.in_gazebo else "Robox"
        return (
            f"Actor {self.number} ({simulator}) on node {self.node}: {self.steps:,} steps, "
            f"{rate:,.0f} steps/s while playing, restarts: {self.restarts}"
        )


def _store(experience: Experience, fragment: Fragment, row: int) -> None:
    if row == 0:
        experience.cut_episodes()
        experience.recent.extend(fragment.episodes)
    experience.replay.add(**{name: torch.tensor(column[row]) for name, column in fragment.rows.items()})


class _Relay(Actor):
    """Stands in for the trainer's own actor. That one's `env` stays in checkpoints, to resume without Ray."""

    def __init__(self, env: TaskVectorEnv, experience: Experience) -> None:
        self.env, self._experience = env, experience
        self.waiting: deque[tuple[Fragment, int]] = deque()

    def step(self, steps: int, rng: np.random.Generator) -> None:
        _store(self._experience, *self.waiting.popleft())


class ClusterTrainer(Trainer):
    """Use it within `cluster.connected`. With Gazebo actors alone, Robox stays in this process."""

    def __init__(self, run: Run, device: torch.device, actors: int, gazebo_actors: int) -> None:
        if gazebo_actors:
            _gazebo()
        self._ray = import_ray()
        if (cpus := self._ray.cluster_resources().get("CPU", 0)) < (count := actors + gazebo_actors):
            raise InputError(f"{count} actors need a CPU each, and the cluster has {cpus:g}")
        super().__init__(run, device)
        self._relay = _Relay(self._actor.env, self.robox)
        if actors:
            self._actor = self._relay
        self._remote = self._ray.remote(num_cpus=1, scheduling_strategy="SPREAD")
        self.posts = [Post(number, in_gazebo=number >= actors) for number in range(count)]
        self._playing: dict[Future[Fragment], Post] = {}  # oldest first
        self._fed_at = time.monotonic()

    def _send(self, post: Post) -> None:
        if post.handle is None:  # with a seed of its own, so that no episode repeats after a restart or a resume
            key = (ACTOR_STREAM, post.number, post.restarts, self.steps)
            seed = np.random.SeedSequence(self.run.seed, spawn_key=key).generate_state(1, np.uint64).item()
            kind = self._remote(GazeboActor if post.in_gazebo else RoboxActor)
            post.handle = kind.remote(dataclasses.replace(self.run, seed=seed))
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
            if post.in_gazebo:
                for row in range(FRAGMENT_ROWS):
                    _store(self.graph, fragment, row)
            else:
                self._relay.waiting.extend((fragment, row) for row in range(FRAGMENT_ROWS))
                self._fed_at = time.monotonic()
            post.steps += fragment.rows["action"].size
            post.seconds += fragment.seconds
            post.node, post.failures = fragment.node, 0
        self._send(post)

    def round(self) -> dict[str, float]:
        """Does nothing if no actor delivers soon."""
        for post in self.posts:
            if post.handle is None:  # not before now: a resumed run's weights come after the constructor
                self._send(post)
        for future in [future for future, post in self._playing.items() if post.in_gazebo and future.done()]:
            self._receive(future)
        while self._actor is self._relay and len(self._relay.waiting) < self.run.recipe.round_steps:
            of_robox = [future for future, post in self._playing.items() if not post.in_gazebo]
            if done := wait(of_robox, POLL_SECONDS, FIRST_COMPLETED).done:
                self._receive(next(future for future in of_robox if future in done))
            elif time.monotonic() - self._fed_at > STALL_SECONDS:
                self.save()
                raise InputError(f"no actor has delivered for {STALL_SECONDS} s: are the cluster's CPUs taken?")
            else:
                return {}
        return super().round()

    def save(self) -> None:
        self.graph.cut_episodes()  # whatever resumes will be in other episodes
        if self._actor is self._relay:
            self.robox.cut_episodes()
        super().save()
