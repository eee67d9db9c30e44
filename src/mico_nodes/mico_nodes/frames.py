"""Receiving a camera's frames, however it publishes them."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from mico_description.vectors import Array
from mico_env.settings import InputError
from mico_nodes.encodings import grey_array
from mico_nodes.node import Node

TOPIC = "camera/image_raw"
KINDS = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
LOOK_PERIOD = 0.25  # s
COMPLAINT_PERIOD = 10.0  # s


class Frames:
    """Calls `on_frame` with each frame's grey pixels, its header and its arrival's details.

    A frame that cannot be read, or for which `on_frame` raises InputError, is skipped and counted.
    """

    def __init__(self, node: Node, on_frame: Callable[[Array, Any, dict[str, Any]], None]) -> None:
        self._node = node
        self._on_frame = on_frame
        self._topic = node.resolve_topic_name(TOPIC)
        self._subscription: Any = None
        self._offer: tuple[Any, ReliabilityPolicy] | None = None
        self.used = self.skipped = 0
        self.problem = ""  # with the latest frame, or with the topic
        node.every(LOOK_PERIOD, self._follow_publisher)

    def _follow_publisher(self) -> None:
        """Is as reliable as the camera now is: best effort loses a third of 640x480 frames."""
        if not (publishers := self._node.get_publishers_info_by_topic(self._topic)):
            return
        if (kind := KINDS.get(publishers[-1].topic_type)) is None:
            self._complain(f"it holds {publishers[-1].topic_type}, not an Image or a CompressedImage")
            return
        is_reliable = all(it.qos_profile.reliability == ReliabilityPolicy.RELIABLE for it in publishers)
        is_reliable &= self._node.is_physical
        reliability = ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT
        if self._offer != (kind, reliability):
            self._offer = kind, reliability
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            quality = QoSProfile(depth=5, reliability=reliability)
            self._subscription = self._node.create_subscription(kind, TOPIC, self._on_message, quality)

    def _on_message(self, frame: Any, info: dict[str, Any]) -> None:
        try:
            self._on_frame(grey_array(frame), frame.header, info)
        except InputError as error:
            self.skipped += 1
            self._complain(f"{error} ({self.skipped} skipped so far)")
        else:
            self.used = self.used + 1
            self.problem = ""

    def _complain(self, cause: str) -> None:
        self.problem = f"cannot use {self._topic}: {cause}"
        self._node.get_logger().error(self.problem, throttle_duration_sec=COMPLAINT_PERIOD)
