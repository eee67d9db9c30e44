"""Takes a physical arm through safe poses, records what `mico calibrate` needs, and measures the grip and the lag."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
from sensor_msgs.msg import JointState

from mico_description.vectors import Array
from mico_dqn_agent.cli.calibrate import write_cell
from mico_dqn_agent.system.files import write_atomically
from mico_env.calibration.lag import LAGS, change, measure_lag
from mico_env.calibration.recording import POSES_FILE, columns_of
from mico_env.cell import Gripper
from mico_env.motion.grip import hand_at
from mico_env.settings import InputError
from mico_env.specs import CLOSE_GRIP, OPEN_GRIP
from mico_env.task import Task
from mico_interfaces.msg import StepResult
from mico_nodes.frames import Frames
from mico_nodes.messages import arrival, seconds
from mico_nodes.mover import Mover
from mico_nodes.node import GraphError
from mico_real_bringup.driver import ARM, JOINTS
from mico_real_bringup.scripted_moves import ScriptedMoves
from mico_real_bringup.supervised import HaltedError, Supervised

SPREAD_DEG = 32  # of each joint around the middle start pose
SMALL = (64, 64)  # px to which a frame is shrunk, to measure its change
TIMEOUT = 30.0  # s


class CalibrationRecorder(Supervised):
    def __init__(self) -> None:
        super().__init__("calibration_recorder")
        self._cell = self.cell
        self._folder = Path(self.parameter("recording", "The folder to record into"))
        self._out = Path(self.parameter("out", "The cell file to write"))
        self._pose_count = self.parameter("poses", "How many frames to record")
        self._mover = Mover(self, TIMEOUT)
        self._moves = ScriptedMoves(self, self._mover, self._cell)
        self._rows = [",".join(columns_of(ARM))]
        self._frame = np.zeros((1, 1), np.uint8)
        self._frame_at = 0.0
        self._small = np.zeros(SMALL, np.float32)
        self._changes: list[tuple[float, float]] = []
        self._samples: list[tuple[float, Array]] = []
        self._fingers: dict[str, float] = {}
        self._poses = self._draw_poses()

    def _draw_poses(self) -> list[Array]:
        """Each followed by the nearest that is left, to keep the way short."""
        cell = self._cell.model_copy(update={"start": self._cell.start.model_copy(update={"spread_deg": SPREAD_DEG})})
        rng = np.random.default_rng(0)
        poses = [self._moves.start_pose]
        left = [Task(cell).draw(rng).joints for _ in range(self._pose_count - 1)]
        while left:
            poses.append(left.pop(int(np.abs(np.subtract(left, poses[-1]))[:, :3].sum(axis=1).argmin())))
        return poses

    def _on_frame(self, frame: Array, _: Any, info: dict[str, Any]) -> None:
        self._frame = frame
        self._frame_at = arrival(info)
        small = cv2.resize(self._frame, SMALL, interpolation=cv2.INTER_AREA).astype(np.float32)
        if self._is_touring:
            self._changes.append((self._frame_at, change(self._small, small)))
        self._small = small

    def _on_joint_state(self, message: JointState) -> None:
        super()._on_joint_state(message)
        if self._is_touring:
            self._samples.append((seconds(message.header.stamp), self.positions[:JOINTS]))

    @property
    def _is_touring(self) -> bool:
        return self._is_running and len(self._rows) > 1

    def work(self) -> None:
        Frames(self, self._on_frame)
        self.wait_for_start(self._mover.ready, "the driver and joint_step_server")
        self.take_orders("start")
        height = f"{1000 * self._cell.table.height:.0f} mm"
        clear = f"Clear the table. The hand will go down to just above it, at a height of {height}."
        while not self._completes(clear, self._feel_nothing):
            pass
        prompt = "Put the cube on the table, midway between the fingers."
        while not self._completes(prompt, self._feel_cube):
            if "holding" in self._fingers:
                prompt = f"{len(self._poses)} poses are left."
        self.is_ready = False  # it takes no more orders, so the arm must stay halted
        self.get_logger().info(write_cell(self._folder, self._out))

    def _completes(self, prompt: str, stage: Callable[[], None]) -> bool:
        try:
            with self.ordered(prompt):
                stage()
        except HaltedError, GraphError:  # the bridge has shown the reason
            return False
        return True

    def _close(self) -> float:
        self._moves.go(self._moves.joints, CLOSE_GRIP, regrip=True)
        angle = round(float(self.positions[JOINTS:].mean()), 3)
        self._moves.go(self._moves.joints, OPEN_GRIP)
        return angle

    def _feel_nothing(self) -> None:
        self._moves.rise()
        self._moves.go(self._moves.start_pose, OPEN_GRIP)
        self._fingers["empty"] = self._close()
        if not self._moves.lower(hand_at(self._cell, np.array(self._cell.area_center)), OPEN_GRIP):
            raise InputError("the hand cannot get down to the middle of object.area")

    def _feel_cube(self) -> None:
        """A halt in the middle of the poses takes up where it left off."""
        if "holding" not in self._fingers:
            try:
                gripper = Gripper.parse({**self._fingers, "holding": self._close()}, "")
            except InputError as error:
                raise HaltedError(f"the fingers felt no cube, or one is blocked ({error})") from None
            self._fingers = gripper.model_dump()
            self._cell = self._cell.model_copy(update={"gripper": gripper})
            self._moves.rise()
        while self._poses:
            result = self._moves.attempt(self._poses[0])
            if result.outcome == StepResult.DONE:
                self._record(seconds(result.stamp))
            self._poses.pop(0)
        self._moves.go(self._moves.start_pose)
        arrivals, changes = np.transpose(self._changes)
        times, joints = zip(*self._samples, strict=True)
        latency = measure_lag(arrivals, changes[1:], np.array(times), np.array(joints))
        cell = self._cell.model_copy(update={"camera": self._cell.camera.model_copy(update={"latency": latency})})
        write_atomically(self._folder / "cell.yaml", cell.to_yaml().encode())
        self.get_logger().info(f"The camera's frames are at most {latency:.2f} s late. Fitting its pose.")

    def _record(self, rested_at: float) -> None:
        self.wait_until(lambda: self._frame_at > rested_at + LAGS[-1], TIMEOUT, "a frame")  # the lag is not yet known
        name = f"{len(self._rows):02}.png"
        content = io.BytesIO()
        PIL.Image.fromarray(self._frame).save(content, "PNG", compress_level=1)
        write_atomically(self._folder / name, content.getvalue())
        self._rows.append(",".join([name, *(f"{angle:.5f}" for angle in self.positions[: JOINTS + 1])]))
        write_atomically(self._folder / POSES_FILE, "\n".join([*self._rows, ""]).encode())
        self.get_logger().info(f"Recorded {len(self._rows) - 1} of {self._pose_count} poses")
