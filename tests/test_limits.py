import itertools

import numpy as np
from conftest import ARM, INCREMENTS, START
from hypothesis import given
from hypothesis import strategies as st

from mico_env.cell import Box, Cell
from mico_env.environment import Environment
from mico_env.motion import limits, paths
from mico_env.specs import KEEP_GRIP, JointSteps
from mico_env.tasks.lift import Lift
from mico_sim_bringup import simulators
from mico_sim_bringup.stepped import SteppedWorld

DEFAULT = limits.Limits.of(Cell())


def surface_points(joints, finger):
    """Corners and rims of the moving links, worked out apart from the limits' own geometry."""
    angles = np.linspace(0, 2 * np.pi, 24)
    rim = np.array([(np.cos(a), np.sin(a), z) for a in angles for z in (-1, 1)])
    corners = np.array(list(itertools.product((-1, 1), repeat=3)))
    poses = ARM.shape_poses([*joints, finger, finger])
    return np.vstack(
        [
            ((rim if ARM.shape_is_round[s] else corners) * ARM.shape_half_size[s]) @ poses[s, :, :3].T + poses[s, :, 3]
            for s in np.flatnonzero(ARM.shape_body >= 2)
        ]
    )


def test_no_run_of_actions_touches_the_table_or_a_keep_out_box():
    cell = Cell(table={"height": 0.02}, keep_out=[Box(x=(0.25, 0.5), y=(-0.6, 0), z=(0, 0.4))])
    env, rng = Environment(16, cell), np.random.default_rng(0)
    env.reset(seed=0)
    lowest = np.inf
    for step in range(380):
        if step % 40 == 0:  # hold each action, to get as far as the limits
            held = rng.choice([0, 1, 2, 2, 3, 4, 5, 6, 8, 9], 16)
        env.step(np.where(rng.random(16) < 0.1, rng.integers(12, 14, 16), held))
        for world in env.robox.worlds if step % 10 == 0 else ():
            points = surface_points(world["joints"].copy(), world["fingers"].mean())
            lowest = min(lowest, points[:, 2].min())
            assert not ((points > (0.25, -0.6, 0)) & (points < (0.5, 0, 0.4))).all(axis=1).any()
    assert 0.02 < lowest < 0.035


def lowered_until_refused():
    joints = START.copy()
    while limits.check_step(DEFAULT, joints, False, joints + INCREMENTS[2], False) == limits.ALLOWED:
        joints += INCREMENTS[2]
    return joints


def test_closing_is_checked_because_it_lengthens_the_fingers():
    joints = lowered_until_refused()
    assert limits.check_step(DEFAULT, joints, False, joints, True) == limits.TABLE


def test_an_actors_simulator_keeps_to_the_limits_too():
    world = SteppedWorld(simulators.named("robox")(Lift(Cell()), ""))
    world.worlds["joints"] = START
    for _ in range(60):
        world.step(JointSteps(INCREMENTS[2][None], np.array([KEEP_GRIP])))
    joints = world.worlds[0]["joints"].copy()
    assert abs(joints - lowered_until_refused()).max() < np.radians(1)


def test_an_arm_past_a_limit_may_only_move_away_from_it():
    joints = lowered_until_refused() + 3 * INCREMENTS[2]
    assert limits.check_step(DEFAULT, joints, False, joints + INCREMENTS[2], False) == limits.TABLE
    assert limits.check_step(DEFAULT, joints, False, joints + INCREMENTS[3], False) == limits.ALLOWED


def test_the_hand_cannot_fold_into_the_arm():
    folded = np.radians([258, 180, 40, 336, 90, 324])
    assert paths.check_move(DEFAULT, START, False, folded, False) == limits.SELF


def test_nan_is_refused():
    assert limits.check_step(DEFAULT, START, False, START * np.nan, False) != limits.ALLOWED


@given(st.integers(0, 10_000))
def test_a_planned_path_is_clear_on_every_leg(seed):
    rng = np.random.default_rng(seed)
    target = START + rng.uniform(-0.5, 0.5, 6)
    waypoints, cause = paths.plan(DEFAULT, lowered_until_refused(), False, target, False)
    assert bool(waypoints) == (cause == limits.ALLOWED)
    for start, end in itertools.pairwise(waypoints):
        assert min(surface_points(joints, 0.3)[:, 2].min() for joints in np.linspace(start, end, 8)) > 0
