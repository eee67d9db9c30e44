"""The mock's physical side: a simulator that follows the firmware in real time, on a thread of its own."""

import queue
import threading
import time
from collections import Counter

import numpy as np

from mico_description.kinematics import jacobian
from mico_description.vectors import Array, column
from mico_env.cell import Cell
from mico_env.motion.limits import CAUSES, TABLE, TABLE_MARGIN, lower_by_arm
from mico_env.tasks.lift import Lift
from mico_real_bringup.driver import ARM, HOME, JOINTS, RADIANS_PER_TURN
from mico_real_bringup.mock.firmware import Firmware
from mico_real_bringup.mock.webcam import Webcam
from mico_sim_bringup import simulators
from mico_sim_bringup.simulators import robox

BLOCKED = np.radians(0.15)  # a joint that ends a tick this far short has met something...
STIFFNESS = ARM.joint_effort[:JOINTS] / np.radians(6)  # ...and pushes on it by this much per radian
SQUEEZE = 0.12  # rad by which a motor leads its finger when it presses...
FINGER_BLOCKED = 0.14  # ...when the finger counts as blocked...
FINGER_STALLED = 0.2  # ...and at most
GRIPPED_AFTER = 0.3  # s that the motors have stalled for
SLIP = 0.35  # rad by which a slipping finger yields
CREEP = 0.03  # rad that a stalled motor does not follow
WEIGHT = 25.0  # N at the hand that stand for the links' own


