"""Shares a batch of worlds out among threads. Worlds are independent, so their number changes no result."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

SMALLEST = 16  # worlds: with fewer, waking a thread costs more than it saves


class Shards:
    def __init__(self, count: int, threads: int) -> None:
        parts = max(min(threads, count // SMALLEST), 1)
        self.slices = [slice(*ends) for ends in pairwise(count * part // parts for part in range(parts + 1))]
        self._pool = ThreadPoolExecutor(parts, "robox")

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has threads of its own."""
        return Shards, (self.slices[-1].stop, len(self.slices))

    def map[Result](self, work: Callable[[int, slice], Result]) -> list[Result]:
        """`work` takes a shard's number and its worlds. It must spend its time in code that releases the GIL."""
        others = [self._pool.submit(work, *shard) for shard in list(enumerate(self.slices))[1:]]
        return [work(0, self.slices[0]), *(other.result() for other in others)]
