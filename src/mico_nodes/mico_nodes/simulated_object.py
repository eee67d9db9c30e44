"""The cube of a simulated back end, seen from another node: where it is, and putting it somewhere."""

from collections import deque
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import PoseStamped

from mico_description.vectors import Array
from mico_interfaces.srv import PlaceObject
from mico_nodes.messages import pose_array, pose_message, seconds
from mico_nodes.node import GraphError, Node

HISTORY = 200
ARRIVED_WITHIN = 0.5  # m: Gazebo teleports a tumbling cube with its speed, so only a jump from afar is certain


class ObjectTracker:
    def __init__(self, node: Node) -> None:
        self._history: deque[tuple[float, Array]] = deque(maxlen=HISTORY)
        node.create_subscription(PoseStamped, "object/pose", self._on_pose, HISTORY)

    def _on_pose(self, message: PoseStamped) -> None:
        self._history.append((seconds(message.header.stamp), pose_array(message.pose)[:3]))

    @property
    def latest_time(self) -> float:
        return self._history[-1][0] if self._history else -np.inf

    def position(self, time: float) -> Array:
        """At the stamp nearest `time`."""
        return min(self._history, key=lambda sample: abs(sample[0] - time))[1]


class SimulatedObject(ObjectTracker):
    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._node = node
        self._client = node.create_client(PlaceObject, "object/place")

    def ready(self) -> bool:
        return bool(self._history and self._client.service_is_ready())

    def place(self, pose: Array, appearance: int, timeout: float, props: Iterable[Array] = ()) -> float:
        """Returns the first time at which the cube is known to be there."""
        poses = {"pose": pose_message(pose), "props": list(map(pose_message, props))}
        reply = self._client.call_async(PlaceObject.Request(**poses, appearance=appearance))
        self._node.wait_until(reply.done, timeout, "an answer from object/place")
        if not reply.result().success:
            raise GraphError("the back end did not place the cube")
        asked_at = self.latest_time

        def arrived() -> bool:
            return self.latest_time > asked_at and bool(np.abs(self._history[-1][1] - pose[:3]).max() < ARRIVED_WITHIN)

        self._node.wait_until(arrived, timeout, "the cube to appear where it was placed")
        return self.latest_time
