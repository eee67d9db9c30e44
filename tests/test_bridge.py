"""The bridge and the step server on the mock driver. How fast a halt comes is for benchmarks/safety.py."""

import os

import numpy as np
import pytest
from conftest import ARM, CLOSE, OPEN
from kinova_msgs.action import ArmJointAngles
from kinova_msgs.msg import JointAngles, JointVelocity
from kinova_msgs.srv import HomeArm, Stop
from kinova_msgs_ros2 import srv as ojijin_services
from rclpy.action import ActionClient
from rig import CELL, CORE, FAILURES, START, Rig, over
from ros_tools import plain_shell
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from mico_env.motion.grip import Grip, judge_grip
from mico_env.specs import CLOSE_GRIP, OPEN_GRIP
from mico_interfaces.action import MoveTo
from mico_interfaces.msg import StepResult
from mico_nodes.network import OPT_OUT
from mico_real_bringup.driver import HOME, NODE, joint_fields


@pytest.fixture(scope="module")
def graph():
    with Rig(*CORE) as rig:
        rig.states = rig.collect(JointState, "joint_states")
        yield rig
        report = rig.report()
    assert not report["violations"] and report["max_rate"] <= 100
    assert 0.08 < report["dropped"] / report["commands"] < 0.2


@pytest.fixture
def rig(graph):
    graph.ready()
    return graph


def grip(rig):
    rig.pause(0.2)
    return judge_grip(CELL, np.array(rig.states[-1].position[6:]))


def assert_stays_put(rig):
    rig.pause(0.3)
    before = rig.report()
    rig.pause(0.7)
    after = rig.report()
    assert all(before[key] == after[key] for key in ("moved_at", "fingers_moved_at", "commands", "finger_goals"))


def test_nothing_moves_before_arming_and_the_first_move_is_shown_first_and_slow(graph):
    paths = graph.collect(JointTrajectory, "planned_path")
    refusal = graph.act(graph.mover, MoveTo.Goal(joints=START))
    assert refusal.outcome == StepResult.REFUSED and "not armed" in refusal.reason
    report = graph.report()
    assert report["commands"] == report["finger_goals"] == 0 and report["joints"] == pytest.approx(HOME)
    graph.ready()
    assert len(paths) == 1 and 0.05 < graph.report()["link_speed"] < 0.1


def test_a_swing_of_the_whole_arm_is_slow_too(rig):
    rig.move(START + np.radians([20, 0, 0, 0, 0, 0]), OPEN_GRIP)
    assert 0.05 < rig.report()["link_speed"] < 0.1


def test_steps_add_up_through_whole_turns(rig):
    origin = START + np.radians([0, 0, 0, 20.5, 0, 0])  # joint 4 then reads 359.5° after three steps
    rig.move(origin)
    for count in range(1, 9):
        rig.fault(turns=count % 3 - 1)
        result = rig.step(6)
        np.testing.assert_allclose(np.degrees(result.joints - origin), [0, 0, 0, count, 0, 0], atol=0.2)
    assert np.degrees(rig.report()["joints"][3] - origin[3]) % 360 == pytest.approx(8, abs=0.3)


@pytest.mark.parametrize(
    ("motion", "failure"),
    [("move", failure) for failure in FAILURES if failure != "killed"]
    + [("close", failure) for failure in ("user", "frozen", "mute_feedback", "freeze_camera")],
)
def test_a_failure_halts_and_nothing_is_replayed(rig, motion, failure):
    outcome = rig.begin(motion)
    rig.cause(failure)
    assert FAILURES[failure] in rig.halted()
    assert_stays_put(rig)
    assert rig.report()["is_stopped"] and rig.states[-1].position[6] < 1.2
    rig.recover(failure)
    assert rig.result(outcome).result.step.outcome == StepResult.FAILED
    assert_stays_put(rig)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"speed_share": 0.01}, "joint 3 stalled"),
        ({"speed_share": -1.0}, "joint 3 moved"),
        ({"push": [0.0, 20.0, 0.0, 0.0, 0.0, 0.0]}, "torque on joint 2"),
    ],
)
def test_a_step_fails_and_names_the_joint(rig, fault, words):
    rig.fault(**fault)
    assert any(words in rig.step(4).reason for _ in range(2)) and words in rig.halted()


def test_a_driver_that_someone_stopped_is_noticed_and_not_restarted(rig):
    rig.ask(Stop, f"{NODE}/in/stop")
    assert "the driver was stopped" in rig.step(0).reason and rig.report()["is_stopped"]


