"""A grasp predictor (Levine et al., 2016): the chance that a motion, then closing and lifting, holds something.

It learns from its own attempts, each labelled only by whether it succeeded. To act, it searches for the best motion by
the cross-entropy method, again and again on the way down. Inverse kinematics follows the motion.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mico_description.vectors import Array
from mico_dqn_agent import recipe as settings
from mico_dqn_agent.data.replay import check_fits
from mico_dqn_agent.learning import learner
from mico_dqn_agent.learning.optimizer import Optimizer
from mico_dqn_agent.networks.layers import mlp
from mico_env.motion.steering import Steering
from mico_env.specs import Observation
from mico_env.vision.pinhole import observation_pinhole, project_all

PATCH = 16  # px
NUMBERS = 11  # the motion, its end and the hand's directions
CANDIDATES = (40, 12, 12)  # in each round of a search
ELITE = 4
LOOK_STEPS = 3  # between searches
MAX_DESCENT = 40  # steps, after which it closes wherever it is
GRASP_HEIGHT = 0.025  # m above the table, of the grasp point, as are the next two
HOVER = 0.08
TOP = 0.16
ARRIVED = 0.005  # m
STRAY = 0.04  # m of noise on the end of an exploring attempt, per unit of epsilon
KNUCKLE_DEPTH = 0.07  # m behind the grasp point


class Recipe(settings.Recipe):
    look_steps: settings.LookSteps
    replay_size: settings.ReplaySize
    epsilon_end: settings.EpsilonEnd
    optimizer: settings.OptimizerName
    head_batch: settings.HeadBatch
    head_updates: settings.HeadUpdates


class View(NamedTuple):
    """What a search saw."""

    image: Array
    hand: Array  # the three vectors of `HandStates`, in a row


class Network(nn.Module):
    """It sees two patches of the image: where the motion would end, and the hand, which shows the camera's error."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.head_width
        self.end = mlp(PATCH**2, width, width // 2)
        self.hand = mlp(PATCH**2, width, width // 4)
        self.judge = mlp(width // 2 + width // 4 + NUMBERS, *[width] * recipe.head_layers, 1)

    def forward(self, ends: Tensor, hands: Tensor, numbers: Tensor) -> Tensor:
        """Logits (n, k), for k motions in each of n images."""
        seen = self.end(ends), self.hand(hands).expand(-1, ends.shape[1], -1)
        logits: Tensor = self.judge(torch.cat((*seen, numbers), 2))[..., 0]
        return logits


def network(recipe: Recipe) -> Network:
    recipe.require(task="clutter", actions="continuous", network="compact")
    return Network(recipe)


def cross_entropy_search(
    score: Callable[[Array], Array], low: Array, high: Array, known: Array, rng: np.random.Generator
) -> Array:
    """For n searches at once, the best point (n, d) between `low` and `high`. `known` is among the first candidates."""
    points = rng.uniform(low[:, None], high[:, None], (len(low), CANDIDATES[0], low.shape[1]))
    points[:, 0] = known
    for count in (*CANDIDATES[1:], 0):
        elite = np.take_along_axis(points, np.argsort(-score(points))[:, :ELITE, None], 1)
        # Around the best, since the mean of points on two objects lies on neither.
        spread = np.minimum(elite.std(1, keepdims=True), (high - low)[:, None] / 12)
        fresh = elite[:, :1] + spread * rng.standard_normal((len(low), count, low.shape[1]))
        points = np.concatenate((elite, fresh.clip(low[:, None], high[:, None])), 1)
    return np.asarray(points[:, 0])


@dataclass
class Attempt:
    end: Array | None = None  # x, y
    steps: int = 0
    is_lifting: bool = False
    is_blind: bool = False  # in training, some keep a random end...
    stray: Array = field(default_factory=lambda: np.zeros(2))  # ...and the others miss theirs a little
    views: list[View] = field(default_factory=list)


class Agent(learner.Agent):
    def __init__(self, recipe: Recipe, network: Any, argmax: bool = False) -> None:
        super().__init__(recipe, network, argmax)
        self._cell = recipe.cell
        self.area = self.recipe.bound_task.area
        self.rng = np.random.default_rng(0)
        self._steering = Steering(recipe.cell)
        self._pinhole = observation_pinhole(recipe.cell.camera)
        span = torch.arange(PATCH) - (PATCH - 1) / 2
        self._window = torch.cartesian_prod(span, span).flip(1)

    def new_memory(self) -> list[Attempt]:
        return [Attempt()]

    def _patches(self, images: Tensor, points: Array) -> Tensor:
        pixels = project_all(self._pinhole, points.reshape(-1, 3))[:, :2].reshape(len(points), -1, 1, 2)
        grid = (torch.from_numpy(pixels).float() + self._window) * (2 / images.shape[1]) - 1
        patches = functional.grid_sample(images[:, None], grid, padding_mode="border", align_corners=False)[:, 0]
        return functional.layer_norm(patches, (PATCH**2,), eps=100.0)

    def inputs(self, images: Array, hands: Array, ends: Array) -> tuple[Tensor, Tensor, Tensor]:
        """The network's, for (n, k, 2) level ends."""
        cell = self._cell
        pixels = torch.tensor(images).float()
        hands = hands[:, None]
        ends = np.concatenate((ends, np.full_like(ends[..., :1], cell.table.height + GRASP_HEIGHT)), 2)
        directions = hands[..., 3:].repeat(ends.shape[1], 1)
        numbers = np.concatenate(
            (15 * (ends - hands[..., :3]), 10 * (ends - cell.area_center)[..., :2], 2 * directions), 2
        )
        knuckles = hands[..., :3] - KNUCKLE_DEPTH * hands[..., 3:6]
        return self._patches(pixels, ends), self._patches(pixels, knuckles), torch.from_numpy(numbers).float()

    def _search(self, images: Array, hands: Array, attempts: Sequence[Attempt]) -> None:
        """The lower the hand, the nearer to the last choice it searches."""
        known = np.array([self.area.mean(0) if attempt.end is None else attempt.end for attempt in attempts])
        radii = (0.4 * (hands[:, 2:3] - self._cell.table.height)).clip(0.015, 0.04)
        radii[[attempt.end is None for attempt in attempts]] = np.inf
        low = np.maximum(known - radii, self.area[0] - 0.03)
        high = np.minimum(known + radii, self.area[1] + 0.03)

        def score(ends: Array) -> Array:
            return np.asarray(self.network(*self.inputs(images, hands, ends)))

        for attempt, end in zip(attempts, cross_entropy_search(score, low, high, known, self.rng), strict=True):
            attempt.end = end

    @torch.no_grad()
    def choose(self, observations: Observation, memories: Sequence[list[Attempt]]) -> learner.Choices:
        images = observations["image"][..., -1]
        joints = observations["joints"].astype(float)
        hands = np.hstack(self._cell.arm.hand_states(joints))
        table = self._cell.table.height
        for hand, memory in zip(hands, memories, strict=True):
            if memory[-1].is_lifting and hand[2] > table + TOP:  # the episode goes on, so the hand is empty
                memory.append(Attempt())
        attempts = [memory[-1] for memory in memories]
        looking = [at for at, it in enumerate(attempts) if not it.is_lifting and it.steps % LOOK_STEPS == 0]
        for at in looking:
            attempts[at].views.append(View(images[at].copy(), hands[at]))
        if searching := [at for at in looking if not attempts[at].is_blind]:
            self._search(images[searching], hands[searching], [attempts[at] for at in searching])
        level = np.array([attempt.end + attempt.stray for attempt in attempts]) - hands[:, :2]
        hover = (2 * (np.hypot(*level.T) - 0.012)).clip(0, HOVER)
        travels = np.column_stack((level, table + GRASP_HEIGHT + hover - hands[:, 2]))
        for attempt, travel, hand in zip(attempts, travels, hands, strict=True):
            attempt.steps += 1
            if attempt.is_lifting:
                travel[:] = 0, 0, 0.04
            elif travel @ travel < ARRIVED**2 or attempt.steps > MAX_DESCENT:
                attempt.is_lifting = True
                attempt.end = hand[:2]
                travel[:] = 0
        grips = np.array([2.0 * attempt.is_lifting - 1 for attempt in attempts])
        actions = self._steering.towards(joints, observations["gripper_closed"][:, 0], travels, grips)
        return learner.Choices(actions, np.full(len(actions), np.nan))


class Learner(learner.Learner):
    """Each search of an attempt gives a sample: what it saw, the motion from there to the grasp, and the outcome."""

    def __init__(self, setup: learner.Setup) -> None:
        super().__init__(setup)
        self._agent = Agent(self.recipe, self.policy)
        self._optimizer = Optimizer(self.policy, self.recipe.optimizer == "muon")
        sizes = (PATCH**2, PATCH**2, NUMBERS, 1)
        check_fits(f"replay_size {self.recipe.replay_size}", self.recipe.replay_size * 2 * sum(sizes))
        self._samples = [torch.zeros(self.recipe.replay_size, 1, size, dtype=torch.float16) for size in sizes]
        self._written = torch.zeros((), dtype=torch.int64)
        self._observations: Observation = None
        self._memories = [self._agent.new_memory() for _ in range(self.recipe.worlds)]

    def _store(self, attempt: Attempt, succeeded: bool) -> None:
        assert attempt.end is not None
        images, hands = map(np.array, zip(*attempt.views, strict=True))
        inputs = self._agent.inputs(images, hands, np.tile(attempt.end, (len(images), 1, 1)))
        rows = (self._written + torch.arange(len(images))) % self.recipe.replay_size
        for column, values in zip(self._samples, (*inputs, torch.tensor(float(succeeded))), strict=True):
            column[rows] = values.half()
        self._written += len(rows)

    def _play(self, rng: np.random.Generator) -> None:
        epsilon = self.epsilon
        memories = self._memories
        actions = self._agent.choose(self._observations, memories).actions
        for attempt in (memory[-1] for memory in memories if memory[-1].steps == 1):
            attempt.stray = STRAY * epsilon * rng.standard_normal(2)
            if rng.random() < epsilon:
                attempt.is_blind = True
                attempt.end = rng.uniform(*self._agent.area)
        if look_steps := self.recipe.look_steps:  # else it could tell an attempt, and its outcome, by the look
            self.env.robox.appearance.redraw(self.env.robox.looks, rng.random(len(actions)) * look_steps < 1, rng)
        self._observations, _, succeeded, timed_out = self.step(actions)
        for memory, has_succeeded in zip(memories, succeeded, strict=True):
            if len(memory) > 1:
                self._store(memory.pop(0), False)
            elif has_succeeded and memory[0].is_lifting:
                self._store(memory[0], True)
        if len(ended := np.flatnonzero(succeeded | timed_out)):
            self._observations = self.env.restart(ended)
            for world in ended:
                memories[world] = self._agent.new_memory()

    def round(self) -> dict[str, float]:
        recipe = self.recipe
        self._agent.rng = rng = self.round_rng()
        self._observations = self._observations or self.reset(rng)
        for _ in range(recipe.round_steps):
            self._play(rng)
        if (count := min(int(self._written), recipe.replay_size)) < recipe.head_batch:
            return {}
        self._optimizer.rate.fill_(self.rate)
        for rows in torch.from_numpy(rng.integers(count, size=(recipe.head_updates, recipe.head_batch))):
            *inputs, labels = (column[rows].float() for column in self._samples)
            logits = self.policy(*inputs)
            self._optimizer.descend(loss := functional.binary_cross_entropy_with_logits(logits, labels[..., 0]))
        return {"td_loss": loss.item(), "mean_q": logits.sigmoid().mean().item()}

    def tensors(self) -> dict[str, Tensor]:
        samples = {f"samples.{index}": column for index, column in enumerate((*self._samples, self._written))}
        return super().tensors() | samples | self._optimizer.tensors("optimizer.")
