"""The same checks of the step server on each simulated back end."""

from contextlib import ExitStack

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from conftest import CLOSE, GRIPS, INCREMENTS
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import DescribeParameters
from rclpy.action import ActionClient
from ros_tools import Probe, node_command, started
from sensor_msgs.msg import Image

from mico_env.cell import Cell
from mico_env.specs import OPEN_GRIP
from mico_env.vision.pinhole import observation_pinhole, project
from mico_interfaces.action import JointStep, MoveTo
from mico_interfaces.msg import StepResult
from mico_nodes.messages import observation_array
from mico_sim_bringup.gazebo.world import write_world

CELL = Cell(camera={"position": (0.3, -0.9, 0.55), "roll_deg": 12, "crop": {"center": (0.1, 0.05), "size": 0.8}})
START = np.radians(CELL.start.joints_deg)


@pytest.fixture(scope="module", params=["robox", "gazebo"])
def graph(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("graph")
    (folder / "cell.yaml").write_text(CELL.to_yaml())
    with Probe() as probe, ExitStack() as processes:
        world = write_world(folder, CELL, "plain", None)
        arguments = [
            "--ros-args",
            "-r",
            f"__ns:={probe.namespace}",
            "-p",
            f"world:={world}",
            "-p",
            f"cell:={folder}/cell.yaml",
        ]
        for name in ("backend", "joint_step_server", "camera"):
            words = *node_command(name), *arguments, "-p", f"simulator:={request.param}"
            processes.enter_context(started(*words, stdout=None, stderr=None))
        probe.stepper, probe.mover = (
            ActionClient(probe.node, JointStep, "joint_step"),
            ActionClient(probe.node, MoveTo, "move_to"),
        )
        yield probe


@pytest.fixture
def arm(graph):
    assert graph.act(graph.mover, MoveTo.Goal(joints=START, gripper=OPEN_GRIP)).outcome == StepResult.DONE
    return graph


def step(arm, action):
    return arm.act(arm.stepper, JointStep.Goal(increments=INCREMENTS[action], gripper=int(GRIPS[action])))


def test_steps_add_up_without_drift(arm):
    for count in range(1, 31):
        result = step(arm, 0)
        assert (result.outcome, result.action) == (StepResult.DONE, 0)
        np.testing.assert_allclose(np.degrees(result.joints - START), [count, 0, 0, 0, 0, 0], atol=0.2)


def test_the_table_stops_a_descent_and_a_close(arm):
    for _ in range(20):  # away from the cube
        step(arm, 0)
    results = [step(arm, 2) for _ in range(45)]
    assert results[-1].outcome == StepResult.REFUSED and "table" in results[-1].reason
    close = step(arm, CLOSE)
    assert "table" in close.reason and not close.gripper_closed


@pytest.mark.parametrize(
    "goal",
    [
        JointStep.Goal(increments=[float("nan")] * 6),
        JointStep.Goal(increments=[1.0, 0, 0, 0, 0, 0.0]),
        JointStep.Goal(gripper=7),
        JointStep.Goal(increments=[0.01] * 5),
        MoveTo.Goal(),
        JointStep.Goal(increments=INCREMENTS[0], observed=Time(nanosec=1)),
        MoveTo.Goal(joints=np.zeros(6)),
        MoveTo.Goal(joints=np.degrees(START)),
        MoveTo.Goal(joints=START, duration=float("inf")),
    ],
    ids=["nan", "large", "gripper", "five", "none", "stale", "range", "degrees", "duration"],
)
def test_bad_goals_move_nothing(arm, goal):
    result = arm.act(arm.stepper if isinstance(goal, JointStep.Goal) else arm.mover, goal)
    assert result.outcome == StepResult.REFUSED and result.reason
    np.testing.assert_allclose(arm.act(arm.stepper, JointStep.Goal()).joints, START, atol=0.004)


def test_a_move_takes_the_short_way_round_and_can_be_replaced_or_cancelled(arm):
    slow = MoveTo.Goal(joints=START + [0.5, 0, 0, 0, 0, 0], duration=500.0)
    first = arm.result(arm.mover.send_goal_async(slow)).get_result_async()
    assert step(arm, 0).reason == "the arm is moving"
    second = arm.result(arm.mover.send_goal_async(slow))
    outcome = second.get_result_async()
    arm.result(second.cancel_goal_async())
    assert [arm.result(future).result.step.reason for future in (first, outcome)] == [
        "replaced by a MoveTo",
        "cancelled",
    ]
    back = arm.act(arm.mover, MoveTo.Goal(joints=START - [2 * np.pi, 0, 0, 0, 0, 0]))
    np.testing.assert_allclose(back.joints, START, atol=0.004)


def test_the_observation_shows_the_cube_where_the_cell_puts_it(arm):
    frames = arm.collect(Image, "camera/observation")
    arm.until(lambda: len(frames) > 2)
    x, y, _ = (round(value) for value in project(observation_pinhole(CELL.camera), CELL.area_center))
    patch = observation_array(frames[-1])[y - 7 : y + 7, x - 7 : x + 7].astype(float)
    cube = np.argwhere(np.abs(patch - np.median(patch)) > np.ptp(patch) / 5)
    assert np.abs(cube.mean(axis=0) - 6.5).max() < 2


def test_nodes_describe_their_parameters_and_report_their_health(arm):
    reply = arm.call(DescribeParameters, "joint_step_server/describe_parameters", names=["speed", "cell"])
    assert len(reply.descriptors) == 2 and all(descriptor.description for descriptor in reply.descriptors)
    reports = arm.collect(DiagnosticArray, "/diagnostics")
    expected = {f"{arm.namespace}/{name}" for name in ("backend", "camera", "joint_step_server")}
    arm.until(lambda: expected <= {report.status[0].name for report in reports})
    details = arm.details("joint_step_server")
    assert details["ready"] == "True" and int(details["goals_done"]) > 0
