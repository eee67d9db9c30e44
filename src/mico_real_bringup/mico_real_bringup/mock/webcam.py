"""A webcam as awkward as real ones: a bent lens, noise, late frames, any encoding and stamps that lie."""

import time
from collections import deque

import cv2
import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from mico_description.vectors import Array
from mico_env.cell import Camera
from mico_env.vision.lens import distort
from mico_nodes.frames import TOPIC
from mico_nodes.messages import CAMERA_FRAME, from_seconds, image_message
from mico_nodes.node import Node
from mico_real_bringup.mock.faults import Faults

# BT.601, with Y from 16 to 235
RGB_TO_YUV = np.array([[0.257, 0.504, 0.098, 16], [-0.148, -0.291, 0.439, 128], [0.439, -0.368, -0.071, 128]])
NOISE_ROWS = 256


def encode(rgb: Array, encoding: str, header: Header) -> Image:
    if encoding == "mono8":
        pixels = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    elif encoding.startswith("yuv"):
        yuv = cv2.transform(rgb, RGB_TO_YUV)
        chroma = yuv[:, ::2, 1:].reshape(rgb.shape[:2])
        pixels = np.dstack((chroma, yuv[..., 0]) if encoding == "yuv422" else (yuv[..., 0], chroma))
    else:
        pixels = rgb if encoding == "rgb8" else rgb[..., ::-1]
    message = image_message(pixels, header)
    message.encoding = encoding
    return message


class Webcam:
    """`expose` runs on the bench's thread, and `deliver` on the node's."""

    def __init__(self, node: Node, camera: Camera, faults: Faults) -> None:
        self.faults = faults
        self._camera = camera
        self._frames = node.create_publisher(Image, TOPIC, 5 if faults.reliable_camera else qos_profile_sensor_data)
        self._rng = np.random.default_rng(0)
        self._grain = np.zeros((0, 0, 3), np.float32)
        self._pixels: Array | None = None
        self._on_the_way: deque[tuple[float, Image]] = deque()

    def expose(self, ideal: Array, now: float) -> None:
        faults = self.faults
        (height, width) = ideal.shape[:2]
        if not len(self._grain):
            self._grain = self._rng.standard_normal((height + NOISE_ROWS, width, 3), np.float32)
        if self._pixels is None or not faults.freeze_camera:
            bent = distort(ideal, self._camera)
            rgb = bent if bent.ndim == 3 else cv2.cvtColor(bent, cv2.COLOR_GRAY2RGB)
            grain = self._grain[self._rng.integers(NOISE_ROWS) :][:height]
            self._pixels = cv2.addWeighted(rgb, faults.exposure, grain, faults.noise, 0, dtype=cv2.CV_8U)
        header = Header(
            stamp=from_seconds(0 if faults.zero_stamps else now + faults.stamp_error), frame_id=CAMERA_FRAME
        )
        due = now + self._camera.latency + faults.camera_delay
        self._on_the_way.append((due, encode(self._pixels, faults.encoding, header)))

    def deliver(self) -> None:
        while self._on_the_way and self._on_the_way[0][0] <= time.time() + 0.01:  # a slot early rather than late
            frame = self._on_the_way.popleft()[1]
            if not self.faults.mute_camera:
                self._frames.publish(frame)
