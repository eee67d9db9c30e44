"""Paints a convex object that is no box: a soft outline around its points, shaded by the face that each ray meets."""

import math

import numpy as np

from mico_description.compiled import compiled
from mico_description.vectors import Array, Vector, add, column, dot, norm, scale, subtract, vector
from mico_env.shapes import DIRECTIONS, RING
from mico_env.vision.pinhole import Pinhole, project

Solid = tuple[Vector, Vector, Vector, Vector]  # centre and three half-axes
GRAZING = 0.05  # a face that is this near edge-on shows nowhere


@compiled
def lit_share(normal: Vector, light: Vector, ambient: float) -> float:
    """Of its shade that a face shows. A level one shows all."""
    return ambient + (1 - ambient) * min(max(dot(normal, light), 0.0) / (light[2] * norm(normal)), 1.1)


@compiled
def _outline(solid: Solid, points: Array, right: Vector, down: Vector) -> Array:
    """How far the solid reaches from its centre, in metres, along each direction of `RING` in the image."""
    reaches = np.full(len(RING), -np.inf)
    for side in range(len(RING)):
        out = add(scale(right, RING[side, 0]), scale(down, RING[side, 1]))
        along = (dot(out, solid[1]), dot(out, solid[2]), dot(out, solid[3]))
        for point in range(len(points)):
            reaches[side] = max(reaches[side], dot(along, vector(points[point])))
    return reaches


@compiled
def _faces(solid: Solid, points: Array, view: tuple[Vector, Vector, Vector], light: Vector, ambient: float) -> Array:
    """Of each that looks at the camera: its depth at the centre, its slopes to the right and down, its `lit_share`."""
    faces = np.empty((len(DIRECTIONS), 4))
    count = 0
    for face in range(len(DIRECTIONS)):
        normal = (0.0, 0.0, 0.0)
        for axis, half in enumerate(solid[1:]):
            normal = add(normal, scale(half, DIRECTIONS[face, axis] / dot(half, half)))
        facing = dot(normal, view[2])
        if facing < -GRAZING * norm(normal):
            faces[count, 0] = dot(vector(DIRECTIONS[face]), vector(points[face])) / facing
            faces[count, 1] = -dot(normal, view[0]) / facing
            faces[count, 2] = -dot(normal, view[1]) / facing
            faces[count, 3] = lit_share(normal, light, ambient)
            count += 1
    return faces[:count]


@compiled
def paint_hull(
    canvas: Array,
    pinhole: Pinhole,
    solid: Solid,
    points: Array,
    shade: float,
    light: Vector,
    ambient: float,
    blur: float,
) -> None:
    """`points` are one shape of `shapes.outlines`. An object is so small that its rays count as parallel."""
    middle_x, middle_y, depth = project(pinhole, solid[0])
    if depth < 0.1:
        return
    ray = subtract(solid[0], column(pinhole.pose, 3))
    zoom = pinhole.focal / depth
    forward = column(pinhole.pose, 2)
    right = subtract(column(pinhole.pose, 0), scale(forward, (middle_x - pinhole.center_x) / pinhole.focal))
    down = subtract(column(pinhole.pose, 1), scale(forward, (middle_y - pinhole.center_y) / pinhole.focal))
    reaches = zoom * _outline(solid, points, right, down)
    faces = _faces(solid, points, (column(pinhole.pose, 0), column(pinhole.pose, 1), ray), light, ambient)
    radius = reaches.max() + blur / 2
    for y in range(max(math.floor(middle_y - radius), 0), min(math.ceil(middle_y + radius), canvas.shape[0])):
        for x in range(max(math.floor(middle_x - radius), 0), min(math.ceil(middle_x + radius), canvas.shape[1])):
            dx = x + 0.5 - middle_x
            dy = y + 0.5 - middle_y
            inside = np.inf
            for side in range(len(RING)):
                inside = min(inside, reaches[side] - RING[side, 0] * dx - RING[side, 1] * dy)
            if inside > -blur / 2:
                furthest = -np.inf  # a ray enters a convex solid at the last face that it crosses
                lit = 1.0
                for face in range(len(faces)):
                    entry = faces[face, 0] + (faces[face, 1] * dx + faces[face, 2] * dy) / zoom
                    if entry > furthest:
                        furthest = entry
                        lit = faces[face, 3]
                canvas[y, x] += min(0.5 + inside / blur, 1.0) * (shade * lit - canvas[y, x])
