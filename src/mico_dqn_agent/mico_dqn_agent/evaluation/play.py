"""Scores a policy, or the oracle, in Robox on episodes that training never draws."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from mico_description.vectors import Array
from mico_dqn_agent.evaluation.score import score
from mico_dqn_agent.inference.policy import Policy
from mico_dqn_agent.runs.run import Run
from mico_env.environment import part_of
from mico_env.episode import Episode

WORLDS = 50


def discounted_returns(rewards: Array, discount: float) -> Array:
    return np.array(list(accumulate(rewards[::-1].tolist(), lambda later, now: now + discount * later))[::-1])


class Played(NamedTuple):
    number: int
    success: bool
    episode: Episode


def play(
    run: Run, policy: Policy | None, suite: str, episodes: int, seed: int, epsilon: float = 0, filmed: bool = False
) -> Iterator[Played]:
    """Episodes in the order that they end. With no `policy`, the oracle acts. A share `epsilon` of steps is random.

    Unless `filmed`, their images are empty.
    """
    env = run.recipe.environment(min(episodes, WORLDS), suite, held_out=True)
    rng = np.random.default_rng(seed)
    observation, _ = env.reset(seed=seed)
    env.action_space.seed(seed)
    memories: dict[int, Any] = defaultdict(policy.agent.new_memory) if policy else {}
    traces: dict[int, list[list[Any]]] = defaultdict(list)
    left = episodes
    while left:
        indices = env.episodes["index"].tolist()
        truth = env.truth()
        playing = np.flatnonzero((env.episodes["index"] < episodes) & ~env.episodes["ended"])
        images = env.images() if filmed else np.zeros((env.num_envs, 0))
        chosen = env.action_space.sample()
        values = np.full(env.num_envs, np.nan)
        is_own = rng.random(env.num_envs) >= epsilon
        if policy is None:
            chosen[is_own] = env.oracle_actions()[is_own]
        elif len(playing):
            choices = policy.agent.choose(part_of(observation, playing), [memories[indices[at]] for at in playing])
            chosen[playing[is_own[playing]]] = choices.actions[is_own[playing]]
            values[playing] = choices.values
        observation, rewards, succeeded, timed_out, _ = env.step(chosen)
        columns = {"images": images, "joints": truth.joints, "gripper_closed": truth.closed, "points": truth.points}
        columns |= {"actions": chosen, "values": values, "rewards": rewards}
        for world in playing:
            index = indices[world]
            traces[index].append([column[world] for column in columns.values()])
            if succeeded[world] or timed_out[world]:
                memories.pop(index, None)
                left -= 1
                arrays = map(np.array, zip(*traces.pop(index), strict=True))
                yield Played(index, bool(succeeded[world]), Episode(**dict(zip(columns, arrays, strict=True))))


def evaluate(
    run: Run,
    policy: Policy | None,
    suite: str,
    episodes: int,
    seed: int,
    epsilon: float = 0,
    after_episode: Callable[[], object] = lambda: None,
) -> dict[str, Any]:
    """`value_correlation` and `value_bias` compare each chosen action's value with the return that followed."""
    successes = []
    steps = []
    pairs = []
    started = time.perf_counter()
    discount = getattr(run.recipe, "discount", 1.0)  # a learner without one has no values
    for _, success, episode in play(run, policy, suite, episodes, seed, epsilon):
        assert episode.rewards is not None
        successes.append(success)
        steps.append(len(episode.actions))
        pairs.append([episode.action_values, discounted_returns(episode.rewards, discount)])
        after_episode()
    result = score(successes, steps, sum(steps) / (time.perf_counter() - started)) | {"task": run.recipe.task}
    values, returns = np.hstack(pairs)
    if np.isfinite(values).all():
        result["value_correlation"] = round(float(np.nan_to_num(np.corrcoef(values, returns)[0, 1])), 3)
        result["value_bias"] = round(float(np.mean(values - returns)), 4)
    return result
