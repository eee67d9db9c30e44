"""A Gazebo server inside this process, for machines without ros_gz and ros2_control."""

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

from mico_description.vectors import Array
from mico_env.task import Task
from mico_nodes.node import GraphError
from mico_sim_bringup import simulator
from mico_sim_bringup.gazebo import world
from mico_sim_bringup.gazebo.names import ARM, CUBE, IMAGE_TOPIC, PROP, TRIGGER_TOPIC
from mico_sim_bringup.gazebo.transport import Transport

STEPS_PER_TICK = round(world.FRAME_PERIOD / world.PHYSICS_STEP)
FRAME_TIMEOUT = 60.0  # s
TRIGGER_DELIVERY = 2e-4  # s


class Simulator(simulator.Simulator):
    tick_seconds = world.FRAME_PERIOD

    def __init__(self, task: Task, world_file: str) -> None:
        super().__init__(task, world_file)
        os.environ["GZ_PARTITION"] = f"mico-{os.getpid()}"  # apart from any other Gazebo on this machine
        self._targets = task.arm.positions(self.cell.start_joints, closed=False)
        self._top_speeds = task.arm.joint_speed.tolist()
        self._joints: list[Any] = []
        self._steps_left = 1
        self._time = 0.0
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
        for joint, target, top in zip(self._joints, self._targets.tolist(), self._top_speeds, strict=True):
            joint.set_velocity(entities, [min(max((target - joint.position(entities)[0]) / time_left, -top), top)])
        self._steps_left -= 1

    def _model(self, name: str) -> Any:
        return gz.sim.Model(gz.sim.World(gz.sim.world_entity(self._entities)).model_by_name(self._entities, name))

    def _find_models(self, entities: Any) -> None:
        self._entities = entities
        arm = self._model(ARM)
        self._cube_link = gz.sim.Link(self._model(CUBE).canonical_link(entities))
        self._joints = [gz.sim.Joint(arm.joint_by_name(entities, name)) for name in self.cell.arm.position_names]
        for joint, angle in zip(self._joints, self._targets.tolist(), strict=True):
            joint.enable_position_check(entities, True)
            joint.reset_position(entities, [angle])

    def tick(self, targets: Array) -> None:
        self._targets = targets.copy()
        self._steps_left = STEPS_PER_TICK
        self._fixture.server().run(True, STEPS_PER_TICK, False)

    def teleport(self, positions: Array) -> None:
        self._joints = []  # finding them again puts each at its target
        self.tick(positions)

    def positions(self) -> Array:
        return np.array([joint.position(self._entities)[0] for joint in self._joints])

    def object_pose(self) -> Array:
        pose = self._cube_link.world_pose(self._entities)
        turn = pose.rot()
        return np.array([pose.x(), pose.y(), pose.z(), turn.w(), turn.x(), turn.y(), turn.z()])

    def frame(self) -> Array:
        """Gazebo renders after the physics step that follows a trigger. A trigger that comes too late is repeated."""
        after = self._time
        deadline = time.monotonic() + FRAME_TIMEOUT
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
