"""The size of a simulated camera's frames."""

import math

from mico_env.cell import Camera

SHORTER_SIDE, SMALLEST_CROP = 240, 128  # px


def frame_size(camera: Camera) -> tuple[int, int]:
    """Width and height: 4:3, unless the cell's crop comes from a frame of another shape or is a tight one."""
    crop = camera.crop
    side = 8 * math.ceil(max(SHORTER_SIDE, SMALLEST_CROP / crop.size) / 8)
    across, down = (2 * abs(offset) + crop.size for offset in crop.center)
    longer = 8 * math.ceil(side * max(across, down, 4 / 3) / 8)
    return (side, longer) if down > 1 else (longer, side)
