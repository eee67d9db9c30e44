import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from mico_env.environment import Environment
from mico_env.motion.steering import Steering
from mico_env.motion.steps import CONTINUOUS_STEP
from mico_env.settings import InputError
from mico_env.task import grasp_points
from mico_env.tasks import CLASSES


@pytest.mark.parametrize("name", CLASSES.values())
@pytest.mark.parametrize(("kind", "sense"), [("discrete", "state"), ("continuous", "pixels")])
def test_every_task_keeps_gymnasiums_contract(name, kind, sense):
    check_env(gymnasium.make(f"Mico/{name}-v0", actions=kind, observation=sense).unwrapped, skip_render_check=True)


def successes(env, act, steps):
    env.reset(seed=5)
    return np.any([env.step(act())[2] for _ in range(steps)], axis=0)


@pytest.mark.parametrize("task", CLASSES)
def test_standing_still_does_no_task(task):
    env = Environment(16, task=task, actions="continuous", observation="state")
    assert not successes(env, lambda: np.zeros(env.action_space.shape), 30).any()


@pytest.mark.parametrize(("task", "height"), [("place", 0.0225), ("stack", 0.0675)])
def test_the_oracle_puts_the_cube_down_by_contact(task, height):
    env, ends = Environment(16, task=task, observation="state"), []
    env.reset(seed=5)
    for _ in range(90):
        done = env.step(env.oracle_actions())[2]
        _, closed, points = env.truth()
        assert not closed[done].any()
        ends += list(points[done])
    cubes, goals = np.swapaxes(ends, 0, 1)
    assert len(ends) >= 16 and cubes[:, 2] == pytest.approx(height, abs=0.002)
    assert np.linalg.norm((cubes - goals)[:, :2], axis=1).max() < 0.03


@pytest.mark.parametrize(("hooks", "opens"), [(True, True), (False, False)])
def test_the_door_opens_only_when_the_fingers_are_in_its_handle(hooks, opens):
    env, pulling = Environment(8, task="door"), np.zeros(8, bool)
    steering = Steering(env.cell)

    def act():
        joints, closed, points = env.truth()
        travels = points[:, 0] + (0, 0, 0.05 * (not hooks)) - grasp_points(joints)
        pulling[:] = (pulling | (np.linalg.norm(travels, axis=1) < 0.01)) & ~env.episodes["ended"]
        travels[:, 2] += (3 * (np.hypot(*travels.T[:2]) - 0.008)).clip(0, 0.08) * ~pulling
        outwards = np.cross(points[:, 0] - points[:, 1], (0, 0, 1))
        return steering.towards(joints, closed, travels + 0.2 * outwards * pulling[:, None], np.ones(8))[:, :6]

    assert successes(env, act, 80).mean() == pytest.approx(float(opens), abs=0.13)
    assert opens or not env.robox.worlds["prop_joints"][:, 3].round(2).any()


@pytest.mark.parametrize("chosen", range(5))
def test_each_object_in_the_clutter_can_be_lifted(chosen):
    env = Environment(8, task="clutter", observation="state")
    steering, lifted = Steering(env.cell), 0
    env.reset(seed=5)
    for _ in range(80):
        joints, closed, points = env.truth()
        goals = points[:, chosen] * (1, 1, 0) + (0, 0, 0.2)
        done = env.step(steering.pick_and_place(joints, closed, points[:, chosen], goals))[2]
        lifted += (env.truth()[2][done, chosen, 2] > 0.1).sum()
    assert lifted >= 4


def test_planar_reach_moves_three_joints_and_stacks_four_frames():
    env = gymnasium.make("Mico/PlanarReach-v0")
    first, _ = env.reset(seed=1)
    assert env.action_space.n == 9 and (first["image"] == first["image"][..., :1]).all()
    before = first
    for action, (joint, sign) in enumerate((joint, sign) for joint in (1, 2, 4) for sign in (1, 0, -1)):
        after = env.step(action)[0]
        assert after["joints"] - before["joints"] == pytest.approx(0.02 * sign * np.eye(6)[joint], abs=1e-5)
        assert (after["image"][..., :3] == before["image"][..., 1:]).all()
        before = after


def test_a_continuous_action_is_clipped_to_one_step():
    env = gymnasium.make("Mico/Place-v0")
    before, after = env.reset(seed=0)[0], env.step(np.array([50, -0.5, 0, 0, 0, 0, 1]))[0]
    assert (after["joints"] - before["joints"])[:3] == pytest.approx(CONTINUOUS_STEP * np.array([1, -0.5, 0]), abs=1e-5)
    assert after["gripper_closed"] == 1
    for wrong in (np.full(7, np.nan), np.zeros(6), 3):
        with pytest.raises(InputError, match="7 finite numbers"):
            env.step(wrong)


@pytest.mark.parametrize("task", ["clutter", "door"])
def test_worlds_with_props_do_not_disturb_each_other(task):
    many, one = (Environment(count, task=task, observation="state") for count in (40, 1))
    for env in (many, one):
        env.reset(seed=3)
        steering = Steering(env.cell)
        for _ in range(40):
            joints, closed, points = env.truth()
            chosen = steering.towards(joints, closed, points[:, 0] + 0.02 - grasp_points(joints), np.ones(len(joints)))
            env.step(chosen[:, : env.single_action_space.shape[0]])
    assert one.robox.worlds["prop_warm_start"].any() and (many.observe()[0] == one.observe()[0]).all()
