"""Receiving and decoding a camera's frames."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from cv_bridge import CvBridge, CvBridgeError
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from mico_description.vectors import Array
from mico_nodes.node import GraphError, Node

TOPIC = "camera/image_raw"
# Through RGB: cv_bridge's grey would be the bare Y plane, which spans only 16 to 235.
YUV_TO_RGB = {
    **dict.fromkeys(("yuv422", "uyvy"), cv2.COLOR_YUV2RGB_UYVY),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), cv2.COLOR_YUV2RGB_YUY2),
}
_BRIDGE = CvBridge()


def subscribe_to_frames(node: Node, on_frame: Callable[[Image, dict[str, Any]], None]) -> None:
    """Waits for the camera, to be as reliable as it is: best effort loses a third of 640x480 frames."""
    topic = node.resolve_topic_name(TOPIC)
    node.wait_until(lambda: node.count_publishers(topic), math.inf, topic)
    offered = {publisher.qos_profile.reliability for publisher in node.get_publishers_info_by_topic(topic)}
    is_reliable = node.is_physical and offered == {ReliabilityPolicy.RELIABLE}
    reliability = ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT
    node.create_subscription(Image, TOPIC, on_frame, QoSProfile(depth=5, reliability=reliability))


def grey_array(frame: Image) -> Array:
    if frame.encoding in YUV_TO_RGB:
        pairs = np.ndarray((frame.height, frame.width, 2), np.uint8, frame.data, strides=(frame.step, 2, 1))
        return cv2.cvtColor(cv2.cvtColor(pairs, YUV_TO_RGB[frame.encoding]), cv2.COLOR_RGB2GRAY)
    try:
        return np.asarray(_BRIDGE.imgmsg_to_cv2(frame, "passthrough" if frame.encoding == "mono8" else "mono8"))
    except CvBridgeError as error:
        raise GraphError(f"cannot read {frame.encoding!r} frames: {error}") from None
