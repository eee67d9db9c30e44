"""How recent training episodes went."""

from collections import deque
from typing import Any

import numpy as np

from mico_description.vectors import Array

RECENT_EPISODES = 100


class Tally:
    def __init__(self, streams: int) -> None:
        self.recent: deque[tuple[bool, float]] = deque(maxlen=RECENT_EPISODES)  # each episode's success and reward
        self._rewards = np.zeros(streams)

    def add(self, rewards: Array, succeeded: Array, ended: Array) -> None:
        self._rewards += rewards
        self.recent.extend(zip(succeeded[ended].tolist(), self._rewards[ended].tolist(), strict=True))
        self._rewards[ended] = 0

    @property
    def disowned(self) -> Array:
        return np.isnan(self._rewards)

    def disown(self, streams: Array) -> None:
        """Keep these streams' running episodes out of `summary`: the oracle has had a part in them."""
        self._rewards[streams] = np.nan

    def cut_episodes(self) -> None:
        self._rewards[:] = 0

    def summary(self) -> tuple[float, float]:
        """The share of successes and the mean reward of the network's own recent episodes."""
        own = [episode for episode in self.recent if not np.isnan(episode[1])]
        successes, rewards = np.reshape(own, (-1, 2)).sum(axis=0).tolist()
        # Successes end sooner than failures, so the first few episodes to end would flatter the rate.
        return successes / max(len(own), min(len(self._rewards), RECENT_EPISODES)), rewards / max(len(own), 1)

    def get_state(self) -> dict[str, Any]:
        return {"recent": list(self.recent), "rewards": self._rewards.tolist()}

    def set_state(self, state: dict[str, Any]) -> None:
        self.recent = deque(map(tuple, state["recent"]), maxlen=RECENT_EPISODES)
        self._rewards[:] = state["rewards"]
