import shutil

import mujoco
import numpy as np
import pytest
from conftest import ARM
from hypothesis import given
from hypothesis import strategies as st

from mico_description.arm import PRESETS, Arm
from mico_description.kinematics import damped_least_squares, jacobian
from mico_env.cell import Cell
from mico_env.cell.mesh import read_triangles
from mico_env.environment import Environment

JOINTS = st.lists(st.floats(-7, 7), min_size=6, max_size=6).map(np.array)


def end_effector(joints):
    return ARM.hand_pose(joints)[:3]


def test_end_effector_agrees_with_kinovas_model(kinova):
    for row in np.loadtxt(kinova / "fk_reference.csv", delimiter=",", skiprows=1):
        pose, vector, w = end_effector(row[:6].copy()), row[9:12], row[12]
        skew = np.cross(np.eye(3), vector)
        np.testing.assert_allclose(pose[:, 3], row[6:9], atol=1e-6, rtol=0)
        np.testing.assert_allclose(pose[:, :3], np.eye(3) + 2 * w * skew + 2 * skew @ skew, atol=1e-6, rtol=0)


def test_primitives_follow_kinovas_links(kinova):
    for body, name in enumerate(["base", "shoulder", "arm_mico", "forearm_mico", "wrist", "wrist", "hand_2finger"]):
        vertices = read_triangles(kinova / "meshes" / f"{name}.STL")[:, 0]
        gaps = []
        for shape in np.flatnonzero(body == ARM.shape_body):
            pose, half = ARM.shape_pose[shape], ARM.shape_half_size[shape]
            local = np.abs((vertices - pose[:, 3]) @ pose[:, :3])
            if ARM.shape_is_round[shape]:
                local[:, 0], local[:, 1] = np.hypot(local[:, 0], local[:, 1]), 0
            gaps.append(np.linalg.norm(np.maximum(local - half, 0), axis=1))
        assert np.min(gaps, axis=0).max() < 0.016, name


def test_fingertips_meet_when_closed():
    gaps = [np.linalg.norm(np.diff(ARM.shape_poses([1] * 6 + [a, a])[[-3, -1], :, 3], axis=0)) for a in (0.3, 1.4)]
    assert gaps[0] > 0.14 and gaps[1] < 0.025


@given(JOINTS)
def test_jacobian_matches_finite_differences(joints):
    pose = end_effector(joints)
    rows = jacobian(ARM.record, ARM.body_poses(joints), tuple(pose[:, 3]))
    for joint, nudge in enumerate(1e-6 * np.eye(6)):
        change = (end_effector(joints + nudge) - pose) / 1e-6
        np.testing.assert_allclose(rows[:3, joint], change[:, 3], atol=1e-5)
        np.testing.assert_allclose(np.cross(rows[3:, joint], pose[:, 2]), change[:, 2], atol=1e-5)


@given(st.integers(0, 1000))
def test_damped_least_squares_solves_the_normal_equations(seed):
    rng = np.random.default_rng(seed)
    rows, error = rng.normal(size=(5, 6)), rng.normal(size=5)
    expected = np.linalg.solve(rows.T @ rows + 0.01 * np.eye(6), rows.T @ error)
    np.testing.assert_allclose(damped_least_squares(rows, error, 0.1), expected, atol=1e-8)


@given(JOINTS, JOINTS)
def test_nearest_turn_keeps_the_pose_and_spares_limited_joints(joints, reference):
    turned = ARM.nearest_turn(joints, reference)
    np.testing.assert_allclose(end_effector(turned), end_effector(joints), atol=1e-9)
    assert (turned[1:3] == joints[1:3]).all()
    assert np.abs(turned - reference)[[0, 3, 4, 5]].max() <= np.pi + 1e-9


@pytest.fixture
def seven_joints(tmp_path):
    """The Mico, with one more joint in its forearm, about a slanted axis."""
    joint = """<link name="extra"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>
      </inertial></link><joint name="extra" type="revolute"><parent link="m1n6s200_link_3"/><child link="extra"/>
      <axis xyz="0 0.6 0.8"/><limit lower="-1" upper="1" effort="40" velocity="1"/></joint></robot>"""
    urdf = ARM.description().replace('<parent link="m1n6s200_link_3"/>', '<parent link="extra"/>')
    (tmp_path / "mico.urdf.xacro").write_text(urdf.replace("</robot>", joint))
    return Arm.read(type(tmp_path)(shutil.copy(PRESETS / "mico.yaml", tmp_path)))


def test_another_arms_kinematics_agree_with_mujocos(seven_joints):
    spec = mujoco.MjSpec.from_string(seven_joints.description())
    spec.compiler.fusestatic = False
    data = mujoco.MjData(model := spec.compile())
    for joints in np.random.default_rng(0).uniform(-1, 1, (5, 7)):
        data.qpos[:7] = joints
        mujoco.mj_kinematics(model, data)
        hand = data.body("m1n6s200_end_effector")
        expected = np.column_stack((hand.xmat.reshape(3, 3), hand.xpos))
        np.testing.assert_allclose(seven_joints.hand_pose(joints)[:3], expected, atol=1e-9)


def test_another_arm_picks_and_places_in_robox(seven_joints, monkeypatch):
    monkeypatch.setattr(Cell, "arm", seven_joints)
    cell = Cell(start={"joints_deg": (258, 213, 102, 0, 336, 82, 324)})
    env = Environment(4, cell, "place", observation="state")
    assert env.reset(seed=0)[0].shape == (4, 29) and env.single_action_space.shape == (8,)
    assert np.any([env.step(env.oracle_actions())[2] for _ in range(100)], axis=0).all()
