"""The mock driver: Kinova's names and types, under this node's namespace, with a webcam beside them."""

import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from mico_dqn_agent.system.files import write_atomically
from mico_env.cell import Cell
from mico_env.settings import InputError
from mico_interfaces.srv import PlaceObject
from mico_nodes.messages import pose_array
from mico_nodes.node import GraphError, Node
from mico_real_bringup.driver import (
    ARM,
    HOME,
    NODE,
    PORT_HELP,
    SLOT,
    check_mock_namespace,
    joint_fields,
    joint_radians,
    port_named,
)
from mico_real_bringup.mock.actions import Actions
from mico_real_bringup.mock.bench import Bench
from mico_real_bringup.mock.faults import Faults
from mico_real_bringup.mock.firmware import Firmware
from mico_real_bringup.mock.webcam import Webcam
from mico_sim_bringup.simulator import is_pose

FEEDBACK_PERIOD = 0.1  # s
TIPS = tuple(f"m1n6s200_joint_finger_tip_{number}" for number in (1, 2))
JACO_V1_FINGERS = 119  # by which the rrl port's default settings inflate the fingers' joint states
TORQUE_NOISE = 0.15  # N m
HOMING_TIMEOUT = 30.0  # s, for a blocked arm


class MockDriver(Node):
    def __init__(self) -> None:
        super().__init__("mock_driver")
        sys.setswitchinterval(0.001)  # the bench's thread must not hold up the feedback
        check_mock_namespace(self.get_namespace())
        self._port = port_named(self.parameter("port", PORT_HELP))
        self._messages, self._service_types, _ = self._port.interfaces()
        bench = self.parameter("bench", "A cell file of the bench as it really is; empty for `cell`")
        cell = self.cell
        cell = Cell.read(bench) if bench else cell
        self._report_file = self.parameter("report_file", "Where to write mock/report's answer on exit")
        values = {
            name: self.declare_parameter(name, field.default, ParameterDescriptor(description=field.description)).value
            for name, field in Faults.model_fields.items()
        }
        faults = Faults.parse(values, "mock_driver")
        self._firmware = Firmware(faults, time.time())
        self._webcam = Webcam(self, cell.camera, faults)
        simulator = self.parameter("simulator", "The one behind the mock")
        world = self.parameter("world", "The SDF file that gazebo/world.py wrote")
        self._bench = Bench(cell, simulator, world, self._firmware, self._webcam)
        self._rng = np.random.default_rng(0)
        self._actions: Actions | None = None
        self.add_on_set_parameters_callback(self._on_parameters)
        self.create_service(Trigger, "mock/report", self._on_report)
        self.create_service(PlaceObject, "mock/place", self._on_place)

    def details(self) -> dict[str, object]:
        firmware = self._firmware
        faults = self._firmware.faults.model_dump(exclude_defaults=True)
        return {
            "stopped": firmware.is_stopped,
            "commands": firmware.commands,
            "dropped": firmware.dropped,
            "violations": ", ".join(self._violations()) or "none",
            "faults": ", ".join(f"{name}={value}" for name, value in faults.items()) or "none",
        }

    def _violations(self) -> dict[str, int]:
        return self._firmware.violations + self._bench.violations.copy()

    def _boot(self) -> Actions:
        messages = self._messages
        services = self._service_types
        # The real depth is 1. `end_poll` drops what that loses, so that this process's own delays lose no more.
        self.create_subscription(messages.JointVelocity, f"{NODE}/in/joint_velocity", self._on_velocity, 1000)
        self.create_publisher(messages.JointVelocity, f"{NODE}/in/joint_velocity", 1)  # its trajectory controller's
        self._joint_states = self.create_publisher(JointState, f"{NODE}/{self._port.joint_states}", 1)
        self._angles = self.create_publisher(messages.JointAngles, f"{NODE}/out/joint_angles", 1)
        self._fingers = self.create_publisher(messages.FingerPosition, f"{NODE}/out/finger_position", 1)
        self.create_service(services.Stop, f"{NODE}/in/stop", self._on_stop)
        self.create_service(services.Start, f"{NODE}/in/start", self._on_start)
        self.create_service(services.HomeArm, f"{NODE}/in/home_arm", self._on_home)
        return Actions(self, self._port, self._firmware, self._bench)

    def work(self) -> None:
        self._advance()
        self._bench.thread.start()
        feedback_due = time.time() + self._firmware.faults.boot_time
        try:
            while self._bench.thread.is_alive():
                self.spin(SLOT)
                self._advance()
                if time.time() >= max(feedback_due, self._firmware.busy_until):
                    self._actions = self._actions or self._boot()
                    self._actions.look()
                    if time.time() >= self._firmware.busy_until:
                        feedback_due = max(feedback_due + FEEDBACK_PERIOD, time.time() + FEEDBACK_PERIOD / 2)
                        self._poll(self._actions)
            raise GraphError("the simulator died")
        finally:
            if self._report_file:
                write_atomically(Path(self._report_file), self._report().encode())

    def _advance(self) -> None:
        if (now := time.time()) - self._firmware.time > 2 * SLOT:
            self.drain(0.0)  # velocities that came while this process was kept waiting
        self._firmware.advance(now)
        self._webcam.deliver()
        if self._firmware.faults.slip and self._bench.is_slipping:
            self.set_parameters([Parameter("slip", value=False)])

    def _poll(self, actions: Actions) -> None:
        """The end of the driver's status poll."""
        if not self._firmware.faults.mute_feedback:
            self._publish_feedback(actions)
        now = time.time()
        self.drain(0.0)
        self._firmware.end_poll(now)

    def _publish_feedback(self, actions: Actions) -> None:
        faults = self._firmware.faults
        is_endless = ARM.is_endless
        resolution = math.radians(faults.resolution_deg)
        joints = self._bench.joints()
        joints = (joints / resolution).round() * resolution
        joints = np.where(is_endless, (joints % math.tau if faults.wrap else joints) + faults.turns * math.tau, joints)
        joints = joints * (math.nan if faults.nan_feedback else 1)
        fingers = self._bench.fingers() * (1 if self._port.suffix else JACO_V1_FINGERS)
        state = JointState(name=ARM.position_names + TIPS, position=[*joints, *fingers, 0.0, 0.0])
        state.header.stamp = self.get_clock().now().to_msg()
        state.velocity = [*2 * np.degrees(self._firmware.velocities), *np.zeros(4)]
        state.effort = self._efforts()
        self._angles.publish(self._messages.JointAngles(**joint_fields(joints)))
        self._joint_states.publish(state)
        self._fingers.publish(actions.finger_position())

    def _efforts(self) -> list[float]:
        efforts = [*self._rng.normal(self._bench.torques(), TORQUE_NOISE), *np.zeros(4)]
        flawed = {"absent": [], "too_few": efforts[:4], "nan": [math.nan] * 10, "zero": [0.0] * 10}
        return flawed.get(self._firmware.faults.efforts, efforts)

    def _on_velocity(self, message: Any, info: dict[str, Any]) -> None:
        self._firmware.push(joint_radians(message), info["source_timestamp"] * 1e-9)

    def _on_stop(self, _: Any, response: Any) -> Any:
        self._firmware.stop()
        response.stop_result = "Arm stopped"
        return response

    def _on_start(self, _: Any, response: Any) -> Any:
        self._firmware.is_stopped = False
        response.start_result = "Arm started"
        return response

    def _on_home(self, _: Any, response: Any) -> Any:
        """It holds up feedback and in/stop meanwhile. Stopped, it only opens the fingers, and still claims success."""
        firmware = self._firmware
        deadline = time.time() + HOMING_TIMEOUT
        if not firmware.is_stopped:
            firmware.pose_goal = ARM.nearest_turn(HOME, firmware.joints)
        firmware.move_fingers(0.0, pulls_arm=False)
        while time.time() < deadline and (firmware.fingers.any() or not firmware.is_at_pose):
            time.sleep(SLOT)
            firmware.advance(time.time())
            self._webcam.deliver()
        firmware.pose_goal = None
        response.homearm_result = "KINOVA ARM HAS BEEN RETURNED HOME"
        return response

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        changes = {parameter.name: parameter.value for parameter in parameters}
        try:
            faults = Faults.parse({**self._firmware.faults.model_dump(), **changes}, "mock_driver")
        except InputError as error:
            return SetParametersResult(reason=str(error))
        self._firmware.faults = self._webcam.faults = faults
        return SetParametersResult(successful=True)

    def _on_place(self, request: Any, response: Any) -> Any:
        """A person's hand: the graph never calls this."""
        response.success = is_pose(pose := pose_array(request.pose))
        if response.success:
            self._bench.placements.put(pose)
        return response

    def _report(self) -> str:
        firmware = self._firmware
        bench = self._bench
        counts = ("commands", "dropped", "max_rate", "max_queue", "moved_at", "fingers_moved_at", "is_stopped")
        return json.dumps(
            {
                **{name: getattr(firmware, name) for name in counts},
                "finger_goals": self._actions.finger_goals if self._actions else 0,
                "violations": self._violations(),
                "joints": bench.joints().tolist(),
                "fingers": bench.true_fingers.tolist(),
                "cube": bench.cube.tolist(),
                "link_speed": bench.link_speed,
                "lifts": bench.lifts,
            }
        )

    def _on_report(self, _: Any, response: Any) -> Any:
        response.success = True
        response.message = self._report()
        self._bench.link_speed = 0.0
        return response
