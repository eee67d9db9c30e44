"""3-vectors as tuples, which compiled code keeps in registers. A pose is a 3x4 array [rotation | position]."""

import math
from typing import Any

from numpy.typing import NDArray

from mico_description.compiled import compiled

Array = NDArray[Any]
Vector = tuple[float, float, float]


@compiled
def vector(values: Array) -> Vector:
    return values[0], values[1], values[2]


@compiled
def store(a: Vector, out: Array) -> None:
    for axis in range(3):
        out[axis] = a[axis]


@compiled
def column(pose: Array, index: int) -> Vector:
    """A pose's x, y or z axis (0 to 2) or its position (3)."""
    return pose[0, index], pose[1, index], pose[2, index]


@compiled
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@compiled
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled
def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@compiled
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@compiled
def compose(outer: Array, inner: Array, out: Array) -> None:
    """Write the pose `inner`, given in the frame `outer`, to `out` in that frame's parent."""
    for row in range(3):
        x = outer[row, 0]
        y = outer[row, 1]
        z = outer[row, 2]
        for index in range(4):
            out[row, index] = x * inner[0, index] + y * inner[1, index] + z * inner[2, index]
        out[row, 3] += outer[row, 3]
