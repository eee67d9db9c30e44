"""Turns a cell's mesh file into the few points of its hull, so that a run needs no file beside its own."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from mico_description.vectors import Array
from mico_env.settings import InputError
from mico_env.shapes import outermost

SUFFIXES = (".stl", ".obj", ".ply")
FORMATS = "STL, OBJ or PLY"
MAX_BYTES = 20_000_000
STL_HEADER = 84  # bytes, in the binary format. It ends with the number of faces
STL_FACE = 50  # bytes


def is_solid(points: Array) -> bool:
    return len(points) >= 4 and bool(np.isfinite(points).all() and np.linalg.matrix_rank(points - points[0]) == 3)


def _tidy_text(content: bytes) -> bytes:
    """UTF-8 with single spaces, and no blank lines or comments."""
    lines = (line.partition("#")[0].split() for line in content.decode("utf-8-sig", "replace").splitlines())
    return "".join(" ".join(words) + "\n" for words in lines if words).encode()


def _tidy(content: bytes, suffix: str) -> bytes:
    """trimesh refuses or skips lines with a BOM, a tab or an indent, and a binary STL with padding."""
    if suffix == ".stl" and b"\0" in content[:STL_HEADER]:  # as in any count of faces within our limit
        length = STL_HEADER + STL_FACE * int.from_bytes(content[STL_HEADER - 4 : STL_HEADER], "little")
        if len(content) < length:
            raise ValueError("it is shorter than its header says")
        return content[:length]
    if suffix == ".ply" and (header := re.match(rb".*?format\s+binary.*?end_header[^\n]*\n", content, re.DOTALL)):
        return _tidy_text(header[0]) + content[header.end() :]
    return _tidy_text(content.rstrip(b"\0\x1a"))


def read_triangles(path: Path) -> Array:
    """(n, 3, 3): the corners of a mesh file's faces."""
    import trimesh  # late: few cells need it

    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
    content = path.read_bytes()
    suffix = path.suffix.lower()
    try:
        mesh = trimesh.load_mesh(io.BytesIO(_tidy(content, suffix)), suffix[1:], process=False, skip_materials=True)
        triangles = np.asarray(mesh.triangles)
    except Exception as error:  # each of its readers fails in its own way
        raise InputError(f"{path}: cannot be read as a mesh: {' '.join(str(error).split()):.100}") from None
    if not is_solid(triangles.reshape(-1, 3)):
        raise InputError(f"{path}: holds no solid mesh")
    return triangles


def with_hull(cell: dict[str, Any], source: Path) -> dict[str, Any]:
    """The values of the cell file `source`, with its hull in the place of a mesh that `object.shape` names."""
    thing = cell.get("object")
    if not isinstance(thing, dict) or not isinstance(thing.get("shape"), str) or "." not in thing["shape"]:
        return cell
    if Path(thing["shape"]).suffix.lower() not in SUFFIXES:
        raise InputError(f"{source}: object.shape: a mesh file must be {FORMATS} (got {thing['shape']!r:.60})")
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
