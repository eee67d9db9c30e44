"""The points that a policy learns to find in the image: the cube's centre, and landmarks on the arm."""

import numpy as np

from mico_description.compiled import compiled
from mico_description.kinematics import body_poses, end_effector_of
from mico_description.vectors import Array, add, column, scale, vector
from mico_env.camera import Pinhole, project

PALM_DEPTH, FINGERTIP_DEPTH = -0.07, 0.02  # m beyond `end_effector`
COLUMN_HEIGHT = 0.16  # m: above the highest table
LANDMARKS = 5  # the palm, between the fingertips, the wrist, the shoulder, and the column


@compiled
def landmark_pixels(pinhole: Pinhole, joints: Array) -> Array:
    """(n, 2 x LANDMARKS) for (n, 6) joints."""
    pixels = np.empty((len(joints), 2 * LANDMARKS))
    for index in range(len(joints)):
        bodies = body_poses(joints[index], 0.0, 0.0)
        hand = end_effector_of(bodies)
        palm = add(column(hand, 3), scale(column(hand, 2), PALM_DEPTH))
        tips = add(column(hand, 3), scale(column(hand, 2), FINGERTIP_DEPTH))
        for at, point in enumerate((palm, tips, column(bodies[4], 3), column(bodies[2], 3), (0.0, 0.0, COLUMN_HEIGHT))):
            pixels[index, 2 * at], pixels[index, 2 * at + 1], _ = project(pinhole, point)
    return pixels


@compiled
def keypoints_of(pinhole: Pinhole, joints: Array, object_position: Array) -> Array:
    """The pixel (x, y) of the cube, then of each landmark."""
    pixels, landmarks = np.empty(2 + 2 * LANDMARKS), landmark_pixels(pinhole, joints[None])
    pixels[0], pixels[1], _ = project(pinhole, vector(object_position))
    for index in range(2 * LANDMARKS):
        pixels[2 + index] = landmarks[0, index]
    return pixels
