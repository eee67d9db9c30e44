"""What a learner's file builds on."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mico_description.vectors import Array
from mico_dqn_agent.data.episode_stats import EpisodeStats
from mico_dqn_agent.data.replay import Replay
from mico_env.environment import Environment
from mico_env.specs import Observation

ROUND_STREAM = 2  # after the episodes' two streams of random numbers


def threads_per_task() -> int:
    """An eye, a head and an environment may share the cores."""
    return min(max(len(os.sched_getaffinity(0)) // 3, 1), 4)


class Choices(NamedTuple):
    """A row for each observation."""

    actions: Array
    values: Array  # the return that it expects of each action, at its recipe's `discount`; or NaN
    q_values: Array | None = None  # of every discrete action
    object_positions: Array | None = None  # where it believes the cube to be


class Agent:
    """Acts without exploring, on nothing but the observation. `argmax` turns any rule against oscillation off."""

    def __init__(self, recipe: Any, network: Any, argmax: bool = False) -> None:
        self.recipe = recipe
        self.network = network
        self.argmax = argmax

    def new_memory(self) -> Any:
        """What it remembers through one episode."""

    def choose(self, observations: Observation, memories: Sequence[Any]) -> Choices:
        raise NotImplementedError


class Setup(NamedTuple):
    """What a learner starts from."""

    recipe: Any  # of its own class
    network: Any  # from its own `network`
    env: Environment
    seed: int
    device: torch.device  # which it may ignore


class Learner:
    """Trains in rounds of well under a second. Between two, its `tensors`, `replays` and `get_state` may be saved."""

    replays: dict[str, Replay] = {}
    later_tensors: tuple[str, ...] = ()  # the beginnings of names that an older checkpoint may lack

    def __init__(self, setup: Setup) -> None:
        torch.set_num_threads(1)  # the networks are too small to share out
        self.recipe = setup.recipe
        self.policy = setup.network  # what `policy.safetensors` holds
        self.env = setup.env
        self.seed = setup.seed
        self.stats = EpisodeStats(setup.env.num_envs)
        self.rounds = 0
        self._steps = 0

    @property
    def steps(self) -> int:
        return self._steps

    @property
    def epsilon(self) -> float:
        """NaN for a learner whose recipe has no `epsilon_end`."""
        end = getattr(self.recipe, "epsilon_end", np.nan)
        return float(self.recipe.decayed(self.recipe.epsilon_start, end, self.steps))

    @property
    def rate(self) -> float:
        """The head's learning rate now."""
        return float(self.recipe.head_rate * self.recipe.rate_share(self.steps))

    def round(self) -> dict[str, float]:
        """Plays and learns. Returns any of `metrics.COLUMNS`; nothing until there is enough to learn from."""
        raise NotImplementedError

    def advance(self) -> dict[str, float]:
        losses = self.round()
        self.rounds += 1
        return losses

    def round_rng(self) -> np.random.Generator:
        """It depends only on the seed and the round's number, so there is no state to save."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(ROUND_STREAM, self.rounds)))

    def reset(self, rng: np.random.Generator) -> Observation:
        self.stats.cut_episodes()
        return self.env.reset(seed=int(rng.integers(2**63)))[0]

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array]:
        """As in Gymnasium, without the info."""
        observations, rewards, succeeded, timed_out, _ = self.env.step(actions)
        self.stats.add(rewards, succeeded, succeeded | timed_out)
        self._steps += len(rewards)
        return observations, rewards, succeeded, timed_out

    def problems(self) -> Iterable[str]:
        """Why the training is not going to work. Each is a fixed sentence, so that it can be said once."""
        return ()

    def start_from(self, weights: dict[str, Tensor]) -> None:
        self.policy.load_state_dict(weights)

    def tensors(self) -> dict[str, Tensor]:
        """The live ones: copy from them to save the learner, and into them to restore it."""
        return dict(self.policy.state_dict(prefix="policy."))

    def get_state(self) -> dict[str, Any]:
        """The rest, as JSON, under the names that checkpoints have."""
        return {"rounds": self.rounds, "steps": self._steps, "tally": self.stats.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        self.rounds = state["rounds"]
        self._steps = state["steps"]
        self.stats.set_state(state["tally"])
