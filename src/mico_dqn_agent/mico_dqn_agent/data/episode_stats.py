"""How recent training episodes went."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from mico_description.vectors import Array

RECENT_EPISODES = 100


class Result(NamedTuple):
    """Of one episode, or the mean of several."""

    success: float
    reward: float  # NaN if the oracle had a part in it


class EpisodeStats:
    def __init__(self, streams: int) -> None:
        self.recent: deque[Result] = deque(maxlen=RECENT_EPISODES)
        self._rewards = np.zeros(streams)

    def add(self, rewards: Array, succeeded: Array, ended: Array) -> None:
        self._rewards += rewards
        self.recent.extend(map(Result, succeeded[ended].tolist(), self._rewards[ended].tolist(), strict=True))
        self._rewards[ended] = 0

    @property
    def is_helped(self) -> Array:
        return np.isnan(self._rewards)

    def mark_helped(self, streams: Array) -> None:
        """Keep these streams' running episodes out of `mean`: the oracle has had a part in them."""
        self._rewards[streams] = np.nan

    def cut_episodes(self) -> None:
        self._rewards[:] = 0

    def mean(self) -> Result:
        """Of the network's own recent episodes."""
        own = [result for result in self.recent if not np.isnan(result.reward)]
        successes, rewards = np.reshape(own, (-1, 2)).sum(axis=0).tolist()
        # Successes end sooner than failures, so the first few episodes to end would flatter the rate.
        return Result(successes / max(len(own), min(len(self._rewards), RECENT_EPISODES)), rewards / max(len(own), 1))

    def get_state(self) -> dict[str, Any]:
        return {"recent": list(self.recent), "rewards": self._rewards.tolist()}

    def set_state(self, state: dict[str, Any]) -> None:
        self.recent = deque(map(Result._make, state["recent"]), maxlen=RECENT_EPISODES)
        self._rewards[:] = state["rewards"]
