"""The points that a policy learns to find in the image: the object's centre, and the landmarks on the arm."""

import numpy as np

from mico_description.compiled import compiled
from mico_description.kinematics import ArmRecord, body_poses, in_world
from mico_description.vectors import Array, vector
from mico_env.vision.pinhole import Pinhole, project


@compiled
def keypoints_of(arm: ArmRecord, pinhole: Pinhole, joints: Array, object_position: Array) -> Array:
    """The pixel (x, y) of the object, then of each landmark."""
    bodies = body_poses(arm, joints)
    pixels = np.empty(2 + 2 * len(arm.landmark_body))
    pixels[0], pixels[1], _ = project(pinhole, vector(object_position))
    for index in range(len(arm.landmark_body)):
        landmark = in_world(bodies[arm.landmark_body[index]], arm.landmark_point[index])
        pixels[2 + 2 * index], pixels[3 + 2 * index], _ = project(pinhole, landmark)
    return pixels
