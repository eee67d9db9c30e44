"""Asks the step server for a move, and waits for its end."""

from rclpy.action import ActionClient

from mico_description.vectors import Array
from mico_interfaces.action import MoveTo
from mico_interfaces.msg import StepResult
from mico_nodes.node import Node


class Mover:
    def __init__(self, node: Node, timeout: float) -> None:
        self._node = node
        self._timeout = timeout
        self._client = ActionClient(node, MoveTo, "move_to")

    def ready(self) -> bool:
        return bool(self._client.server_is_ready())

    def move(self, joints: Array, grip: int, duration: float = 0.0, regrip: bool = False) -> StepResult:
        request = MoveTo.Goal(joints=list(map(float, joints)), gripper=grip, duration=duration, regrip=regrip)
        goal = self._client.send_goal_async(request)
        self._node.wait_until(goal.done, self._timeout, "joint_step_server to accept a move")
        outcome = goal.result().get_result_async()
        self._node.wait_until(outcome.done, 4 * self._timeout, "the arm to finish a move")
        return outcome.result().result.step
