"""Scores a policy, or the oracle, in Robox on episodes that training never draws."""

import time
from collections import defaultdict
from typing import Any

import numpy as np

from mico_description.vectors import Array
from mico_dqn_agent.policy import Policy
from mico_dqn_agent.revisits import Revisits
from mico_dqn_agent.run import Run
from mico_dqn_agent.score import score
from mico_env.lift_env import LiftVectorEnv

WORLDS = 50


def discounted_returns(rewards: Array, discount: float) -> Array:
    powers = discount ** np.arange(len(rewards))
    return np.asarray(np.cumsum((rewards * powers)[::-1])[::-1] / powers)


def evaluate(run: Run, policy: Policy | None, suite: str, episodes: int, seed: int) -> dict[str, Any]:
    """With no `policy`, the oracle acts. `value_correlation` is between each chosen Q-value and its return."""
    env = LiftVectorEnv(min(episodes, WORLDS), run.cell, suite, held_out=True)
    observation, _ = env.reset(seed=seed)
    memories: dict[int, Revisits] = defaultdict(policy.new_memory) if policy else {}
    traces: dict[int, list[tuple[float, float]]] = defaultdict(list)  # each step's value and reward
    successes: dict[int, bool] = {}
    steps, pairs = [], []
    started = time.perf_counter()
    while len(successes) < episodes:
        indices = env.episodes["index"].tolist()
        playing = np.flatnonzero((env.episodes["index"] < episodes) & ~env.episodes["ended"])
        chosen, values = np.zeros(env.num_envs, int), np.zeros(env.num_envs)
        if policy is None:
            chosen = env.oracle_scores().argmax(1)
        elif len(playing):
            joints, closed = observation["joints"][playing], observation["gripper_closed"][playing, 0] > 0
            q_values, _ = policy.evaluate(observation["image"][playing, ..., 0], joints, closed)
            for world, *state in zip(playing, q_values, joints, closed.tolist(), strict=True):
                chosen[world] = memories[indices[world]].choose(*state)
            values[playing] = q_values[np.arange(len(playing)), chosen[playing]]
        observation, rewards, succeeded, timed_out, _ = env.step(chosen)
        for world in playing:
            traces[indices[world]].append((values[world], rewards[world]))
            if succeeded[world] or timed_out[world]:
                successes[indices[world]] = bool(succeeded[world])
                trace = np.array(traces.pop(indices[world]))
                memories.pop(indices[world], None)
                steps.append(len(trace))
                pairs.append([trace[:, 0], discounted_returns(trace[:, 1], run.recipe.discount)])
    result = score(list(successes.values()), steps, sum(steps) / (time.perf_counter() - started))
    if policy:
        result["value_correlation"] = round(float(np.nan_to_num(np.corrcoef(np.hstack(pairs))[0, 1])), 3)
    return result