def test_an_arm_that_is_moved_halts_and_stays_where_it_was_left(rig):
    rig.fault(joystick_deg=[30.0, 0.0, 0.0, 0.0, 0.0, 0.0])
    assert "joint 1 moved" in rig.halted()
    rig.until(lambda: rig.states[-1].position[0] > START[0] + np.radians(30))
    rig.mend()
    rig.pause(0.4)
    rig.arm()
    assert_stays_put(rig)
    left_at = rig.report()["joints"]
    assert np.degrees(rig.step(0).joints[0] - left_at[0]) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("order", ["release", "arm"])
def test_a_finger_goal_that_pulls_the_arm_halts_it(rig, order):
    rig.move(START, CLOSE_GRIP)
    rig.fault(block_arm=True, latency=0.5)  # so late a stop leaves the commanded pose far ahead
    rig.act(rig.mover, MoveTo.Goal(joints=START + np.radians([0, 0, 0, 0, 0, 25]), duration=0.1))
    rig.order("halt")
    rig.pause(0.8)
    rig.mend()
    assert rig.order(order).success
    if order == "arm":
        rig.pause(0.2)
        rig.step(OPEN)
    rig.until(lambda: "last commanded pose" in rig.statuses[-1].reason, 5)
    assert "joint 6 moved" in rig.halted()
    assert_stays_put(rig)
    report = rig.report()
    assert report["is_stopped"] and 1.5 < np.degrees(report["joints"][5] - START[5]) % 360 < 6.5


def test_a_release_needs_feedback_but_no_camera(rig):
    rig.move(START, CLOSE_GRIP)
    rig.fault(mute_feedback=True, mute_camera=True)
    rig.halted()
    assert "cannot release: nothing is arriving" in rig.order("release").message
    rig.fault(mute_feedback=False)
    rig.until(lambda: rig.pause(0.1) or rig.order("release").success, 5)
    rig.fault(mute_feedback=True)
    rig.until(lambda: not rig.statuses[-1].moving and rig.report()["is_stopped"], 5)
    assert f"{NODE}/out" in rig.halted() and min(rig.report()["fingers"]) > 0.3


def test_missing_efforts_halt_and_prevent_arming(rig):
    for flaw, words in (("absent", "no efforts"), ("too_few", "4 efforts"), ("nan", "NaN"), ("zero", "all zero")):
        rig.fault(efforts=flaw)
        for reason in (rig.halted(), rig.order("arm").message, rig.order("release").message):
            assert words in reason and "collisions cannot be detected" in reason
        rig.mend()
        rig.arm()


def test_homing_after_a_halt_only_opens_the_fingers(rig):
    rig.move(START, CLOSE_GRIP)
    rig.order("halt")
    rig.until(lambda: rig.report()["is_stopped"])
    before = rig.report()["joints"]
    assert "RETURNED HOME" in rig.ask(HomeArm, f"{NODE}/in/home_arm").homearm_result
    assert rig.report()["joints"] == before and grip(rig) == Grip.OPEN
    rig.arm()
    result = rig.step(0)
    assert not result.gripper_closed and np.degrees(result.joints - START) == pytest.approx([1, 0, 0, 0, 0, 0], abs=0.3)


def test_diagnostics_carry_values(rig):
    bridge = rig.details("bridge")
    assert bridge["armed"] == "True" and float(bridge["silence_s joint_step_server"]) < 0.6
    mock = rig.details("mock_driver")
    assert mock["faults"] == "none" and int(mock["dropped"]) > 0


def test_a_still_scene_is_not_frozen(rig):
    rig.fault(noise=0.0)
    rig.pause(1.5)
    assert [rig.step(action).outcome for action in (2, 3, CLOSE)] == [StepResult.DONE] * 3


def test_a_second_commander_prevents_arming(rig):
    publisher = rig.node.create_publisher(JointVelocity, f"{NODE}/in/joint_velocity", 1)
    assert "second commander" in rig.halted()
    refusal = rig.order("arm")
    rig.node.destroy_publisher(publisher)
    assert not refusal.success and f"{rig.namespace}/probe" in refusal.message


def test_the_mocks_joint_action_ignores_one_degree(rig):
    rig.order("halt")
    rig.arm()
    client, before = ActionClient(rig.node, ArmJointAngles, f"{NODE}/joint_angles"), rig.report()["joints"]
    rig.until(client.server_is_ready)
    goal = ArmJointAngles.Goal(angles=JointAngles(**joint_fields(np.add(before, np.radians(1)))))
    outcome = rig.result(rig.result(client.send_goal_async(goal)).get_result_async())
    client.destroy()
    assert outcome.status == 4 and rig.report()["joints"] == before


