"""Plays the person beside a rehearsal under `mico run`: arms it, starts it, and puts a lost cube back.

It gives up on a halt that the user asked for, and on halts that keep coming.
"""

import math
import time
from typing import Any

from std_srvs.srv import Trigger

from mico_env.task import upright
from mico_interfaces.msg import ArmStatus, TimeStep
from mico_interfaces.srv import PlaceObject
from mico_nodes.messages import pose_message
from mico_nodes.node import BACKLOG, GraphError, Node
from mico_real_bringup.reasons import BY_USER, DONE, LOST_CUBE, NOT_READY

START_TIMEOUT = 900.0  # s: the first start compiles, perhaps on a busy computer
PATIENCE = 10.0  # s for a halt's cause to pass
MAX_HALTS = 4  # in a row, with no trial played to its end


class Operator(Node):
    def __init__(self) -> None:
        super().__init__("operator")
        self._cell = self.cell
        self._status = ArmStatus()
        self._halts = 0
        self._arm, self._start = (self.create_client(Trigger, name) for name in ("arm", "start"))
        self._place = self.create_client(PlaceObject, "mock/place")
        self.create_subscription(ArmStatus, "arm_status", lambda message: setattr(self, "_status", message), BACKLOG)
        self.create_subscription(TimeStep, "time_step", self._on_time_step, 5)

    def _on_time_step(self, step: TimeStep) -> None:
        if step.terminated or step.truncated:
            self._halts = 0

    def work(self) -> None:
        # This fails unless the mock is in the namespace, so it can never arm a real driver's graph.
        self.wait_until(self._place.service_is_ready, START_TIMEOUT, "the mock driver")
        self.wait_until(self._arm.service_is_ready, START_TIMEOUT, "the bridge")
        self.wait_until(self._start.service_is_ready, START_TIMEOUT, "episode_manager")  # which says what it waits for
        while True:
            self._arm_and_start()
            self.wait_until(lambda: not self._status.armed, math.inf, "a halt")
            reason = self._status.reason
            self._halts += 1
            if reason == DONE:
                super().work()
            if reason == BY_USER or self._halts == MAX_HALTS:
                raise GraphError(f"the arm is halted: {reason}")
            if reason == LOST_CUBE:
                pose = pose_message(upright(self._cell.area_center))
                self._ask(self._place, PlaceObject.Request(pose=pose))

    def _ask(self, client: Any, request: Any) -> Any:
        moment = time.monotonic() + 0.5  # for the last answer's effect to reach the other nodes
        self.wait_until(lambda: time.monotonic() > moment, math.inf, "a moment")
        reply = client.call_async(request)
        self.wait_until(reply.done, PATIENCE, f"an answer from {client.srv_name}")
        return reply.result()

    def _arm_and_start(self) -> None:
        deadline = time.monotonic() + PATIENCE
        ready_by = time.monotonic() + START_TIMEOUT
        while True:
            reply = self._ask(self._arm, Trigger.Request())
            if reply.success and (reply := self._ask(self._start, Trigger.Request())).success:
                return
            if NOT_READY in reply.message:
                deadline = min(time.monotonic() + PATIENCE, ready_by)
            if time.monotonic() > deadline or self._status.reason == BY_USER:
                raise GraphError(f"the arm is halted: {self._status.reason}; {reply.message}")
