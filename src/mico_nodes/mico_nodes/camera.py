"""Turns the camera's frames into the 64x64 grey observation."""

import time
import zlib
from typing import Any

from sensor_msgs.msg import Image
from std_msgs.msg import Bool, Header

from mico_description.vectors import Array
from mico_env.observation import observe
from mico_nodes.frames import Frames
from mico_nodes.messages import arrival, from_seconds, image_message
from mico_nodes.node import Node, run_node


class Camera(Node):
    def __init__(self) -> None:
        super().__init__("camera")
        self._camera = self.cell_parameter().camera
        if self.parameter("ideal_lens", "The frames have no distortion, whatever the cell says: true of simulators"):
            self._camera = self._camera.model_copy(update={"k1": 0.0})
        self._last_frame_at, self._checksum = -float("inf"), 0
        self._observations = self.create_publisher(Image, "camera/observation", 5)
        self._changes = self.create_publisher(Bool, "camera/changed", 5)
        self._frames = Frames(self, self._on_frame)

    def _on_frame(self, frame: Array, header: Header, info: dict[str, Any]) -> None:
        observation = observe(frame, self._camera)
        if self.is_physical:
            header.stamp = from_seconds(arrival(info) - self._camera.latency)  # a webcam's stamps can be anything
            previous, self._checksum = self._checksum, zlib.crc32(frame.tobytes())
            self._changes.publish(Bool(data=self._checksum != previous))
        self._observations.publish(image_message(observation, header))
        self._last_frame_at = time.monotonic()

    def health(self) -> tuple[bool, str]:
        flowing = time.monotonic() - self._last_frame_at < 1
        return flowing, "frames are arriving" if flowing else "no frames on camera/image_raw"


def main() -> None:
    run_node(Camera)


if __name__ == "__main__":
    main()
