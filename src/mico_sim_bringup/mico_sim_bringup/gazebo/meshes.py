"""Gazebo's STL files. Kinova's are thinned out: in software rendering, triangles set the cost of a frame."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import trimesh

from mico_description.arm import Arm
from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.cell.mesh import read_triangles
from mico_env.settings import InputError


def mesh_files(arm: Arm, folder: Path) -> list[Path]:
    """The files that the xacro takes from `folder`, which must hold them all."""
    robot = ElementTree.fromstring(arm.description(meshes="meshes"))
    files = sorted({folder / Path(mesh.attrib["filename"]).name for mesh in robot.iter("mesh")})
    for file in files:
        if not file.is_file():
            raise InputError(f"{file}: missing; point to the meshes folder of kinova_description")
    return files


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


def hull_triangles(cell: Cell) -> Array:
    """(n, 3, 3): the corners of the faces of the cell's object."""
    return np.asarray(trimesh.convex.convex_hull(cell.object.hull_points).triangles)


def write_stl(path: Path, corners: Array) -> None:
    trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners), process=False).export(path)


def write_decimated(arm: Arm, source: Path, folder: Path) -> None:
    for file in mesh_files(arm, source):
        write_stl(folder / file.name, decimated(read_triangles(file)))
