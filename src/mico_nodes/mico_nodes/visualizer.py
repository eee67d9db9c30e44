"""Publishes what rviz shows beside the arm and the images: cell, cube, belief, score, Q-values, path and halts."""

import itertools
import math
import textwrap
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA, Header
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from mico_env.cell import Box, Cell
from mico_env.motion.paths import line
from mico_env.vision.pinhole import observation_pinhole
from mico_interfaces.msg import ArmStatus, Decision, TimeStep
from mico_nodes.dashboard import q_chart
from mico_nodes.messages import WORLD_FRAME, image_message, point_message
from mico_nodes.node import LATCHED, Node

PERIOD = 0.1  # s
RECENT_EPISODES = 20
CHART_SIZE = 240, 180  # px
FRUSTUM_DEPTH = 0.25  # m


def _marker(
    name: str, kind: int, size: Any, colour: tuple[float, ...], position: Any = (0, 0, 0), **fields: Any
) -> Marker:
    return Marker(
        header=Header(frame_id=WORLD_FRAME),
        ns=name,
        type=kind,
        scale=Vector3(**dict(zip("xyz", np.broadcast_to(size, 3).astype(float).tolist(), strict=True))),
        color=ColorRGBA(**dict(zip("rgba", map(float, colour), strict=True))),
        **{"pose": Pose(position=point_message(position)), **fields},
    )


def _lines(name: str, ends: list[Any], colour: tuple[float, ...], **fields: Any) -> Marker:
    return _marker(name, Marker.LINE_LIST, (0.003, 0, 0), colour, points=list(map(point_message, ends)), **fields)


def _edges(box: Box, floor: float) -> list[Any]:
    corners = list(itertools.product(box.x, box.y, np.maximum(box.z, floor)))
    return [corners[end] for index in range(8) for bit in (1, 2, 4) if not index & bit for end in (index, index | bit)]


def cell_markers(cell: Cell) -> list[Marker]:
    pose, focal, center_x, center_y = observation_pinhole(cell.camera)
    square = cell.camera.image.size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    far = [
        pose @ [FRUSTUM_DEPTH * (x - center_x) / focal, FRUSTUM_DEPTH * (y - center_y) / focal, FRUSTUM_DEPTH, 1]
        for x, y in square
    ]
    frustum = [end for index in range(4) for end in (pose[:, 3], far[index], far[index], far[index - 1])]
    space = cell.workspace
    area = cell.object.area
    height = cell.table.height
    table_size = (np.ptp(space.x), np.ptp(space.y), 0.02)
    table_center = (np.mean(space.x), np.mean(space.y), height - 0.011)
    return [
        _marker("table", Marker.CUBE, table_size, (0.55, 0.42, 0.3, 1), table_center),
        _lines("area", _edges(Box(x=area.x, y=area.y, z=(height, height)), height), (1, 1, 1, 0.5)),
        _lines("workspace", _edges(space, height), (0.3, 0.8, 0.4, 0.7)),
        _lines("camera", frustum, (0.4, 0.7, 1, 1)),
        *(
            _lines("keep_out", _edges(box, height), (1, 0.2, 0.2, 1), id=index)
            for index, box in enumerate(cell.keep_out)
        ),
    ]


class Visualizer(Node):
    def __init__(self) -> None:
        super().__init__("visualizer")
        self._actions = self.task.action_spec("discrete")
        self._object: PoseStamped | None = None
        self._decision: Decision | None = None
        self._status: ArmStatus | None = None
        self._path: Marker | None = None
        self._caption = "waiting for the first episode"
        self._reward = 0.0
        self._outcomes: deque[bool] = deque(maxlen=RECENT_EPISODES)
        self._markers = self.create_publisher(MarkerArray, "markers/episode", 1)
        self._chart = self.create_publisher(Image, "q_values", 1)
        self.create_publisher(MarkerArray, "markers/cell", LATCHED).publish(
            MarkerArray(markers=cell_markers(self.cell))
        )
        self.create_subscription(PoseStamped, "object/pose", lambda message: setattr(self, "_object", message), 1)
        self.create_subscription(Decision, "decision", lambda message: setattr(self, "_decision", message), 1)
        self.create_subscription(TimeStep, "time_step", self._on_time_step, 20)
        self.create_subscription(ArmStatus, "arm_status", lambda message: setattr(self, "_status", message), LATCHED)
        self.create_subscription(JointTrajectory, "planned_path", self._on_path, 1)
        self.every(PERIOD, self._publish)

    def _on_path(self, path: JointTrajectory) -> None:
        legs = itertools.pairwise(np.array(point.positions) for point in path.points)
        track = self.cell.arm.grasp_points(np.concatenate([line(*leg) for leg in legs]))
        points = list(map(point_message, track))
        self._path = _marker("path", Marker.LINE_STRIP, (0.008, 0, 0), (1, 0.9, 0.1, 1), points=points)

    def _on_time_step(self, step: TimeStep) -> None:
        self._reward = step.reward + (self._reward if step.step else 0.0)
        if step.terminated or step.truncated:
            self._outcomes.append(step.terminated)
        success = f"{sum(self._outcomes)}/{len(self._outcomes)}"
        lines = ("scoring" if step.scored else "training", f"episode:{step.episode}", f"step:{step.step}")
        # rviz draws a space as wide as a word
        self._caption = "\n".join((*lines, f"reward:{self._reward:.2f}", f"success:{success}"))

    def _publish(self) -> None:
        size = self.cell.object.size
        shade = self.cell.object.shade
        form = {"cylinder": Marker.CYLINDER, "sphere": Marker.SPHERE}.get(self.cell.object.shape, Marker.CUBE)
        markers = [
            _marker("score", Marker.TEXT_VIEW_FACING, (0, 0, 0.04), (1, 1, 1, 1), (0.3, 0.1, 0.5), text=self._caption)
        ]
        if self._path:
            markers.append(self._path)
        if self._status:
            text = "ARMED" if self._status.armed else textwrap.fill(f"HALTED: {self._status.reason}", 40)
            colour = (1, 0.3, 0.2, 1) if self._status.armed else (1, 1, 1, 1)
            text = text.replace(" ", "_")
            markers.append(_marker("status", Marker.TEXT_VIEW_FACING, (0, 0, 0.035), colour, (0, -0.3, 0.8), text=text))
        if self._object:
            markers.append(_marker("cube", form, size, (shade, shade, shade, 1), pose=self._object.pose))
        if self._decision:
            believed = Pose(position=self._decision.object_position)
            if math.isfinite(believed.position.x):  # the thesis's networks have no belief
                markers.append(_marker("belief", Marker.SPHERE, 1.6 * max(size), (1, 0.65, 0.2, 0.45), pose=believed))
            chart = q_chart(self._decision, self._actions, *CHART_SIZE)
            self._chart.publish(image_message(np.asarray(chart), self._decision.header))
        self._markers.publish(MarkerArray(markers=markers))
