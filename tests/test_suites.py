import json

import numpy as np
import pytest
import trimesh
from conftest import ARM, assert_refused, object_positions

from mico_env import shapes
from mico_env.cell import Cell
from mico_env.environment import Environment
from mico_env.feasibility import load_cell
from mico_env.motion.limits import clearances
from mico_env.robox.contact import Simulation, resize
from mico_env.robox.props import Furniture
from mico_sim_bringup.gazebo.meshes import hull_triangles


def started(suite, count=40, **options):
    env = Environment(count, suite=suite, **options)
    return env, env.reset(seed=3)[0]["image"][..., 0].astype(int)


def oracle_paths(env, steps=330):
    """The object's positions (steps, worlds, 3) until each first episode ends, and whether it was lifted."""
    paths, lifted = [], np.zeros(env.num_envs, bool)
    while len(paths) < steps and not lifted.all():
        paths.append(np.where(lifted[:, None], np.nan, object_positions(env)))
        lifted |= env.step(env.oracle_actions())[2]
    return np.array(paths), lifted


@pytest.mark.parametrize(("suite", "height"), [("height=0.7", 0.0315), ("sphere", 0.045), ("cylinder", 0.045)])
def test_the_oracle_lifts_other_objects_from_where_they_rest(suite, height):
    env, _ = started(suite, 6)
    env.robox.worlds["object_moving"] = True
    env.robox.wait(0, 0.5)
    assert object_positions(env)[:, 2] == pytest.approx(height / 2, abs=3e-4)
    assert oracle_paths(env)[1].all()


@pytest.mark.parametrize("shape", [shapes.BOX, shapes.CYLINDER, shapes.SPHERE])
def test_a_resized_object_has_the_size_of_one_that_was_built_so(shape):
    size = {shapes.BOX: (0.03, 0.05, 0.06), shapes.CYLINDER: (0.03, 0.03, 0.06), shapes.SPHERE: (0.06,) * 3}[shape]
    resized, built = (Simulation(cell, shape, Furniture()) for cell in (Cell(), Cell(object={"size": size})))
    resize(resized.handle, np.divide(size, 2))
    used = built.handle.size > 0
    assert (resized.handle.size[used] == built.handle.size[used]).all() and resized.handle.radius >= built.handle.radius


def test_a_hull_that_is_a_box_is_drawn_like_one():
    images = []
    for shape in (shapes.BOX, shapes.HULL):
        env, _ = started("depth=1.3", 8, plain=True)
        env.robox.worlds["object_shape"] = shape
        images.append(np.array(env.render(), int))
    env.robox.worlds["object_pose"][:, 0] = 3
    assert np.abs(images[0] - images[1]).sum() < 0.2 * np.abs(images[0] - env.render()).sum()


def test_distractors_keep_their_sizes_distances_and_shades_and_show():
    (env, images), (_, without) = started("distractors"), started("varied")
    worlds = env.robox.worlds
    distances = np.linalg.norm(worlds["prop_poses"][..., :2] - worlds["object_pose"][:, None, :2], axis=2)
    assert (worlds["props"] == 5).all() and distances.min() >= 0.12 and worlds["prop_shades"].max() <= 0.651
    assert 0.015 <= worlds["prop_halves"].min() <= worlds["prop_halves"].max() <= 0.04
    assert set(worlds["prop_shapes"].flat) == {0, 1, 2}
    assert np.median((np.abs(images - without) > 8).sum(axis=(1, 2))) > 100


def test_the_camera_moves_the_full_way_and_keeps_the_cube_in_view():
    env, _ = started("camera")
    assert np.linalg.norm(env.robox.looks["camera_shift"], axis=1) == pytest.approx(0.1)
    assert np.linalg.norm(env.robox.looks["camera_turn"], axis=1) == pytest.approx(np.radians(5))
    assert ((env.keypoints[:, :2] > 0) & (env.keypoints[:, :2] < 64)).all()


def test_the_area_and_the_light_change_by_their_levels():
    (plain, images), (wide, _), (_, dark) = started("varied"), started("area"), started("lighting=-0.4")
    assert object_positions(wide).std(axis=0)[:2].prod() == pytest.approx(
        2.25 * object_positions(plain).std(0)[:2].prod()
    )
    assert 0.53 < dark.mean() / images.mean() < 0.61  # shadows take a little more


