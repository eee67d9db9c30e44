"""Action servers for a single-threaded node: a goal stays open until the node finishes it, and no callback waits."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse

from mico_nodes.node import Node


class Goals:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._endings: dict[bytes, tuple[Any, bool]] = {}

    def serve(self, kind: Any, name: str, accept: Callable[[Any], None]) -> None:
        ActionServer(
            self._node,
            kind,
            name,
            self._conclude,
            handle_accepted_callback=accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=1,  # every status message lists all the goals that are kept
        )

    def finish(self, goal: Any, result: Any, succeeded: bool) -> None:
        self._endings[bytes(goal.goal_id.uuid)] = result, succeeded
        goal.execute()

    def _conclude(self, goal: Any) -> Any:
        result, succeeded = self._endings.pop(bytes(goal.goal_id.uuid))
        if goal.is_cancel_requested:
            goal.canceled()
        elif succeeded:
            goal.succeed()
        else:
            goal.abort()
        return result
