"""Turns the camera's frames, in any encoding that cv_bridge reads, into the 64x64 grey observation."""

import time

from cv_bridge import CvBridge, CvBridgeError
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from mico_env.observation import observe
from mico_nodes.messages import image_message
from mico_nodes.node import GraphError, Node, run_node


class Camera(Node):
    def __init__(self) -> None:
        super().__init__("camera")
        self._camera = self.cell_parameter().camera
        if self.parameter("ideal_lens", "The frames have no distortion, whatever the cell says: true of simulators"):
            self._camera = self._camera.model_copy(update={"k1": 0.0})
        self._bridge, self._last_frame_at = CvBridge(), -float("inf")
        self._observations = self.create_publisher(Image, "camera/observation", 5)
        self.create_subscription(Image, "camera/image_raw", self._on_frame, qos_profile_sensor_data)

    def _on_frame(self, frame: Image) -> None:
        try:
            grey = self._bridge.imgmsg_to_cv2(frame, "passthrough" if frame.encoding == "mono8" else "mono8")
        except CvBridgeError as error:
            raise GraphError(f"cannot read {frame.encoding!r} frames: {error}") from None
        self._observations.publish(image_message(observe(grey, self._camera), frame.header))
        self._last_frame_at = time.monotonic()

    def health(self) -> tuple[bool, str]:
        flowing = time.monotonic() - self._last_frame_at < 1
        return flowing, "frames are arriving" if flowing else "no frames on camera/image_raw"


def main() -> None:
    run_node(Camera)


if __name__ == "__main__":
    main()
