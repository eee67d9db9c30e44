"""The driver's two actions, as its source judges them: it looks ten times a second, and never sends feedback."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from mico_nodes.goals import Goals
from mico_nodes.node import Node
from mico_real_bringup.driver import ARM, NODE, RADIANS_PER_TURN, Port, joint_fields, joint_radians
from mico_real_bringup.mock.bench import Bench
from mico_real_bringup.mock.firmware import Firmware

JOINT_TOLERANCE = math.radians(2)
FINGER_TOLERANCE = 2.0  # turns
STALL_TURNS = 1.0
STALL_TIME = 0.5  # s


class Actions:
    def __init__(self, node: Node, port: Port, firmware: Firmware, bench: Bench) -> None:
        self._messages, _, self._types = port.interfaces()
        self._firmware = firmware
        self._bench = bench
        self._aborts_at_once = bool(port.suffix)
        self._goals = Goals(node)
        self._running: list[Iterator[bool]] = []  # new goals do not preempt old ones
        self.finger_goals = 0
        self._goals.serve(self._types.SetFingersPosition, f"{NODE}/finger_positions", self._starter(self._grip))
        self._goals.serve(self._types.ArmJointAngles, f"{NODE}/joint_angles", self._starter(self._pose))

    def _starter(self, execute: Any) -> Any:
        def start(goal: Any) -> None:
            if next(execution := execute(goal), False):
                self._running.append(execution)

        return start

    def look(self) -> None:
        self._running = [execution for execution in self._running if next(execution, False)]

    def finger_position(self) -> Any:
        first, second = self._bench.fingers() / RADIANS_PER_TURN
        return self._messages.FingerPosition(finger1=float(first), finger2=float(second))

    def _grip(self, goal: Any) -> Iterator[bool]:
        firmware = self._firmware
        target = goal.request.fingers.finger1
        succeeded = False
        self.finger_goals += 1
        if not firmware.is_stopped:
            firmware.move_fingers(target * RADIANS_PER_TURN)
        last = np.full(2, np.inf)
        moved_at = firmware.time
        while not (firmware.is_stopped or self._aborts_at_once):
            turns = self._bench.fingers() / RADIANS_PER_TURN
            if succeeded := bool(np.abs(turns - target).max() <= FINGER_TOLERANCE):
                break
            if np.abs(turns - last).max() > STALL_TURNS:
                last = turns
                moved_at = firmware.time
            if goal.is_cancel_requested or firmware.time - moved_at > STALL_TIME:
                firmware.interrupt()  # the driver stops and restarts control, and holds its lock meanwhile
                firmware.busy_until = firmware.time + firmware.faults.restart_time
                yield True
                break
            yield True
        self._goals.finish(goal, self._types.SetFingersPosition.Result(fingers=self.finger_position()), succeeded)

    def _pose(self, goal: Any) -> Iterator[bool]:
        firmware = self._firmware
        target = ARM.nearest_turn(joint_radians(goal.request.angles), self._firmware.joints)
        while not (firmware.is_stopped or goal.is_cancel_requested):
            if np.abs(target - firmware.joints).max() <= JOINT_TOLERANCE:
                break
            firmware.pose_goal = target
            yield True
        firmware.pose_goal = None
        angles = self._messages.JointAngles(**joint_fields(self._bench.joints()))
        self._goals.finish(goal, self._types.ArmJointAngles.Result(angles=angles), not firmware.is_stopped)
