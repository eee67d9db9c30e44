import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mico_description import arm
from mico_description.kinematics import (
    body_poses,
    damped_least_squares,
    end_effector,
    jacobian,
    nearest_turn,
    shape_poses,
)
from mico_env.mesh import read_triangles

JOINTS = st.lists(st.floats(-7, 7), min_size=6, max_size=6).map(np.array)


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
        for shape in np.flatnonzero(body == arm.SHAPE_BODY):
            pose, half = arm.SHAPE_POSE[shape], arm.SHAPE_HALF_SIZE[shape]
            local = np.abs((vertices - pose[:, 3]) @ pose[:, :3])
            if arm.SHAPE_IS_ROUND[shape]:
                local[:, 0], local[:, 1] = np.hypot(local[:, 0], local[:, 1]), 0
            gaps.append(np.linalg.norm(np.maximum(local - half, 0), axis=1))
        assert np.min(gaps, axis=0).max() < 0.016, name


def test_fingertips_meet_when_closed():
    gaps = [
        np.linalg.norm(np.diff(shape_poses(body_poses(np.ones(6), a, a))[[-3, -1], :, 3], axis=0)) for a in (0.3, 1.4)
    ]
    assert gaps[0] > 0.14 and gaps[1] < 0.025


@given(JOINTS)
def test_jacobian_matches_finite_differences(joints):
    pose = end_effector(joints)
    rows = jacobian(body_poses(joints, 0.0, 0.0), tuple(pose[:, 3]))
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
    turned = nearest_turn(joints, reference)
    np.testing.assert_allclose(end_effector(turned), end_effector(joints), atol=1e-9)
    assert (turned[1:3] == joints[1:3]).all()
    assert np.abs(turned - reference)[[0, 3, 4, 5]].max() <= np.pi + 1e-9
