import codecs

import numpy as np
import pytest
import trimesh

from mico_env.cell import Cell
from mico_env.cell.mesh import read_triangles
from mico_env.settings import InputError

BOX = trimesh.creation.box((20, 30, 40))
OBJ, STL, PLY = BOX.export(file_type="obj").encode(), BOX.export(file_type="stl"), BOX.export(file_type="ply")
TEXT_STL, TEXT_PLY = BOX.export(file_type="stl_ascii").encode(), BOX.export(file_type="ply", encoding="ascii")
WORD = "Würfel".encode("cp1252")
SAVED = {
    "bom.obj": codecs.BOM_UTF8 + OBJ[OBJ.index(b"\nv ") + 1 :],
    "tabs.obj": OBJ.replace(b" ", b"\t"),
    "indented.obj": OBJ.replace(b"\n", b"  \r\n  "),
    "comments.obj": OBJ.replace(b"\n", b" # " + WORD + b"\n"),
    "old-mac.obj": OBJ.replace(b"\n", b"\r"),
    "padded.obj": OBJ.rstrip() + bytes(9),
    "padded.stl": STL + b"\0\0\r\n",
    "solid.stl": (b"solid " + WORD).ljust(80) + STL[80:] + bytes(100),
    "text.stl": codecs.BOM_UTF8 + TEXT_STL.replace(b"solid", b"solid #" + WORD, 1).replace(b" ", b"\t"),
    "comment.ply": PLY.replace(b"comment", b"comment " + WORD, 1),
    "text.ply": codecs.BOM_UTF8 + TEXT_PLY.replace(b"comment", b"comment " + WORD).replace(b"\n", b"\t\r\n\r\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_meshes_as_programs_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    np.testing.assert_array_equal(read_triangles(tmp_path / name), BOX.triangles)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("part.step", b"", "STL, OBJ or PLY"), ("cut.stl", STL[:-60], "shorter"), ("cut.ply", PLY[:-9], "length")],
    ids=["step", "stl", "ply"],
)
def test_a_refusal_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "cell.yaml").write_text(f"object: {{shape: {name}, size: 0.05}}")
    with pytest.raises(InputError, match=cause):
        Cell.read(tmp_path / "cell.yaml")
