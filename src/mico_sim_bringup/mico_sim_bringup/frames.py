"""The size of a simulated camera's frames."""

import math

from mico_env.cell import Camera

SHORTER_SIDE = 240  # px
SMALLEST_CROP = 128  # px
QUICK_SIDE = 192  # for a graph that waits for every frame: 3x3 samples to a pixel of the observation


def frame_size(camera: Camera, least: int = SHORTER_SIDE) -> tuple[int, int]:
    """Width and height: 4:3, unless the cell's crop comes from a frame of another shape or is a tight one."""
    crop = camera.crop
    side = 8 * math.ceil(max(least, SMALLEST_CROP / crop.size) / 8)
    across, down = (2 * abs(offset) + crop.size for offset in crop.center)
    longer = 8 * math.ceil(side * max(across, down, 4 / 3) / 8)
    return (side, longer) if down > 1 else (longer, side)
