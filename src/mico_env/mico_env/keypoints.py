"""The two points that a policy learns to find in the image: the cube's centre and the middle of the hand."""

import numpy as np

from mico_description.compiled import compiled
from mico_description.kinematics import end_effector
from mico_description.vectors import Array, column, scale, subtract, vector
from mico_env.camera import Pinhole, project

PALM_DEPTH = 0.07  # m behind `end_effector`


@compiled
def palm_pixels(pinhole: Pinhole, joints: Array) -> Array:
    """(n, 2) for (n, 6) joints."""
    pixels = np.empty((len(joints), 2))
    for index in range(len(joints)):
        hand = end_effector(joints[index])
        palm = subtract(column(hand, 3), scale(column(hand, 2), PALM_DEPTH))
        pixels[index, 0], pixels[index, 1], _ = project(pinhole, palm)
    return pixels


@compiled
def keypoints_of(pinhole: Pinhole, joints: Array, object_position: Array) -> tuple[float, float, float, float]:
    """The pixel (x, y) of the cube, then of the palm."""
    cube, palm = project(pinhole, vector(object_position)), palm_pixels(pinhole, joints[None])
    return cube[0], cube[1], palm[0, 0], palm[0, 1]
