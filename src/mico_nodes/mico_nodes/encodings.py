"""From a camera's message to pixels: every encoding of sensor_msgs that shows light, and compressed frames."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage

from mico_description.vectors import Array
from mico_env.settings import InputError

JPEG_START = b"\xff\xd8\xff"
LUMA_BLACK = 16  # YUV's luma spans only 16 to 235
LUMA_GAIN = 255 / 219


class Layout(NamedTuple):
    channels: int
    to_rgb: int | None = None  # OpenCV's conversion; None for grey and RGB
    sample_bytes: int = 1
    rows: float = 1  # of the data for each row of the picture: a plane of chroma may follow that of luma


_ORDERS = {
    "mono": Layout(1),
    "rgb": Layout(3),
    "bgr": Layout(3, cv2.COLOR_BGR2RGB),
    "rgba": Layout(4, cv2.COLOR_RGBA2RGB),
    "bgra": Layout(4, cv2.COLOR_BGRA2RGB),
    "bayer_rggb": Layout(1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": Layout(1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": Layout(1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": Layout(1, cv2.COLOR_BayerGRBG2RGB),
}
LAYOUTS = {
    **{f"{order}8": layout for order, layout in _ORDERS.items()},
    **{f"{order}16": layout._replace(sample_bytes=2) for order, layout in _ORDERS.items()},
    "8UC1": _ORDERS["mono"],
    "8UC3": _ORDERS["bgr"],  # OpenCV's own order
    "8UC4": _ORDERS["bgra"],
    **dict.fromkeys(("yuv422", "uyvy"), Layout(2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), Layout(2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": Layout(1, cv2.COLOR_YUV2RGB_NV12, rows=1.5),
    "nv21": Layout(1, cv2.COLOR_YUV2RGB_NV21, rows=1.5),
    "nv24": Layout(1),  # OpenCV lacks it, so only its plane of luma is read
}


def _decompressed(data: Array) -> Array | None:
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if len(data) else None


def _unpacked(frame: Any, data: Array) -> Array:
    if (layout := LAYOUTS.get(frame.encoding)) is None:
        raise InputError(f"the encoding {frame.encoding!r:.40} is no colour or grey picture's: choose one such as rgb8")
    rows = round(frame.height * layout.rows)
    row_bytes = frame.width * layout.channels * layout.sample_bytes
    described = f"a {frame.width}x{frame.height} {frame.encoding} frame"
    if not (rows and row_bytes and frame.step >= row_bytes and len(data) >= rows * frame.step):
        raise InputError(f"{described} cannot have {len(data)} bytes in rows of {frame.step}")
    samples = data[: rows * frame.step].reshape(rows, frame.step)[:, :row_bytes]
    if layout.sample_bytes == 2:
        samples = samples[:, 0::2] if frame.is_bigendian else samples[:, 1::2]  # the high bytes
    pixels = samples if layout.channels == 1 else samples.reshape(rows, frame.width, layout.channels)
    if frame.encoding == "nv24":
        return cv2.addWeighted(pixels, LUMA_GAIN, pixels, 0, -LUMA_GAIN * LUMA_BLACK)
    try:
        return pixels if layout.to_rgb is None else cv2.cvtColor(pixels, layout.to_rgb)
    except cv2.error:
        raise InputError(f"{described} has a size that its encoding does not allow") from None


def decode(frame: Any) -> Array:
    """An Image or a CompressedImage as HxW grey or HxWx3 RGB uint8."""
    data = np.frombuffer(frame.data, np.uint8)
    if isinstance(frame, CompressedImage):
        if (pixels := _decompressed(data)) is None:
            raise InputError(f"a compressed frame of the format {frame.format!r:.40} is no whole JPEG or PNG")
        return pixels
    # usb_cam's `raw_mjpeg` puts a JPEG into an Image, under the name of another encoding.
    if data[: len(JPEG_START)].tobytes() == JPEG_START and (pixels := _decompressed(data)) is not None:
        return pixels
    return _unpacked(frame, data)


def grey_array(frame: Any) -> Array:
    pixels = decode(frame)
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
