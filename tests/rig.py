"""The physical graph on the mock driver, node by node, with a probe that plays the user."""

import json
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from conftest import ARM, GRIPS, INCREMENTS
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from ros_tools import NODES, TIMEOUT, Probe, started
from std_srvs.srv import Trigger

from mico_env.cell import Cell
from mico_env.motion.grip import hand_at
from mico_env.motion.paths import reach
from mico_env.specs import CLOSE_GRIP, KEEP_GRIP, OPEN_GRIP
from mico_interfaces.action import JointStep, MoveTo
from mico_interfaces.msg import ArmStatus, StepResult
from mico_interfaces.srv import PlaceObject
from mico_nodes.messages import pose_message
from mico_nodes.node import BACKLOG
from mico_real_bringup.mock.faults import Faults
from mico_real_bringup.reasons import DONE

CELL = Cell()
START = np.radians(CELL.start.joints_deg)
CORE = ("mock_driver", "bridge", "camera", "joint_step_server")
WATCHED_NODE = Path(__file__).with_name("watched_node.py")


def over(x, y, height):
    """The joints that put the grasp point `height` above a cube at (x, y), the hand pointing down."""
    return reach(ARM, START, hand_at(CELL, np.array([x, y, CELL.rest_height + height])))


class Rig(Probe):
    def __init__(self, *nodes, **parameters):
        super().__init__()
        self._stack, self._clients, self.processes = ExitStack(), {}, {}
        self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        self._late_compiling = self.folder / "late-compiling.txt"
        self._late_compiling.touch()
        self.parameters = {"physical": True, **parameters}
        self.statuses = self.collect(ArmStatus, "arm_status", BACKLOG)
        self.stepper = ActionClient(self.node, JointStep, "joint_step")
        self.mover = ActionClient(self.node, MoveTo, "move_to")
        self.start(*nodes)

    def __exit__(self, *error):
        self.stop(*self.processes)
        places = self._late_compiling.read_text()
        self._stack.close()
        super().__exit__(*error)
        assert not places, f"a ready node compiled, for which an armed arm would stand still:\n{places}"

    def start(self, *nodes, env=None):
        file = self.folder / f"{'-'.join(nodes)}.yaml"
        file.write_text(json.dumps({"/**": {"ros__parameters": self.parameters}}))
        for name in nodes:
            command = sys.executable, WATCHED_NODE, self._late_compiling, NODES[name]
            words = "--ros-args", "-r", f"__ns:={self.namespace}", "--params-file", file
            self.processes[name] = self._stack.enter_context(
                started(*command, *words, stdout=None, stderr=None, env=env)
            )

    def stop(self, *nodes):
        for name in nodes:
            self.processes[name].send_signal(signal.SIGCONT)
            self.processes[name].send_signal(signal.SIGINT)
        self.until(lambda: all(self.processes[name].poll() is not None for name in nodes))

    def ask(self, kind, name, **fields):
        client = self._clients[name] = self._clients.get(name) or self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        return self.result(client.call_async(kind.Request(**fields)))

    def order(self, name):
        return self.ask(Trigger, name)

    def report(self):
        return json.loads(self.order("mock/report").message)

    def fault(self, **values):
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        reply = self.ask(SetParametersAtomically, "mock_driver/set_parameters_atomically", parameters=parameters)
        assert reply.result.successful, reply.result.reason

    def mend(self):
        self.fault(**Faults().model_dump(mode="json"))

    def place(self, x, y, yaw=0.0):
        pose = np.array([x, y, CELL.rest_height, np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])
        assert self.ask(PlaceObject, "mock/place", pose=pose_message(pose)).success

    def arm(self):
        self.until(lambda: self.pause(0.2) or self.order("arm").success)
        self.pause(0.2)

    def go(self):
        """Arms it and starts it."""
        self.until(lambda: self.arm() or self.order("start").success)

    def halted(self, timeout=30):
        """Waits for a halt, and returns its reason."""
        self.until(lambda: not self.statuses[-1].armed, timeout)
        return self.statuses[-1].reason

    def step(self, action):
        return self.act(self.stepper, JointStep.Goal(increments=INCREMENTS[action], gripper=GRIPS[action].item()))

    def move(self, joints, grip=KEEP_GRIP, **fields):
        result = self.act(self.mover, MoveTo.Goal(joints=joints, gripper=grip, **fields))
        assert result.outcome == StepResult.DONE, result.reason
        return result

    def ready(self, joints=START):
        """Mended, armed, and open at `joints`."""
        self.mend()
        self.arm()
        return self.move(joints, OPEN_GRIP)

    def begin(self, motion):
        """Returns once a long move, or a close, is under way."""
        before = self.report()
        if motion == "move":
            goal, key = MoveTo.Goal(joints=np.add(before["joints"], np.radians([12, 0, 0, 0, 0, 40]))), "moved_at"
        else:
            goal, key = MoveTo.Goal(joints=before["joints"], gripper=CLOSE_GRIP), "fingers_moved_at"
        outcome = self.result(self.mover.send_goal_async(goal)).get_result_async()
        self.until(lambda: self.pause(0.03) or self.report()[key] > before[key], 30)
        return outcome

    def cause(self, failure):
        """One of FAILURES."""
        if failure == "user":
            self.order("halt")
        elif failure in ("killed", "frozen"):
            self.processes["joint_step_server"].send_signal(signal.SIGKILL if failure == "killed" else signal.SIGSTOP)
        else:
            self.fault(**{failure: True})

    def recover(self, failure):
        self.mend()
        if failure == "killed":
            self.start("joint_step_server")
        self.processes["joint_step_server"].send_signal(signal.SIGCONT)
        self.arm()


# Each with the words that its halt must show.
FAILURES = {
    "user": "the user stopped it",
    "frozen": "joint_step_server has been silent for",
    "mute_feedback": "nothing is arriving on",
    "freeze_camera": "the camera is frozen",
    "mute_camera": "camera/image_raw",
    "nan_feedback": "NaN",
    "killed": "the node joint_step_server",
}


def calibrate_on_mock(bench, folder, **parameters):
    """The cell that calibration writes into `folder`, knowing only the bench's table, and the mock's report."""
    (recording := folder / "recording").mkdir()
    (recording / "cell.yaml").write_text(Cell(table=Cell.read(bench).table).to_yaml())
    paths = {"bench": bench, "cell": recording / "cell.yaml", "recording": recording, "out": folder / "cell.yaml"}
    with Rig(*CORE, "calibration_recorder", **{name: str(path) for name, path in paths.items()}, **parameters) as rig:
        reasons = []
        while reasons.count(DONE) < 2:  # once without the cube and once with it
            assert len(reasons) < 6, reasons
            rig.go()
            reasons.append(rig.halted(3 * TIMEOUT))
        assert rig.processes["calibration_recorder"].wait(TIMEOUT) == 0
        return Cell.read(folder / "cell.yaml"), rig.report()