def test_fingers_are_judged_by_where_they_stop(rig):
    before = rig.report()["finger_goals"]
    assert {rig.step(CLOSE).outcome for _ in range(20)} == {StepResult.DONE}
    assert rig.report()["finger_goals"] == before + 1 and grip(rig) == Grip.EMPTY
    for stops, expected in (([4500.0, 4500.0], Grip.HOLDING), ([6790.0, 4500.0], Grip.UNSURE)):
        rig.step(OPEN)
        rig.fault(finger_stops=stops)
        assert rig.step(CLOSE).outcome == StepResult.DONE and grip(rig) == expected
    rig.step(OPEN)
    rig.fault(finger_stops=[0.0, 0.0])
    assert "did not close: they stopped at 0 and 0 turns" in rig.step(CLOSE).reason


def test_the_grasp_after_a_slip_is_guarded_kept_through_a_restart_and_released(rig):
    x, y, _ = CELL.area_center
    rig.move(over(x, y, 0.06))
    rig.place(x, y)
    rig.move(over(x, y, 0.005), CLOSE_GRIP)
    rig.move(over(x, y, 0.04))
    rig.fault(slip=True)
    rig.until(lambda: rig.pause(0.1) or rig.report()["cube"][2] < CELL.rest_height + 0.005, 10)
    assert grip(rig) == Grip.HOLDING
    rig.move(over(x, y, 0.04), OPEN_GRIP)
    assert grip(rig) == Grip.OPEN and rig.report()["fingers"] == pytest.approx([ARM.finger_open] * 2, abs=0.05)

    rig.place(x, y, np.radians(20))
    rig.move(over(x, y, 0.012), CLOSE_GRIP)
    pressing = rig.act(rig.mover, MoveTo.Goal(joints=over(x, y, 0.006)))
    assert grip(rig) == Grip.HOLDING and "the table" in pressing.reason
    rig.move(over(x, y, 0.07))
    rig.stop(*CORE[1:])
    goals = rig.report()["finger_goals"]
    rig.start(*CORE[1:])
    rig.arm()
    assert rig.step(0).gripper_closed
    report = rig.report()
    assert report["finger_goals"] == goals and report["cube"][2] > 0.06
    rig.order("halt")
    assert rig.order("release").success
    rig.until(lambda: rig.statuses[-1].reason == "the grip was released", 30)
    assert grip(rig) == Grip.OPEN and not rig.statuses[-1].armed and rig.report()["is_stopped"]


def test_a_late_driver_of_the_other_port_that_is_open_to_the_network():
    with Rig(*CORE[1:], port="ojijin", watched=["joint_step_server", "policy"]) as rig:
        rig.until(lambda: rig.statuses and "nothing has arrived" in rig.statuses[-1].reason)
        for words in (f"{NODE}/out/joint_states", "ROS domain", "on this computer"):
            assert words in rig.statuses[-1].reason
        refusal = rig.order("arm").message
        assert all(words in refusal for words in ("not ready yet", "node joint_step_server", "node policy"))
        rig.start("mock_driver", env=plain_shell(**{OPT_OUT: "1"}))
        rig.until(lambda: rig.pause(0.2) or rig.order("arm").message == "cannot arm: not ready yet: the node policy")
        heartbeats = rig.node.create_publisher(String, "heartbeat", 1)
        rig.node.create_timer(0.1, lambda: heartbeats.publish(String(data="policy")))
        for order in ("arm", "release"):
            refusal = f"cannot {order}: mock_driver is open to the network"
            rig.until(lambda order=order, refusal=refusal: rig.pause(0.2) or refusal in rig.order(order).message, 20)
        rig.stop("bridge")
        rig.start("bridge", env={**os.environ, OPT_OUT: "1"})
        rig.arm()
        assert rig.report()["commands"] == 0
        states = rig.collect(JointState, "joint_states")
        assert [rig.step(action).outcome for action in (0, CLOSE)] == [StepResult.DONE] * 2
        assert states[-1].position[6] > 1.3  # its goals abort at once, long before the fingers stop
        rig.ask(ojijin_services.HomeArm, f"{NODE}/in/home_arm")
        assert "nothing is arriving" in rig.halted() and rig.report()["joints"] == pytest.approx(HOME, abs=0.01)
