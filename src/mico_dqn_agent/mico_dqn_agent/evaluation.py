"""Scores a policy, or the oracle, in Robox on episodes that training never draws."""

import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from mico_description.vectors import Array
from mico_dqn_agent.policy import Policy
from mico_dqn_agent.revisits import Revisits
from mico_dqn_agent.run import Run
from mico_dqn_agent.score import score
from mico_env import actions

WORLDS = 50


def discounted_returns(rewards: Array, discount: float) -> Array:
    return np.array(list(accumulate(rewards[::-1].tolist(), lambda later, now: now + discount * later))[::-1])


class Played(NamedTuple):
    """One episode, with a row for each action."""

    number: int
    success: bool
    images: Array  # what the action answered
    values: Array  # of the action, by the policy
    rewards: Array
    closed: Array  # the gripper before the action, as are the next
    cube: Array  # its true position
    joints: Array


def play(run: Run, policy: Policy | None, suite: str, episodes: int, seed: int, epsilon: float = 0) -> Iterator[Played]:
    """Episodes in the order that they end. With no `policy`, the oracle acts. A share `epsilon` of steps is random."""
    env, rng = run.environment(min(episodes, WORLDS), suite, held_out=True), np.random.default_rng(seed)
    observation, _ = env.reset(seed=seed)
    memories: dict[int, Revisits] = defaultdict(policy.new_memory) if policy else {}
    traces: dict[int, list[list[Any]]] = defaultdict(list)
    left = episodes
    while left:
        indices, cubes = env.episodes["index"].tolist(), env.object_positions
        playing = np.flatnonzero((env.episodes["index"] < episodes) & ~env.episodes["ended"])
        images, joints = observation["image"][..., 0], observation["joints"]
        closed = observation["gripper_closed"][:, 0] > 0
        chosen, values = np.zeros(env.num_envs, int), np.zeros(env.num_envs)
        if policy is None:
            chosen = env.oracle_scores().argmax(1)
        elif len(playing):
            q_values, _ = policy.evaluate(images[playing], joints[playing], closed[playing])
            for world, *state in zip(playing, q_values, joints[playing], closed[playing].tolist(), strict=True):
                chosen[world] = memories[indices[world]].choose(*state)
            values[playing] = q_values[np.arange(len(playing)), chosen[playing]]
        chosen = np.where(rng.random(len(chosen)) < epsilon, rng.integers(actions.COUNT, size=len(chosen)), chosen)
        observation, rewards, succeeded, timed_out, _ = env.step(chosen)
        for world in playing:
            index = indices[world]
            traces[index].append([column[world] for column in (images, values, rewards, closed, cubes, joints)])
            if succeeded[world] or timed_out[world]:
                memories.pop(index, None)
                left -= 1
                yield Played(index, bool(succeeded[world]), *map(np.array, zip(*traces.pop(index), strict=True)))


def evaluate(
    run: Run, policy: Policy | None, suite: str, episodes: int, seed: int, epsilon: float = 0
) -> dict[str, Any]:
    """`value_correlation` is between each chosen Q-value and its return."""
    successes, steps, pairs = [], [], []
    started = time.perf_counter()
    for episode in play(run, policy, suite, episodes, seed, epsilon):
        successes.append(episode.success)
        steps.append(len(episode.rewards))
        pairs.append([episode.values, discounted_returns(episode.rewards, run.recipe.discount)])
    result = score(successes, steps, sum(steps) / (time.perf_counter() - started))
    if policy:
        result["value_correlation"] = round(float(np.nan_to_num(np.corrcoef(np.hstack(pairs))[0, 1])), 3)
    return result
