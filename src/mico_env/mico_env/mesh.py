"""Turns a cell's mesh file into the few points of its hull, so that a run needs no file beside its own."""

from pathlib import Path
from typing import Any

import numpy as np

from mico_description.vectors import Array
from mico_env.settings import InputError
from mico_env.shapes import outermost

SUFFIXES = (".stl", ".obj", ".ply")
MAX_BYTES = 20_000_000


def is_solid(points: Array) -> bool:
    return len(points) >= 4 and bool(np.isfinite(points).all() and np.linalg.matrix_rank(points - points[0]) == 3)


def read_triangles(path: Path) -> Array:
    """(n, 3, 3): the corners of a mesh file's faces."""
    import trimesh  # late: few cells need it

    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
    try:
        triangles = np.asarray(trimesh.load_mesh(path, process=False, skip_materials=True).triangles)
    except Exception:  # each of its readers fails in its own way
        raise InputError(f"{path}: cannot be read as a mesh") from None
    if not is_solid(triangles.reshape(-1, 3)):
        raise InputError(f"{path}: holds no solid mesh")
    return triangles


def with_hull(cell: dict[str, Any], source: Path) -> dict[str, Any]:
    """The values of the cell file `source`, with its hull in the place of a mesh that `object.shape` names."""
    thing = cell.get("object")
    if not isinstance(thing, dict) or not str(thing.get("shape")).lower().endswith(SUFFIXES):
        return cell
    vertices = read_triangles(source.parent / Path(thing["shape"]).expanduser()).reshape(-1, 3)
    sides = np.ptp(vertices, axis=0)
    hull = np.unique(outermost(2 * (vertices - vertices.min(axis=0)) / sides - 1).round(3), axis=0)
    if "size" not in thing:
        measures = " x ".join(f"{side:.3g}" for side in sides)
        raise InputError(f"{source}: object.size: give the longest side in metres; the mesh is {measures} units")
    try:
        size = (sides / sides.max() * float(thing["size"])).round(4).tolist()
    except TypeError, ValueError:  # three sides, or a mistake that the cell will name
        size = thing["size"]
    return {**cell, "object": {**thing, "shape": "hull", "size": size, "hull": hull.tolist()}}
