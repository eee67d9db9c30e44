"""What a learner's file builds on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mico_description.vectors import Array
from mico_dqn_agent import learners
from mico_dqn_agent.checkpoint import Checkpoint
from mico_dqn_agent.run import Run
from mico_dqn_agent.tally import Tally
from mico_dqn_agent.weights import load_weights, save_weights
from mico_env.task_env import Observation

ROUND_STREAM = 2  # after the episodes' two streams of random numbers


class Choices(NamedTuple):
    """A row for each observation."""

    actions: Array
    values: Array  # the discounted return that the agent expects of each action; NaN if it has no such estimate
    q_values: Array | None = None  # of every discrete action
    object_positions: Array | None = None  # where it believes the cube to be


class Agent:
    """Acts without exploring, on nothing but the observation. `argmax` turns any rule against oscillation off."""

    def __init__(self, run: Run, network: Any, argmax: bool = False) -> None:
        self.run, self.network, self.argmax = run, network, argmax

    def new_memory(self) -> Any:
        """What it remembers through one episode."""

    def choose(self, observations: Observation, memories: Sequence[Any]) -> Choices:
        raise NotImplementedError


class Learner:
    """Trains in rounds of well under a second. Between two, it may be saved."""

    policy: nn.Module  # what `policy.safetensors` holds

    def __init__(self, run: Run) -> None:
        self.run, self.rounds, self.seconds = run, 0, 0.0
        self.has_learned = False  # `Training` keeps it up to date

    @property
    def steps(self) -> int:
        raise NotImplementedError

    @property
    def epsilon(self) -> float:
        return self.run.recipe.epsilon(self.steps)

    def round(self) -> dict[str, float]:
        """Counts `rounds` up. Returns any of `metrics.COLUMNS`; nothing until there is enough to learn from."""
        raise NotImplementedError

    def summary(self) -> tuple[float, float]:
        """The share of successes and the mean reward of recent episodes."""
        raise NotImplementedError

    def round_rng(self) -> np.random.Generator:
        """It depends only on the seed and the round's number, so there is no state to save."""
        return np.random.default_rng(np.random.SeedSequence(self.run.seed, spawn_key=(ROUND_STREAM, self.rounds)))

    def start_from(self, weights: dict[str, Tensor]) -> None:
        self.policy.load_state_dict(weights)

    def save_policy(self) -> None:
        save_weights(self.run, self.policy, self.steps, self.has_learned)

    def save(self) -> None:
        raise NotImplementedError

    def restore(self) -> None:
        raise NotImplementedError


class SimpleLearner(Learner):
    """One that steps an environment itself, on the CPU. A resumed run starts new episodes."""

    def __init__(self, run: Run, device: torch.device) -> None:
        super().__init__(run)
        torch.manual_seed(run.seed)
        torch.set_num_threads(1)  # the networks are too small to share out
        self.policy = learners.named(run.recipe.learner).network(run.recipe)
        self.env, self.tally = run.environment(run.recipe.worlds, run.recipe.suite), Tally(run.recipe.worlds)
        self._steps, self._checkpoint = 0, Checkpoint(run.folder, {})

    @property
    def steps(self) -> int:
        return self._steps

    @property
    def rate(self) -> float:
        """The learning rate now."""
        recipe = self.run.recipe
        return recipe.head_rate * recipe.decayed(1.0, recipe.final_rate, self.steps)

    def summary(self) -> tuple[float, float]:
        return self.tally.summary()

    def reset(self, rng: np.random.Generator) -> Observation:
        self.tally.cut_episodes()
        return self.env.reset(seed=int(rng.integers(2**63)))[0]

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array]:
        observations, rewards, succeeded, timed_out, _ = self.env.step(actions)
        self.tally.add(rewards, succeeded, succeeded | timed_out)
        self._steps += len(rewards)
        return observations, rewards, succeeded, timed_out

    def tensors(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint holds."""
        return self.policy.state_dict(prefix="policy.")

    def save(self) -> None:
        self.save_policy()
        notes = {"rounds": self.rounds, "seconds": self.seconds, "steps": self._steps, "tally": self.tally.get_state()}
        self._checkpoint.save(self.tensors(), notes)

    def restore(self) -> None:
        load_weights(self.run)  # refuses a cell or a recipe that was edited since
        notes = self._checkpoint.restore(self.tensors(), optional=())
        self.rounds, self.seconds, self._steps = notes["rounds"], notes["seconds"], notes["steps"]
        self.tally.set_state(notes["tally"])
