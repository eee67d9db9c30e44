"""Robox and Gazebo actors on Ray, which feed one learner.

An actor plays a fragment of its own worlds' episodes with the weights that it was last sent. The learner takes
whichever fragment is ready, at the recipe's ratio of updates to steps, and never waits for a particular actor.
Gazebo is slow, so its fragments go to the graph's replay whenever they come, and the learner never waits for them.
"""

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
from mico_dqn_agent import learners
from mico_dqn_agent.data.episode_stats import Result
from mico_dqn_agent.learning.experience import Experience
from mico_dqn_agent.learning.learner import ROUND_STREAM, Learner
from mico_dqn_agent.learning.q_learner import QLearner
from mico_dqn_agent.learning.settings import QRecipe, check_learns_outside_robox, with_replay
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.system.ray_cluster import import_ray, last_line
from mico_env.settings import InputError

FRAGMENT_ROWS = 32  # steps of each world. The transition from one fragment to the next is not learnt from
ACTOR_STREAM = ROUND_STREAM + 1
POLL_SECONDS = 0.5  # between chances to notice Ctrl-C
STALL_SECONDS = 300
MAX_FAILURES = 6  # in a row, without a fragment between them. One dying node can cost two

log = logging.getLogger(__name__)


class ActorsLostError(InputError):
    """The learner itself is sound, and worth saving."""


def _gazebo() -> importlib.metadata.EntryPoint:
    """Makes a stand-in for Robox. A package above this one supplies it, because it needs ROS and Gazebo."""
    for point in importlib.metadata.entry_points(group="mico.simulators", name="gazebo"):
        return point
    raise InputError("--gazebo-actors needs Gazebo: run ./mico from a checkout")


class ActorCounts(NamedTuple):
    robox: int = 0
    gazebo: int = 0

    def check(self, recipe: Recipe) -> None:
        if self.robox:
            with_replay(recipe, "--actors")
        if self.gazebo:
            check_learns_outside_robox(recipe)
            _gazebo()


NO_ACTORS = ActorCounts()


class Fragment(NamedTuple):
    rows: dict[str, Array]  # of the replay
    episodes: list[Result]  # those that ended
    seconds: float
    node: str


class RemoteActor:
    """Runs in a process of Ray's. It holds a learner that never learns, so it acts and labels as any recipe says."""

    def __init__(self, recipe: QRecipe, seed: int, in_gazebo: bool) -> None:
        worlds = 1 if in_gazebo else recipe.worlds
        recipe = recipe.model_copy(update={"worlds": worlds, "replay_size": FRAGMENT_ROWS * worlds})
        if in_gazebo:
            env = recipe.environment(worlds, "varied", simulator=_gazebo().load()(recipe.bound_task))
        else:
            env = recipe.environment(worlds, recipe.suite)
        self._learner: Any = learners.start(recipe, seed, torch.device("cpu"), env)
        torch.set_num_threads(1)  # Ray reserves one core
        self._rng = np.random.default_rng(seed)

    def play(self, weights: dict[str, Array], steps: int) -> Fragment:
        started = time.perf_counter()
        experience = self._learner.robox
        replay = experience.replay
        self._learner.policy.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        experience.recent.clear()
        for row in range(FRAGMENT_ROWS):
            self._learner.act(steps + row * replay.streams, self._rng)
        rows = {name: column.numpy() for name, column in replay.get_rows(replay.oldest, replay.written).items()}
        node = import_ray().get_runtime_context().get_node_id()[:8]
        return Fragment(rows, list(experience.recent), time.perf_counter() - started, node)


@dataclass
class ActorSlot:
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
        rate = self.steps / self.seconds if self.steps else 0
        simulator = "Gazebo" if self.in_gazebo else "Robox"
        return (
            f"Actor {self.number} ({simulator}) on node {self.node}: {self.steps:,} steps, "
            f"{rate:,.0f} steps/s while playing, restarts: {self.restarts}"
        )


