"""The shapes of objects. Each is convex, and is given by points in a box from -1 to 1 that its size then stretches."""

import itertools

import numpy as np

from mico_description.vectors import Array

NAMES = ("box", "cylinder", "sphere", "hull")
BOX, CYLINDER, SPHERE, HULL = range(4)

_AROUND = np.linspace(0, 2 * np.pi, 16, endpoint=False)
RING = np.column_stack((np.cos(_AROUND), np.sin(_AROUND)))
DIRECTIONS = np.array(
    [(*np.cos(up) * level, np.sin(up)) for up in np.radians([-60, -30, 0, 30, 60]) for level in RING]
    + [(0, 0, -1), (0, 0, 1)]
)


def outermost(points: Array) -> Array:
    """For each of `DIRECTIONS`, the point that lies furthest along it."""
    return np.asarray(points[[(points @ direction).argmax() for direction in DIRECTIONS]])


def outlines(hull: Array) -> Array:
    """(shapes, directions, 3): `outermost` of each shape. Without any points, the hull is a box."""
    box = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
    cylinder = np.array([(*level, end) for level in RING for end in (-1, 1)])
    return np.array([outermost(points) for points in (box, cylinder, DIRECTIONS, hull if len(hull) else box)])
