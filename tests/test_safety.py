"""The safety layer's parts, without ROS's timing: random goals, the control law, and frames in each encoding."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import ARM
from hypothesis import given
from hypothesis import strategies as st
from rig import CELL, START, over
from std_msgs.msg import Header

from mico_dqn_agent import Policy
from mico_env.cell import Box, Camera, Cell
from mico_env.environment import Environment
from mico_env.motion.limits import CAUSES, TABLE, TABLE_MARGIN, Limits, lower_by_arm
from mico_env.motion.paths import line
from mico_env.specs import KEEP_GRIP
from mico_env.tasks.lift import Lift
from mico_env.vision.observation import observe
from mico_nodes.encodings import grey_array
from mico_nodes.node import GraphError
from mico_nodes.planner import Planner, RefusedError
from mico_real_bringup.bridge.follower import Follower
from mico_real_bringup.bridge.tuning import Tuning
from mico_real_bringup.bridge.watchdog import Watchdog
from mico_real_bringup.driver import HOME, MAX_ACCELERATION, SLOT
from mico_real_bringup.mock.faults import Faults
from mico_real_bringup.mock.firmware import QUEUE_SIZE, Firmware
from mico_real_bringup.mock.webcam import encode
from mico_real_bringup.trials.scene import Scene

FENCED = Cell(keep_out=[Box(x=(0.15, 0.3), y=(-0.5, -0.2), z=(0, 0.2))])


@given(st.integers(0, 2**32))
def test_no_accepted_goal_breaks_a_limit(seed):
    rng, limits, planner = np.random.default_rng(seed), Limits.of(FENCED), Planner(FENCED, math.radians(5))
    positions = np.append(START, [rng.uniform(0, 0.45)] * 2)
    planner.restart(positions)
    drift = rng.uniform(-0.04, 0.04, 6)
    assert planner.step(positions, drift, KEEP_GRIP)  # nothing is near the start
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
            finger = positions[6] if stage.closed is None else ARM.finger_angle(stage.closed)
            room = np.full(len(CAUSES), np.inf)
            for start, end in zip(stage.waypoints, stage.waypoints[1:], strict=False):
                for joints in line(start, end):
                    for angle in {*np.linspace(positions[6], finger, 6)}:
                        lower_by_arm(limits, ARM.body_poses(joints), np.full(2, angle), room)
                    assert ((joints > ARM.joint_low) & (joints < ARM.joint_high)).all()
            assert room[TABLE] + TABLE_MARGIN > 0 and np.delete(room, TABLE).min() > 0
            positions = np.append(stage.waypoints[-1], [finger] * 2)


def test_goals_in_free_space_are_accepted_and_lead_where_they_say():
    rng, planner = np.random.default_rng(0), Planner(CELL, math.radians(5))
    positions = ARM.positions(START, closed=False)
    for increments in np.radians(rng.uniform(-4.9, 4.9, (200, 6))):
        planner.restart(positions)
        for stages in (
            planner.step(positions, increments, KEEP_GRIP),
            planner.move(positions, START + increments, 0, False),
        ):
            np.testing.assert_allclose(stages[-1].waypoints[-1], START + increments)


def test_a_held_cube_counts_against_a_keep_out_box():
    x, y, _ = CELL.area_center
    post = Box(x=(x - 0.002, x + 0.002), y=(y + 0.05, y + 0.054), z=(0, 0.012))  # under the fingers, not the cube
    planner, grasp = Planner(Cell(keep_out=[post]), 0.1), over(x, y, 0.015)
    planner.restart(np.append(grasp, [1.39] * 2))
    assert len(planner.move(np.append(grasp, [1.39] * 2), over(x, y + 0.05, 0.015), 0, False)) == 1
    with pytest.raises(RefusedError, match="keep-out"):
        planner.move(np.append(grasp, [1.0] * 2), over(x, y + 0.05, 0.015), 0, False)


class Loop:
    """The follower on the firmware, with the driver's status poll between them."""

    def __init__(self, faults, rng):
        self.firmware = Firmware(faults, 0.0)
        self.follower = Follower(math.radians(24), MAX_ACCELERATION, 0.07)
        self.rng = rng
        self.now = 0.0
        self.poll_at = 0.1
        self.commands = [np.zeros(6)]
        self.follower.on_sample(HOME, 0.0)

    def follow(self, points, duration, resolution=1e-9):
        """Returns the joints that the arm passed through."""
        firmware = self.firmware
        follower = self.follower
        track = []
        follower.follow(np.linspace(0, duration, len(points) + 1), np.array(points))
        self.now += self.rng.uniform(0, 0.1)
        while follower.is_moving:
            self.now += 1.002 * SLOT
            while self.poll_at <= self.now:
                firmware.end_poll(self.poll_at)
                firmware.advance(self.poll_at)
                follower.on_sample((firmware.joints / resolution).round() * resolution, self.poll_at)
                follower.on_poll(self.poll_at)
                self.poll_at += self.rng.uniform(0.098, 0.102)
            if follower.has_commands:
                self.commands.append(follower.command(self.now))
                firmware.push(self.commands[-1], self.now)
            track.append(firmware.joints)
            assert follower.corrections <= 10 and len(track) < 2000
        return np.array(track)


