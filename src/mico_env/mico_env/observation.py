"""From a camera's frame to the image that the policy sees."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mico_env.cell import Crop
from mico_env.settings import InputError

SIZE = 64


def observe(frame: NDArray[np.uint8], crop: Crop) -> NDArray[np.uint8]:
    """The crop of a grey, RGB or RGBA frame as a 64x64 grey image, each pixel the mean of its area."""
    frame = np.asarray(frame)
    if frame.dtype != np.uint8 or frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"expected a uint8 frame, HxW or HxWx1, 3 or 4; got {frame.dtype} of shape {frame.shape}")
    height, width = frame.shape[:2]
    side = min(height, width)
    span = side * crop.size
    left, top = (width - span) / 2 + side * crop.center[0], (height - span) / 2 + side * crop.center[1]
    if span < SIZE:
        raise InputError(f"a {width}x{height} frame is too small: its crop must be at least {SIZE} px wide")
    if min(left, top) < 0 or left + span > width or top + span > height:
        raise InputError(f"camera.crop reaches outside the {width}x{height} frame")
    grey = Image.fromarray(frame[..., 0] if frame.shape[2:] == (1,) else frame).convert("L")
    return np.array(grey.resize((SIZE, SIZE), Image.Resampling.BOX, (left, top, left + span, top + span)))
