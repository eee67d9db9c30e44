import gymnasium
import numpy as np
import pytest
from conftest import ARM, OPEN, START, object_positions
from gymnasium.utils.env_checker import check_env

import mico_env  # noqa: F401
from mico_env.environment import Environment
from mico_env.settings import InputError


def test_passes_gymnasiums_checker():
    check_env(gymnasium.make("Mico/Lift-v0", render_mode="rgb_array").unwrapped)


def test_the_vector_form_is_native_and_matches_the_single_one():
    many, one = gymnasium.make_vec("Mico/Lift-v0", num_envs=3), gymnasium.make("Mico/Lift-v0")
    assert isinstance(many, Environment)
    many.reset(seed=4), one.reset(seed=4)
    for action in range(14):
        observations, rewards, *_ = many.step(np.full(3, action))
        observation, reward, *_ = one.step(action)
        assert observations in many.observation_space
        assert reward == rewards[0] and (observation["image"] == observations["image"][0]).all()


def test_threads_change_nothing():
    envs = [Environment(32, threads=threads) for threads in (1, 2)]
    for env in envs:
        env.reset(seed=1)
    for _ in range(140):
        first, second = (env.step(env.oracle_actions()) for env in envs)
        assert (first[0]["image"] == second[0]["image"]).all() and (first[1] == second[1]).all()


def test_the_oracle_lifts_by_friction_and_nothing_is_flung():
    env = Environment(40)
    env.reset(seed=2)
    lifted = np.zeros(40, bool)
    for _ in range(250):
        _, _, succeeded, _, _ = env.step(env.oracle_actions())
        worlds = env.robox.worlds
        assert np.abs(worlds["velocity"][:, 8:11]).max() < 2
        assert (np.abs(worlds["fingers"][succeeded].mean(axis=1) - 1.0) < 0.2).all()  # stalled on the cube
        lifted |= succeeded
    assert lifted.all()


def test_a_released_cube_falls_and_is_no_success():
    env = Environment(1)
    env.reset(seed=3)
    while object_positions(env)[0, 2] < 0.1:
        env.step(env.oracle_actions())
    assert not env.step(np.array([OPEN]))[2][0]
    assert object_positions(env)[0, 2] == pytest.approx(env.cell.rest_height, abs=0.012)


def test_a_cube_in_the_air_counts_only_in_the_hand():
    cubes = np.array([ARM.grasp_points(START[None]), [(0.3, 0.0, 0.5)]])
    assert Environment(1).task.measure(np.array([START, START]), np.ones(2), cubes)[1].tolist() == [True, False]


def test_hovering_earns_nothing_and_times_out():
    env = gymnasium.make("Mico/Lift-v0")
    env.reset(seed=0)
    steps = [env.step(step % 2) for step in range(400)]
    assert sum(step[1] for step in steps) == pytest.approx(0, abs=1e-9)
    assert [step[3] for step in steps] == [False] * 399 + [True]


def test_suites_and_held_out_episodes():
    def starts(**options):
        return Environment(20, **options).reset(seed=0)[0]

    static, training, held_out = starts(suite="static"), starts(), starts(held_out=True)
    assert np.ptp(static["joints"], axis=0).max() == 0
    assert len({image.tobytes() for image in static["image"]}) == 20
    assert len(np.unique(np.vstack([training["joints"], held_out["joints"]]), axis=0)) == 40


def test_the_cube_is_drawn_where_its_keypoint_says():
    env = Environment(30)
    env.reset(seed=5)
    keypoints = env.keypoints
    env.robox.looks["shadow"] = 0
    with_cube = env.observe()["image"][..., 0].astype(float)
    env.robox.worlds["object_pose"][:, 0] = 3
    changed = np.abs(with_cube - env.observe()["image"][..., 0]) > 4
    centres = [np.argwhere(mask).mean(axis=0)[::-1] + 0.5 for mask in changed if mask.any()]
    assert np.median(np.abs(centres - keypoints[changed.any(axis=(1, 2)), :2])) < 0.3


@pytest.mark.parametrize("action", [14, -1, 1.5])
def test_a_bad_action_is_refused(action):
    env = Environment(1)
    env.reset(seed=0)
    with pytest.raises(InputError, match="0 to 13"):
        env.step(np.array([action]))