class Bench:
    """The firmware's thread reads `joints`, `torques`, `fingers` and the records; this one writes them."""

    def __init__(self, cell: Cell, simulator: str, world_file: str, firmware: Firmware, webcam: Webcam) -> None:
        self._firmware = firmware
        self._webcam = webcam
        at_home = cell.model_copy(update={"start": cell.start.model_copy(update={"joints_deg": np.degrees(HOME)})})
        self._task = Lift(at_home)
        self._simulator = simulators.named(simulator)(self._task, world_file)
        self._contact = np.zeros(JOINTS)  # N m
        self._slipped_grip: int | None = None  # the number of the finger goal that let go
        self.true_fingers = np.zeros(2)
        self._finger_targets = np.zeros(2)
        self._blocked_at = np.full(2, np.inf)
        self._readings = np.zeros(2)
        self._links = np.zeros(3)
        self._links_at = np.inf
        self._look: tuple[object, ...] = ()
        self.placements: queue.SimpleQueue[Array] = queue.SimpleQueue()
        self.cube = self._simulator.object_pose()
        self.lifts: list[list[float]] = []  # from when until when the cube was truly lifted
        self.violations: Counter[str] = Counter()
        self.link_speed = 0.0  # m/s, the highest so far
        for _ in range(20):  # compiles, and lets the fingers open fully, as the driver does at its start
            self._tick(firmware.time)
        self._frame(), self.torques()
        self.link_speed = 0.0
        self.thread = threading.Thread(target=self._run, daemon=True)

    def joints(self) -> Array:
        return np.asarray(self._firmware.joints - self._firmware.shortfall)

    def torques(self) -> Array:
        bodies = ARM.body_poses(self.joints())
        return np.asarray(
            WEIGHT * jacobian(ARM.record, bodies, column(bodies[JOINTS], 3))[2]
            + self._contact
            + self._firmware.faults.push
        )

    def fingers(self) -> Array:
        """As the motors count them: once those are off, they notice nothing."""
        if not (np.isnan(self._firmware.finger_goal) or self.is_slipping):
            curl = self._firmware.faults.curl_turns * RADIANS_PER_TURN
            readings = np.where(np.isinf(self._blocked_at), self._firmware.fingers, self._blocked_at + curl)
            is_creep = np.isfinite(self._blocked_at) & (np.abs(readings - self._readings) < CREEP)
            self._readings = np.where(is_creep, self._readings, readings)
        return self._readings

    @property
    def is_slipping(self) -> bool:
        """The fingers have let go, until their next goal."""
        return self._slipped_grip == self._firmware.grips

    def _run(self) -> None:
        now = frame_due = time.time()
        while True:
            now += self._simulator.tick_seconds
            time.sleep(max(now + 0.01 - time.time(), 0))  # the firmware needs a slot to get there
            self._tick(now)
            if now >= frame_due and time.time() - now < 2 * self._simulator.tick_seconds:  # else catch up first
                self._webcam.expose(self._frame(), now)
                frame_due = max(frame_due + 1 / self._firmware.faults.fps, now)

    def _frame(self) -> Array:
        faults = self._firmware.faults
        look = faults.look, faults.camera_shift, faults.camera_turn_deg
        if isinstance(self._simulator, robox.Simulator) and look != self._look:
            looks = self._simulator.robox.appearance.draw(np.random.default_rng(faults.look), 1)
            self._look = look
            looks["camera_shift"] = faults.camera_shift
            looks["camera_turn"] = np.radians(faults.camera_turn_deg)
            looks["camera_zoom"] = 1
            looks["noise"] = 0
            looks["seed"] += np.abs(look[1:]).sum()  # repaints the backdrop
            self._simulator.robox.looks[:] = looks
        return self._simulator.frame()

    def _tick(self, now: float) -> None:
        firmware = self._firmware
        simulator = self._simulator
        while not self.placements.empty():
            simulator.place_object(self.placements.get(), firmware.faults.look)
            self._look = ()
        history = firmware.history.copy()
        slot_time, commanded = next((entry for entry in reversed(history) if entry[0] <= now), history[0])
        targets = commanded - firmware.shortfall
        is_gripping = np.isfinite(self._blocked_at).any() and firmware.time > firmware.fingers_moved_at + GRIPPED_AFTER
        if firmware.faults.slip and is_gripping and not self.is_slipping:
            self._slipped_grip = firmware.grips
            self._finger_targets = (self._finger_targets - SLIP).clip(0)
        if not (np.isnan(firmware.finger_goal) or self.is_slipping):  # with the motors off, springs keep pressing
            self._finger_targets = np.minimum(firmware.fingers, simulator.positions()[JOINTS:] + SQUEEZE)
        simulator.tick(np.append(targets, self._finger_targets))
        joints, fingers = np.split(simulator.positions(), [JOINTS])
        short = np.where(np.abs(targets - joints) > BLOCKED, targets - joints, 0.0)
        firmware.shortfall = firmware.shortfall + short
        self._contact = 0.7 * self._contact + STIFFNESS * short
        self._blocked_at = np.where(firmware.fingers - fingers > FINGER_BLOCKED, fingers, np.inf)
        firmware.finger_reach = fingers + FINGER_STALLED
        self.true_fingers = fingers
        self._record(slot_time, joints, fingers)

    def _record(self, now: float, joints: Array, fingers: Array) -> None:
        room = np.full(len(CAUSES), np.inf)
        lower_by_arm(self._task.limits, ARM.body_poses(joints), fingers, room)
        room[TABLE] += TABLE_MARGIN
        self.violations.update(CAUSES[cause] for cause in np.flatnonzero(room < 0))
        links = ARM.shape_poses(ARM.positions(joints, closed=False))[:, :, 3]
        tick = self._simulator.tick_seconds
        if now > self._links_at:
            speeds = np.linalg.norm(links - self._links, axis=1) / (now - self._links_at)
            self.link_speed = max(self.link_speed, float(speeds.max()))
        self._links = links
        self._links_at = now
        self.cube = self._simulator.object_pose()
        if self._task.measure(joints[None], np.ones(1, bool), self.cube[None, None, :3])[1]:
            if not self.lifts or now - self.lifts[-1][1] > 1.9 * tick:
                self.lifts.append([now, now])
            self.lifts[-1][1] = now
