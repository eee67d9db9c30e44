"""The back end on a Gazebo server inside this process, for machines without ros_gz and ros2_control."""

import os
import queue
import signal
import time
from contextlib import suppress
from typing import Any

import gz.math
import gz.sim
import numpy as np
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.image_pb2 import Image

from mico_description.arm import JOINT_SPEED, JOINTS
from mico_description.vectors import Array
from mico_env.actions import FINGER_OPEN
from mico_env.cell import Cell
from mico_nodes.node import GraphError, run_node
from mico_sim_bringup import world
from mico_sim_bringup.backend import Backend
from mico_sim_bringup.gazebo_names import ARM, CUBE, IMAGE_TOPIC, PROP, TRIGGER_TOPIC
from mico_sim_bringup.gz_transport import Transport

STEPS_PER_TICK = round(world.FRAME_PERIOD / world.PHYSICS_STEP)
FRAME_TIMEOUT, TRIGGER_DELIVERY = 60.0, 2e-4  # s


class GazeboSimulator:
    tick_seconds = world.FRAME_PERIOD

    def __init__(self, cell: Cell, world_file: str) -> None:
        os.environ["GZ_PARTITION"] = f"mico-{os.getpid()}"  # apart from any other Gazebo on this machine
        self._targets = np.array([*np.radians(cell.start.joints_deg), FINGER_OPEN, FINGER_OPEN])
        self._joints: list[Any] = []
        self._steps_left, self._time = 1, 0.0
        self._pending_poses: dict[str, list[float]] = {}  # by the model's name
        self._images: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._transport = Transport()
        self._transport.subscribe(Image, IMAGE_TOPIC, self._images.put)
        self._trigger = self._transport.repeater(TRIGGER_TOPIC, Boolean(data=True))
        self._fixture = gz.sim.TestFixture(world_file)
        self._fixture.on_pre_update(self._before_physics)
        self._fixture.finalize()
        for number in (signal.SIGINT, signal.SIGTERM):  # Gazebo has taken them over
            signal.signal(number, signal.getsignal(number))
        self.tick(self._targets)
        self.frame()  # the renderer takes seconds to start

    def _before_physics(self, info: Any, entities: Any) -> None:
        self._time = info.sim_time.total_seconds()
        if not self._joints:
            self._find_models(entities)
            return
        while self._pending_poses:
            name, pose = self._pending_poses.popitem()
            self._model(name).set_world_pose_cmd(entities, gz.math.Pose3d(*pose))
        time_left = max(self._steps_left, 1) * world.PHYSICS_STEP
        for joint, target, top in zip(self._joints, self._targets.tolist(), JOINT_SPEED.tolist(), strict=True):
            joint.set_velocity(entities, [min(max((target - joint.position(entities)[0]) / time_left, -top), top)])
        self._steps_left -= 1

    def _model(self, name: str) -> Any:
        return gz.sim.Model(gz.sim.World(gz.sim.world_entity(self._entities)).model_by_name(self._entities, name))

    def _find_models(self, entities: Any) -> None:
        self._entities = entities
        arm, self._cube_link = self._model(ARM), gz.sim.Link(self._model(CUBE).canonical_link(entities))
        self._joints = [gz.sim.Joint(arm.joint_by_name(entities, name)) for name in JOINTS]
        for joint, angle in zip(self._joints, self._targets.tolist(), strict=True):
            joint.enable_position_check(entities, True)
            joint.reset_position(entities, [angle])

    def tick(self, targets: Array) -> None:
        self._targets, self._steps_left = targets.copy(), STEPS_PER_TICK
        self._fixture.server().run(True, STEPS_PER_TICK, False)

    def positions(self) -> Array:
        return np.array([joint.position(self._entities)[0] for joint in self._joints])

    def object_pose(self) -> Array:
        pose = self._cube_link.world_pose(self._entities)
        turn = pose.rot()
        return np.array([pose.x(), pose.y(), pose.z(), turn.w(), turn.x(), turn.y(), turn.z()])

    def frame(self) -> Array:
        """Gazebo renders after the physics step that follows a trigger. A trigger that comes too late is repeated."""
        after, deadline = self._time, time.monotonic() + FRAME_TIMEOUT
        while time.monotonic() < deadline:
            self._trigger()
            time.sleep(TRIGGER_DELIVERY)
            self._fixture.server().run(True, 1, False)
            with suppress(queue.Empty):
                while (
                    image := self._images.get(timeout=0.1)
                ).header.stamp.sec + 1e-9 * image.header.stamp.nsec <= after:
                    pass
                return np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        raise GraphError("Gazebo's camera gives no image")

    def place_object(self, pose: Array, appearance: int) -> None:
        self._pending_poses[CUBE] = pose.tolist()

    def place_props(self, poses: Array) -> None:
        self._pending_poses |= {f"{PROP}{index}": pose for index, pose in enumerate(poses.tolist())}


class GazeboBackend(Backend):
    def make_simulator(self) -> GazeboSimulator:
        return GazeboSimulator(self._task.cell, self.parameter("world", "The SDF file that world.py wrote"))


def main() -> None:
    run_node(GazeboBackend)
    os._exit(0)  # Gazebo's threads would call into Python while it shuts down


if __name__ == "__main__":
    main()
