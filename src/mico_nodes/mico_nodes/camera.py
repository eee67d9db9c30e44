"""Turns the camera's frames into the policy's observation, and publishes the cell's calibration beside them."""

import time
import zlib
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool, Header

from mico_description.vectors import Array
from mico_env.vision.observation import observe
from mico_nodes.description import camera_info
from mico_nodes.frames import TOPIC, Frames
from mico_nodes.messages import CAMERA_FRAME, arrival, from_seconds, image_message
from mico_nodes.node import Node


class Camera(Node):
    def __init__(self) -> None:
        super().__init__("camera")
        self._camera = self.cell.camera
        if self.parameter("ideal_lens", "The frames have no distortion, whatever the cell says: true of simulators"):
            self._camera = self._camera.model_copy(update={"k1": 0.0})
        self._last_frame_at = -float("inf")
        self._checksum = 0
        self._size = "unknown"
        self._observations = self.create_publisher(Image, "camera/observation", 5)
        self._calibrations = self.create_publisher(CameraInfo, "camera/camera_info", 5)
        self._changes = self.create_publisher(Bool, "camera/changed", 5)
        self._frames = Frames(self, self._on_frame)

    def _on_frame(self, frame: Array, header: Header, info: dict[str, Any]) -> None:
        observation = observe(frame, self._camera)
        (height, width) = frame.shape
        stamp = header.stamp
        if self.is_physical:
            stamp = from_seconds(arrival(info) - self._camera.latency)  # a webcam's stamps can be anything
            previous = self._checksum
            self._checksum = zlib.crc32(np.ascontiguousarray(frame).data)
            self._changes.publish(Bool(data=self._checksum != previous))
        self._observations.publish(image_message(observation, Header(stamp=stamp, frame_id=CAMERA_FRAME)))
        if self._calibrations.get_subscription_count():
            calibration = camera_info(self._camera, width, height)
            calibration.header = Header(stamp=header.stamp, frame_id=CAMERA_FRAME)  # tools pair the two by stamp
            self._calibrations.publish(calibration)
        self._last_frame_at = time.monotonic()
        self._size = f"{width}x{height}"

    def health(self) -> tuple[bool, str]:
        if time.monotonic() - self._last_frame_at < 1:
            return True, "frames are arriving"
        return False, self._frames.problem or f"no frames on {self.resolve_topic_name(TOPIC)}"

    def details(self) -> dict[str, object]:
        return {"size": self._size, "frames": self._frames.used, "skipped_frames": self._frames.skipped}