@given(
    st.integers(0, 2**32),
    st.builds(
        Faults,
        latency=st.floats(0.02, 0.14),
        acceleration_deg=st.floats(150, 2000),
        speed_share=st.floats(0.6, 1.1),
        poll_time=st.floats(0, 0.04),
    ),
)
def test_the_follower_lands_on_arms_unlike_the_one_it_assumes(seed, faults):
    rng = np.random.default_rng(seed)
    loop = Loop(faults, rng)
    target = HOME
    for reach, legs in ((1, 1), (1, 1), (10, 2)):
        points = target + np.radians(reach * rng.uniform(-1, 1, (legs, 6))).cumsum(axis=0)
        loop.follow(points, legs * reach / 20)
        target = points[-1]
        assert np.degrees(np.abs(loop.firmware.joints - target)).max() <= 0.1
    assert loop.firmware.max_queue <= 2 + bool(faults.poll_time) and not loop.firmware.violations
    assert np.degrees(np.abs(np.diff(loop.commands, axis=0))).max() / SLOT < 200.1  # the stops included


@pytest.mark.parametrize("poll_time", [0.0, 0.025, 0.035])
def test_dropped_commands_cost_a_step_no_correction_and_no_overshoot(poll_time):
    loop = Loop(Faults(poll_time=poll_time), np.random.default_rng(0))
    corrections = []
    for count in range(1, 61):
        target = HOME + np.radians([count, 0, 0, 0, 0, 0])
        track = loop.follow([target], 0.04, resolution=math.radians(0.06))
        assert np.degrees(track[:, 0].max() - target[0]) < 0.25 and np.degrees(target[0] - track[-1, 0]) < 0.14
        corrections.append(loop.follower.corrections)
    assert np.mean(corrections[10:]) < 0.1


def test_dropped_commands_keep_the_first_long_move_on_its_line_and_under_its_speed():
    loop = Loop(Faults(), np.random.default_rng(0))
    span = np.radians([-30, 20, 35, 100, 0, -60])
    loop.follow([HOME + span], 4.2, resolution=math.radians(0.06))
    track = np.array([joints for _, joints in loop.firmware.history]) - HOME
    beside = track - np.outer(track @ span / (span @ span), span)
    speeds = np.abs(track[20:] - track[:-20]).max(axis=0) / (20 * SLOT)  # over two polls
    assert np.degrees(np.abs(beside).max()) < 0.4 and (speeds[:3] < 1.1 * np.abs(span[:3]) / 4.2).all()


def test_the_mock_drops_15_percent_in_a_burst_at_each_poll():
    firmware = Firmware(Faults(acceleration_deg=1e6), 0.0)
    polls = 1
    for now in np.arange(2000) * 1.002 * SLOT:
        if now > polls / 10:
            before = firmware.dropped
            firmware.end_poll(polls / 10)
            assert firmware.dropped - before in (1, 2)
            polls += 1
        firmware.push(np.radians([2, 0, 0, 0, 0, 0]), now)
        firmware.advance(now)
    firmware.advance(21.0)
    assert np.degrees(firmware.joints - HOME)[0] / 40 == pytest.approx(0.85, abs=0.01)


@pytest.mark.parametrize(
    ("speeds", "violations"), [([2, 4, 6, 4, 2], 0), ([2, 4, 6, 0, 2], 0), ([4], 1), ([2, 4, 6, 3], 1), ([2, -2], 1)]
)
def test_the_mock_records_commands_above_200_degrees_per_second_squared_but_no_stop(speeds, violations):
    firmware = Firmware(Faults(), 0.0)
    for slot, speed in enumerate(speeds):
        firmware.push(np.radians([0, 0, speed, 0, 0, 0]), slot * SLOT)
    assert firmware.violations["acceleration"] == violations


