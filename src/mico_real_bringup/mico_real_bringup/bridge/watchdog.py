"""Watches that feedback, frames and the other nodes keep coming. Times are on the steady clock.

A short silence pauses the arm, which then carries on from where it is; a longer one halts it. Fingers cannot pause,
so while they move a halt comes sooner. Both are within 0.3 s, with the arm's own 0.1 s.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence

from mico_real_bringup.driver import RESTART_TIME
from mico_real_bringup.reasons import NOT_READY

PAUSE_AFTER = 0.15  # s
HALT_FINGERS_AFTER = 0.21  # s
HALT_AFTER = 0.6  # s
PAUSE_EQUAL = 0.03  # s of equal frames in a motion: surer than silence, so shorter
HALT_FINGERS_EQUAL = 0.1  # s
FROZEN = "the camera is frozen: the arm moved, the image did not"
COMMANDER = "joint_step_server"
NODE_GRACE = 1.5  # s more for the other nodes: they do not steer, and they write files


class Watchdog:
    """`feedback` and `frames` are topics. `is_in_graph` is asked about a node only once that is overdue."""

    def __init__(
        self,
        feedback: Sequence[str],
        frames: str,
        nodes: Sequence[str],
        camera_latency: float,
        is_in_graph: Callable[[str], bool],
    ) -> None:
        self._heard = dict.fromkeys((*feedback, frames, *nodes), -math.inf)
        self._feedback = feedback
        self._nodes = nodes
        self._is_in_graph = is_in_graph
        self._camera_latency = camera_latency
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

    def _equal_for(self) -> float:
        return self._latest_exposure - self._motions[0] if self._motions else 0.0

    def _is_frozen(self, now: float, limit: float) -> bool:
        return bool(self._motions) and now - self._camera_latency - self._motions[0] > limit

    def _overdue(self, now: float, limit: float, feedback_grace: float = 0.0) -> list[str]:
        """The sources that have been silent for too long, the most overdue first."""

        def excess(source: str) -> float:
            node_grace = NODE_GRACE * (source in self._nodes and source != COMMANDER)
            return now - self._heard[source] - limit - node_grace - feedback_grace * (source in self._feedback)

        return sorted((source for source in self._heard if excess(source) > 0), key=excess, reverse=True)

    def _describe(self, source: str, now: float) -> str:
        """Only what is known: a silent node may be frozen, killed, or just starved of the processor."""
        silence = now - self._heard[source]
        if source not in self._nodes:
            return f"nothing is arriving on {source}" + (f", for {silence:.1f} s now" if silence < math.inf else "")
        if self._is_in_graph(source):
            return f"the node {source} has been silent for {silence:.1f} s"
        return f"the node {source} is gone from the graph"

    def should_pause(self, now: float) -> bool:
        is_late = self._is_frozen(now, PAUSE_AFTER) or bool(self._overdue(now, PAUSE_AFTER))
        return is_late or self._equal_for() > PAUSE_EQUAL

    def problem(self, now: float, are_fingers_moving: bool, may_restart: bool = False) -> str | None:
        """A reason to halt. With `may_restart`, the fingers have stalled, for which the driver holds its feedback."""
        limit = HALT_FINGERS_AFTER if are_fingers_moving else HALT_AFTER
        if are_fingers_moving and self._equal_for() > HALT_FINGERS_EQUAL:
            return FROZEN
        for source in self._overdue(now, limit, RESTART_TIME * may_restart):
            return self._describe(source, now)
        return FROZEN if self._is_frozen(now, limit) else None

    def feedback_problem(self, now: float, may_restart: bool = False) -> str | None:
        """As `problem` while the fingers move, but of the driver alone: a release needs no camera and no other node."""
        for source in self._overdue(now, HALT_FINGERS_AFTER, RESTART_TIME * may_restart):
            if source in self._feedback:
                return self._describe(source, now)
        return None

    def obstacle(self, now: float) -> str | None:
        """A reason not to arm. It names all that has never been heard."""
        if unheard := self.never_heard():
            names = (f"the {'node' if source in self._nodes else 'topic'} {source}" for source in unheard)
            return f"{NOT_READY}: {', '.join(names)}"
        return self.problem(now, are_fingers_moving=True)

    def silences(self, now: float) -> dict[str, float]:
        """For how long each source has been silent: infinite if it was never heard."""
        return {source: now - heard_at for source, heard_at in self._heard.items()}