def test_a_knock_moves_the_cube_before_the_grasp_and_a_drop_brings_it_down():
    paths, lifted = oracle_paths(started("knocked", 8)[0])
    on_table = np.where(paths[..., 2:] < 0.03, paths - paths[0], np.nan)
    assert lifted.all() and (np.nanmax(np.linalg.norm(on_table, axis=2), axis=0) > 0.03).all()
    paths, lifted = oracle_paths(started("dropped", 8)[0])
    assert lifted.all() and (np.diff(paths[..., 2], axis=0) < -0.015).any(axis=0).all()


@pytest.mark.parametrize(("suite", "low", "high"), [("above", 0.06, 0.065), ("upright", 0.6, 0.9)])
def test_the_thesis_starts_are_within_the_limits(suite, low, high):
    env, _ = started(suite, 1)
    joints = env.robox.worlds["joints"].copy()
    assert low < ARM.grasp_points(joints)[0, 2] < high and clearances(env.robox.limits, joints[0], True, True).min() > 0


@pytest.mark.parametrize("suite", ["height=2", "sphere=1", "distractors=1.5", "camera=far", "area=nan"])
def test_a_bad_level_is_refused(mico, suite):
    assert_refused(mico("eval", "--suite", suite), suite.partition("=")[0], "level")


def test_the_robust_policy_lifts_where_the_default_one_cannot(mico):
    def lifts(policy):
        return json.loads(mico("eval", policy, "--suite", "camera", "--episodes", 30, "--seed", 77, "--json").stdout)

    assert lifts("robust")["successes"] >= 26 > 15 > lifts("default")["successes"]


@pytest.mark.parametrize("name", ["é 1.stl", "a.OBJ", "a.ply"])
def test_a_mesh_becomes_part_of_the_cell_and_can_be_lifted(tmp_path, name):
    mesh = trimesh.creation.cylinder(radius=25, height=40, sections=6).apply_translation((7, 0, 100))  # in mm
    mesh.export(tmp_path / name)
    (tmp_path / "cell.yaml").write_text(f"object: {{shape: {name}, size: 0.05}}")
    cell = load_cell(tmp_path / "cell.yaml")
    (tmp_path / name).unlink()
    (tmp_path / "copy.yaml").write_text(cell.to_yaml())
    assert Cell.read(tmp_path / "copy.yaml") == cell and cell.object.size == (0.05, 0.0433, 0.04)
    in_gazebo = trimesh.Trimesh(**trimesh.triangles.to_kwargs(hull_triangles(cell)))
    assert in_gazebo.volume == pytest.approx(mesh.volume / 1e9, rel=0.01)
    assert in_gazebo.bounds[1] == pytest.approx((0.025, 0.02165, 0.02), abs=1e-5)
    assert oracle_paths(started("varied", 2, cell=cell)[0])[1].all()


@pytest.mark.parametrize(
    ("thing", "fragment"),
    [
        ("shape: none.stl, size: 0.05", "no such file"),
        ("shape: text.stl, size: 0.05", "text.stl"),
        ("shape: huge.stl, size: 0.05", "limit"),
        ("shape: box.stl", "longest side"),
        ("shape: box.stl, size: 45", "object.size"),
        ("shape: ball", "sphere"),
        ("shape: sphere, size: [0.03, 0.03, 0.04]", "two diameters"),
        ("shape: hull", "mesh file"),
        ("shape: hull, hull: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]", "mesh file"),
    ],
)
def test_a_bad_object_gets_one_line(mico, tmp_path, thing, fragment):
    trimesh.creation.box().export(tmp_path / "box.stl")
    (tmp_path / "text.stl").write_text("not a mesh")
    with (tmp_path / "huge.stl").open("wb") as file:
        file.truncate(10**8)
    (tmp_path / "cell.yaml").write_text(f"object: {{{thing}}}")
    assert_refused(mico("train", "--cell", tmp_path / "cell.yaml", "--out", tmp_path / "run"), fragment)