def test_a_finger_goal_pulls_the_mocks_arm_to_where_it_was_last_commanded():
    firmware = Firmware(Faults(block_arm=True), 0.0)
    for slot in range(200):
        firmware.push(np.radians([2, 0, 0, 0, 0, 0]), slot * SLOT)
    firmware.advance(3.0)
    firmware.faults = Faults()
    firmware.advance(4.0)
    assert (firmware.joints == HOME).all()
    firmware.move_fingers(1.0)
    firmware.advance(6.0)
    assert np.degrees(firmware.joints - HOME) == pytest.approx([4, 0, 0, 0, 0, 0], abs=0.02)


def test_more_acceleration_than_the_arm_allows_is_refused():
    values = {"max_speed_deg": 36.0, "acceleration_deg": 200.0, "lag": 0.0, "torque_jump": 0.15}
    node = SimpleNamespace(parameter=lambda name, _: values[name])
    assert Tuning.of(node).acceleration == MAX_ACCELERATION
    for acceleration in (201.0, 0.0, math.nan):
        values["acceleration_deg"] = acceleration
        with pytest.raises(GraphError, match="acceleration_deg must be above 0 and at most 200"):
            Tuning.of(node)


def test_the_watchdog_says_only_what_it_knows():
    graph = {"joint_step_server", "policy"}
    watchdog = Watchdog(["/joints"], "/frames", sorted(graph), 0.08, graph.__contains__)

    def hear(now, *sources):
        for source in ("/joints", "/frames", *sources):
            watchdog.hear(source, now)

    hear(0.0)
    assert watchdog.obstacle(0.0) == "not ready yet: the node joint_step_server, the node policy"
    hear(0.0, *graph)
    hear(0.5)
    assert watchdog.problem(0.59, False) is None
    assert watchdog.problem(0.61, False) == "the node joint_step_server has been silent for 0.6 s"
    graph.clear()
    assert watchdog.problem(0.61, False) == "the node joint_step_server is gone from the graph"
    hear(1.0, "joint_step_server", "policy")
    for source in ("/frames", "joint_step_server"):
        watchdog.hear(source, 1.2)
    assert "/joints" in watchdog.problem(1.22, True) and watchdog.problem(1.27, True, may_restart=True) is None


def test_a_new_frame_exposed_before_a_motion_does_not_vouch_for_it():
    watchdog = Watchdog([], "/frames", [], 0.3, bool)
    watchdog.on_motion(1.0)
    for now, is_new in ((1.2, True), (1.95, False)):  # exposed at 0.9 and at 1.65
        watchdog.hear("/frames", now)
        watchdog.on_frame(now, is_new)
    assert "frozen" in watchdog.problem(1.95, False)
    watchdog.on_frame(1.96, True)
    assert watchdog.problem(1.96, False) is None


@given(st.integers(0, 2**32))
def test_late_samples_and_gaps_in_the_commands_cause_no_overshoot(seed):
    rng = np.random.default_rng(seed)
    firmware = Firmware(Faults(), 0.0)
    follower = Follower(math.radians(24), MAX_ACCELERATION, 0.07)
    target = HOME + np.radians([0, 5, 0, 0, 0, 0])
    follower.on_sample(HOME, 0.0)
    follower.follow(np.array([0, 0.2]), target[None])
    silent_until = 0
    for slot in range(1, 200):
        silent_until = slot + rng.integers(3, 12) if rng.random() < 0.05 else silent_until
        if follower.has_commands and slot >= silent_until:
            firmware.push(follower.command(slot * SLOT), slot * SLOT)
        firmware.advance(slot * SLOT)
        if slot % 10 == 0:
            firmware.end_poll(slot * SLOT)
            late = rng.integers(12) if follower.has_commands and slot > 12 else 0
            follower.on_sample(firmware.history[-1 - late][1], slot * SLOT)
            follower.on_poll(slot * SLOT)
    assert np.degrees(max(joints[1] for _, joints in firmware.history) - target[1]) < 0.3 and not firmware.violations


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
    assert Lift(CELL).verdict(over(x, y, 0), np.append(over(x, y, rise), fingers), lambda: is_seen) == is_success


def test_the_eye_tells_a_held_cube_from_one_on_the_table():
    scene, env, joints = Scene(Policy.load()), Environment(200), over(*CELL.area_center[:2], 0.135)
    env.reset(seed=0)
    worlds = env.robox.worlds
    worlds["joints"], worlds["fingers"] = joints, (0.8, 1.39)
    worlds["object_pose"][::2, :3] = ARM.grasp_points(joints[None])[0]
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