def _store(experience: Experience, fragment: Fragment, row: int) -> None:
    if row == 0:
        experience.cut_episodes()
        experience.recent.extend(fragment.episodes)
    experience.replay.add(**{name: torch.tensor(column[row]) for name, column in fragment.rows.items()})


class RemoteActors:
    """With Robox actors, the learner's own environment stands still. It stays in checkpoints, to resume without Ray."""

    def __init__(self, ray: Any, learner: Learner, counts: ActorCounts) -> None:
        assert isinstance(learner, QLearner)
        if (cpus := ray.cluster_resources().get("CPU", 0)) < sum(counts):
            raise InputError(f"{sum(counts)} actors need a CPU each, and the cluster has {cpus:g}")
        self.slots = [ActorSlot(number, in_gazebo=number >= counts.robox) for number in range(sum(counts))]
        self._ray = ray
        self._learner = learner
        self._has_robox = counts.robox > 0
        self._actor_class = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(RemoteActor)
        self._playing: dict[Future[Fragment], ActorSlot] = {}  # oldest first
        self._waiting: deque[tuple[Fragment, int]] = deque()  # rows from Robox
        self._fed_at = time.monotonic()
        if self._has_robox:
            learner.act = lambda *_: _store(learner.robox, *self._waiting.popleft())

    def _send(self, slot: ActorSlot) -> None:
        learner = self._learner
        if slot.handle is None:  # with a seed of its own, so that no episode repeats after a restart or a resume
            key = (ACTOR_STREAM, slot.number, slot.restarts, learner.steps)
            seed = np.random.SeedSequence(learner.seed, spawn_key=key).generate_state(1, np.uint64).item()
            slot.handle = self._actor_class.remote(learner.recipe, seed, slot.in_gazebo)
        weights = {name: tensor.cpu().numpy() for name, tensor in learner.policy.state_dict().items()}
        # A future fetches its fragment meanwhile. `ray.wait` would favour the actors on the learner's own node.
        slot.promised = slot.handle.play.remote(weights, learner.steps)
        self._playing[slot.promised.future()] = slot

    def _receive(self, ready: Future[Fragment]) -> None:
        slot = self._playing.pop(ready)
        try:
            fragment = ready.result()
        except self._ray.exceptions.RayError as error:
            slot.failures += 1
            if slot.failures == MAX_FAILURES:
                raise ActorsLostError(f"actor {slot.number} keeps failing: {last_line(error)}") from None
            log.warning("Actor %d is lost; starting another", slot.number)
            slot.handle = None
            slot.restarts += 1
        else:
            if slot.in_gazebo:
                for row in range(FRAGMENT_ROWS):
                    _store(self._learner.graph, fragment, row)
            else:
                self._waiting.extend((fragment, row) for row in range(FRAGMENT_ROWS))
                self._fed_at = time.monotonic()
            slot.steps += len(fragment.rows["status"].flat)
            slot.seconds += fragment.seconds
            slot.node = fragment.node
            slot.failures = 0
        self._send(slot)

    def collect(self) -> bool:
        """Whether there are steps enough for a round. It gives up if no actor delivers soon."""
        for slot in self.slots:
            if slot.handle is None:  # not before now: a resumed run's weights come after the constructor
                self._send(slot)
        for future in [future for future, slot in self._playing.items() if slot.in_gazebo and future.done()]:
            self._receive(future)
        while self._has_robox and len(self._waiting) < self._learner.recipe.round_steps:
            of_robox = [future for future, slot in self._playing.items() if not slot.in_gazebo]
            if done := wait(of_robox, POLL_SECONDS, FIRST_COMPLETED).done:
                self._receive(next(future for future in of_robox if future in done))
            elif time.monotonic() - self._fed_at > STALL_SECONDS:
                raise ActorsLostError(f"no actor has delivered for {STALL_SECONDS} s: are the cluster's CPUs taken?")
            else:
                return False
        return True

    def cut_episodes(self) -> None:
        """Before a save: whatever resumes will be in other episodes."""
        self._learner.graph.cut_episodes()
        if self._has_robox:
            self._learner.robox.cut_episodes()
