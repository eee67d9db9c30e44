"""Watches that feedback, frames and the other nodes keep coming. Times are on the steady clock.

A short silence pauses the arm, which then carries on from where it is; a longer one halts it. Fingers cannot pause,
so while they move a halt comes sooner. Both are within 0.3 s, with the arm's own 0.1 s.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence

PAUSE_AFTER, HALT_FINGERS_AFTER, HALT_AFTER = 0.15, 0.21, 0.6  # s
PAUSE_EQUAL, HALT_FINGERS_EQUAL = 0.03, 0.1  # s of equal frames in a motion: surer than silence, so shorter
FROZEN = "the camera is frozen: the arm moved, the image did not"
COMMANDER = "joint_step_server"
NODE_GRACE = 1.5  # s more for the other nodes: they do not steer, and they write files


class Watchdog:
    def __init__(self, topics: Sequence[str], nodes: Sequence[str], camera_latency: float) -> None:
        self._heard = dict.fromkeys((*topics, *nodes), -math.inf)
        self._nodes, self._camera_latency = nodes, camera_latency
        self._exposed_at = self._latest_exposure = -math.inf  # of the last new image; of the last frame
        self._motions: deque[float] = deque()  # when the scene has changed since then

    def hear(self, source: str, now: float) -> None:
        if source in self._heard:
            self._heard[source] = now

    def never_heard(self) -> list[str]:
        return [source for source, heard_at in self._heard.items() if heard_at == -math.inf]

    def on_motion(self, at: float) -> None:
        if at >= self._exposed_at:
            self._motions.append(at)

    def forget_motions(self) -> None:
        self._motions.clear()

    def on_frame(self, now: float, is_new: bool) -> None:
        """`is_new` if it differs from the one before. Equal frames of a still scene are no fault."""
        self._latest_exposure = now - self._camera_latency
        if is_new:
            self._exposed_at = self._latest_exposure
        while self._motions and self._motions[0] < self._exposed_at:
            self._motions.popleft()

    def _silences(self, now: float) -> Iterator[tuple[float, str]]:
        for source, heard_at in self._heard.items():
            if source not in self._nodes:
                yield now - heard_at, f"nothing is arriving on {source}"
            else:
                yield now - heard_at - NODE_GRACE * (source != COMMANDER), f"the node {source} is dead or frozen"
        if self._motions:
            yield now - self._camera_latency - self._motions[0], FROZEN

    def _equal_for(self) -> float:
        return self._latest_exposure - self._motions[0] if self._motions else 0.0

    def should_pause(self, now: float) -> bool:
        return self._equal_for() > PAUSE_EQUAL or self.worst(now)[0] > PAUSE_AFTER

    def problem(self, now: float, are_fingers_moving: bool) -> str | None:
        """A reason to halt."""
        if are_fingers_moving and self._equal_for() > HALT_FINGERS_EQUAL:
            return FROZEN
        silence, problem = self.worst(now)
        return problem if silence > (HALT_FINGERS_AFTER if are_fingers_moving else HALT_AFTER) else None

    def worst(self, now: float) -> tuple[float, str]:
        """The longest silence, and a reason to halt for it."""
        return max(self._silences(now))
