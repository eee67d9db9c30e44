"""The safety layer's parts, without ROS's timing: random goals, the control law, and frames in each encoding."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import CELL, START, over
from std_msgs.msg import Header

from mico_description.arm import JOINT_HIGH, JOINT_LOW
from mico_dqn_agent import Policy
from mico_env import actions, lift
from mico_env.cell import Box, Camera, Cell
from mico_env.lift_env import LiftVectorEnv
from mico_env.limits import CAUSES, TABLE, TABLE_MARGIN, Limits, lower_by_arm
from mico_env.observation import observe
from mico_env.paths import line
from mico_nodes.encodings import grey_array
from mico_nodes.planner import Planner, RefusedError
from mico_real_bringup.bridge.follower import Follower
from mico_real_bringup.driver import HOME, SLOT
from mico_real_bringup.mock.faults import Faults
from mico_real_bringup.mock.firmware import QUEUE_SIZE, Firmware
from mico_real_bringup.mock.webcam import encode
from mico_real_bringup.trials.scene import Scene
from mico_real_bringup.trials.success import is_lifted

FENCED = Cell(keep_out=[Box(x=(0.15, 0.3), y=(-0.5, -0.2), z=(0, 0.2))])


@given(st.integers(0, 2**32))
def test_no_accepted_goal_breaks_a_limit(seed):
    rng, limits, planner = np.random.default_rng(seed), Limits.of(FENCED), Planner(FENCED, math.radians(5))
    positions = np.append(START, [rng.uniform(0, 0.45)] * 2)
    planner.restart(positions)
    drift = rng.uniform(-0.04, 0.04, 6)
    for _ in range(30):
        try:
            if rng.random() < 0.9:
                stages = planner.step(positions, drift + rng.uniform(-0.05, 0.05, 6), rng.integers(4))
            else:
                stages = planner.move(positions, START + rng.normal(0, 0.8, 6), rng.integers(3), False)
        except RefusedError:
            continue
        for stage in stages:
            planner.begin(stage)
            finger = positions[6] if stage.closed is None else actions.finger_angle(stage.closed)
            room = np.full(len(CAUSES), np.inf)
            for start, end in zip(stage.waypoints, stage.waypoints[1:], strict=False):
                for joints in line(start, end):
                    for angle in {*np.linspace(positions[6], finger, 6)}:
                        lower_by_arm(limits, joints, angle, room)
                    assert ((joints > JOINT_LOW[:6]) & (joints < JOINT_HIGH[:6])).all()
            assert room[TABLE] + TABLE_MARGIN > 0 and np.delete(room, TABLE).min() > 0
            positions = np.append(stage.waypoints[-1], [finger] * 2)


def test_a_held_cube_counts_against_a_keep_out_box():
    x, y, _ = CELL.area_center
    post = Box(x=(x - 0.002, x + 0.002), y=(y + 0.05, y + 0.054), z=(0, 0.012))  # under the fingers, not the cube
    planner, grasp = Planner(Cell(keep_out=[post]), 0.1), over(x, y, 0.015)
    planner.restart(np.append(grasp, [1.39] * 2))
    assert len(planner.move(np.append(grasp, [1.39] * 2), over(x, y + 0.05, 0.015), 0, False)) == 1
    with pytest.raises(RefusedError, match="keep-out"):
        planner.move(np.append(grasp, [1.0] * 2), over(x, y + 0.05, 0.015), 0, False)


@given(
    st.integers(0, 2**32),
    st.builds(
        Faults, latency=st.floats(0.02, 0.14), acceleration_deg=st.floats(150, 2000), speed_share=st.floats(0.6, 1.1)
    ),
)
def test_the_follower_lands_on_arms_unlike_the_one_it_assumes(seed, faults):
    rng, firmware = np.random.default_rng(seed), Firmware(faults, 0.0)
    follower, target, now = Follower(math.radians(24), math.radians(400), 0.07), HOME, 0.0
    follower.on_sample(HOME, now)
    for reach in (1, 1, 20):
        target = target + np.radians(reach * rng.uniform(-1, 1, 6))
        follower.follow(np.array([0, reach / 20]), target[None])
        while follower.is_moving:
            for _ in range(10):
                now += SLOT
                if follower.has_commands:
                    firmware.push(follower.command(now), now)
            firmware.advance(now)
            follower.on_sample(firmware.joints, now)
            assert follower.corrections <= 10
        assert np.degrees(np.abs(firmware.joints - target)).max() <= 0.1
    assert firmware.max_queue <= 2 and not firmware.violations


@given(st.integers(0, 2**32))
def test_late_samples_and_gaps_in_the_commands_cause_no_overshoot(seed):
    rng, firmware = np.random.default_rng(seed), Firmware(Faults(), 0.0)
    follower, target = Follower(math.radians(24), math.radians(400), 0.07), HOME + np.radians([0, 5, 0, 0, 0, 0])
    follower.on_sample(HOME, 0.0)
    follower.follow(np.array([0, 0.2]), target[None])
    silent_until = 0
    for slot in range(1, 200):
        silent_until = slot + rng.integers(3, 12) if rng.random() < 0.05 else silent_until
        if follower.has_commands and slot >= silent_until:
            firmware.push(follower.command(slot * SLOT), slot * SLOT)
        firmware.advance(slot * SLOT)
        if slot % 10 == 0:
            late = rng.integers(12) if follower.has_commands and slot > 12 else 0
            follower.on_sample(firmware.history[-1 - late][1], slot * SLOT)
    assert np.degrees(max(joints[1] for _, joints in firmware.history) - target[1]) < 0.3


@pytest.mark.parametrize(
    ("rise", "fingers", "is_seen", "is_success"),
    [
        (0.135, (1.0, 1.1), False, True),
        (0.11, (1.0, 1.1), True, False),
        (0.135, (1.39, 1.39), True, False),
        (0.135, (0.9, 1.39), False, False),
        (0.135, (0.9, 1.39), True, True),
    ],
)
def test_success_needs_height_to_spare_and_asks_the_eye_only_about_a_blocked_finger(rise, fingers, is_seen, is_success):
    x, y, _ = CELL.area_center
    assert is_lifted(CELL, over(x, y, 0), np.append(over(x, y, rise), fingers), lambda: is_seen) == is_success


def test_the_eye_tells_a_held_cube_from_one_on_the_table():
    scene, env, joints = Scene(Policy.load()), LiftVectorEnv(200), over(*CELL.area_center[:2], 0.135)
    env.reset(seed=0)
    worlds = env.robox.worlds
    worlds["joints"], worlds["fingers"] = joints, (0.8, 1.39)
    worlds["object_pose"][::2, :3] = lift.hand_states(joints[None])[0, :3]
    verdicts = [scene.sees_it_held(image, joints) for image in env.observe()["image"][..., 0]]
    # A miss only delays the verdict to the next step, and a false one would score a failure as a lift.
    assert np.mean(verdicts[::2]) > 0.6 and not any(verdicts[1::2])


def test_the_mock_queues_what_comes_too_fast_and_drops_it_at_a_stop():
    firmware, velocities = Firmware(Faults(acceleration_deg=1e6), 0.0), np.radians([10, 0, 0, 0, 0, 0])
    for _ in range(2 * QUEUE_SIZE):
        firmware.push(velocities, 0.0)
    firmware.advance(1.0)
    assert firmware.max_queue == QUEUE_SIZE and np.degrees(firmware.joints - HOME)[0] == pytest.approx(9.5, abs=0.2)
    firmware.stop()
    firmware.push(velocities, 1.0)
    firmware.advance(3.0)
    assert np.degrees(firmware.joints - HOME)[0] == pytest.approx(10, abs=0.2)


@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "mono8", "yuv422", "yuv422_yuy2"])
def test_every_encoding_gives_the_same_observation(encoding):
    rgb = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8).repeat(20, 0).repeat(20, 1)
    observation = observe(grey_array(encode(rgb, encoding, Header())), Camera())
    assert np.abs(observation.astype(int) - observe(rgb, Camera())).max() <= 1
