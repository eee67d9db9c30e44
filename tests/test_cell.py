import pytest
from conftest import (
    ROOT,
    assert_refused,
)

from mico_env.cell import Cell
from mico_env.feasibility import load_cell

CLEAN = "camera:\n  position: [0.4, -0.85, 0.5]\ntable: {height: 0.01}\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("---\n# café\n" + CLEAN.replace("0.01", "1e-2").replace("0.4", "'0.4'")).encode(),
        (CLEAN + "keep_out:\n#  - {x: [0, 1]}\nstart: ~\nobject:\n  area: null\n  mass:\nworkspace: NULL\n").encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "clean.yaml").write_text(CLEAN)
    (tmp_path / "mon établi.yaml").write_bytes(content)
    assert load_cell(tmp_path / "mon établi.yaml") == load_cell(tmp_path / "clean.yaml") != Cell()


@pytest.mark.parametrize(
    ("text", "fragment"),
    [
        ("camera: {postion: [0, 0, 1]}", "did you mean 'position'"),
        ("camera: {fov_deg: wide}", "camera.fov_deg"),
        ("camera: {fov_deg: 0.73}", "camera.fov_deg"),
        ("camera: {position: [450, -850, 500]}", "metres"),
        ("camera: {position: [0,45, -0,85, 0,5]}", "camera.position"),
        ("camera: {position: [0.4, -0.8]}", "missing"),
        ("table: {height: .nan}", "table.height"),
        ("table: 0.02", "table"),
        ("table: 'null'", "table"),
        ("camera: {position: [0.4, ~, 0.5]}", "camera.position.1"),
        ("table: {height: 0}\ntable: {height: 0.1}", "'table' is given twice"),
        ("camera: [", "line"),
        ("", "empty"),
        ("- 1", "key: value"),
        pytest.param("a: " + "[" * 5000, "nested", id="nested"),
        pytest.param("#" * 100_000, "limit", id="huge"),
        pytest.param(
            "".join(f"{n}: &a{n} [{f'*a{n - 1}, ' * 9 * (n > 0)}]\n" for n in range(12)), "aliases", id="aliases"
        ),
        ("object: {area: {x: [0.1, -0.1]}}", "[low, high]"),
        ("object: {area: {y: [-0.95, -0.85]}}", "out of reach"),
        ("keep_out: [{x: [-0.2, 0.2], y: [-0.5, -0.2], z: [0, 0.05]}]", "out of reach"),
        ("camera: {look_at: [0.6, 0, 0.3]}", "out of view"),
        ("camera: {position: [1.5, -2.5, 1.2]}", "px wide"),
        ("start: {joints_deg: [4.5, 3.7, 1.8, 5.9, 1.4, 5.7]}", "joints_deg"),
    ],
)
def test_a_bad_cell_gets_one_line_and_no_run(mico, tmp_path, text, fragment):
    (tmp_path / "cell.yaml").write_text(text)
    assert_refused(mico("train", "--cell", tmp_path / "cell.yaml", "--out", tmp_path / "run"), "cell.yaml", fragment)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.name)
def test_example_cells_load_and_survive_a_round_trip(path, tmp_path):
    (tmp_path / "copy.yaml").write_text(load_cell(path).to_yaml())
    assert load_cell(tmp_path / "copy.yaml") == load_cell(path)
