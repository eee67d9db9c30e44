"""Thins out Kinova's STL files: in software rendering, triangles set the cost of a frame."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from mico_description.urdf import robot_description
from mico_description.vectors import Array
from mico_env.settings import InputError

TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])
HEADER_BYTES = 84
MAX_BYTES = 50_000_000


def mesh_files(folder: Path) -> list[Path]:
    """The files that the xacro takes from `folder`, which must hold them all."""
    robot = ElementTree.fromstring(robot_description(meshes="meshes"))
    files = sorted({folder / Path(mesh.attrib["filename"]).name for mesh in robot.iter("mesh")})
    for file in files:
        if not file.is_file():
            raise InputError(f"{file}: missing; point to the meshes folder of kinova_description")
    return files


def _read(file: Path) -> Array:
    count, excess = divmod(file.stat().st_size - HEADER_BYTES, TRIANGLE.itemsize)
    if excess or not 0 < count * TRIANGLE.itemsize <= MAX_BYTES:
        raise InputError(f"{file}: not a binary STL file of at most {MAX_BYTES // 10**6} MB")
    return np.fromfile(file, TRIANGLE, offset=HEADER_BYTES)["corners"]


def decimated(corners: Array) -> Array:
    """Merge the vertices in each cell of a grid, and drop the triangles that collapse."""
    vertices = corners.reshape(-1, 3)
    grid = min(0.01, np.ptp(vertices, axis=0).min() / 4)  # m; finer for the fingers
    _, cells, counts = np.unique(np.round(vertices / grid), axis=0, return_inverse=True, return_counts=True)
    merged = np.column_stack([np.bincount(cells.ravel(), axis) for axis in vertices.T]) / counts[:, None]
    faces = cells.reshape(-1, 3)
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    lowest_first = np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    return np.asarray(merged[np.unique(lowest_first, axis=0)])


def write_decimated(source: Path, folder: Path) -> None:
    for file in mesh_files(source):
        corners = decimated(_read(file))
        triangles = np.zeros(len(corners), TRIANGLE)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        triangles["corners"], triangles["normal"] = (
            corners,
            normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12),
        )
        (folder / file.name).write_bytes(bytes(80) + len(triangles).to_bytes(4, "little") + triangles.tobytes())
