"""What a task must say. Each is one file in `tasks/`; docs/extending.md shows how to add one."""

import importlib
import math
from typing import Literal, NamedTuple

import numpy as np

from mico_description.kinematics import nearest_turn
from mico_description.vectors import Array
from mico_env import actions, lift, tasks
from mico_env.camera import observation_pinhole, project_all
from mico_env.cell import Cell
from mico_env.limits import Limits
from mico_env.observation import SIZE
from mico_env.robox.props import Furniture
from mico_env.settings import InputError

Sense = Literal["pixels", "state"]
OUT_OF_SIGHT = (0.0, 3.0)  # x, y
VIEW_MARGIN = 3  # px
TRIES = 200  # at drawing something that fits


class Start(NamedTuple):
    joints: Array
    object_pose: Array  # x, y, z, then the quaternion w, x, y, z
    prop_poses: Array = np.zeros((0, 7))


def upright(position: Array | tuple[float, ...], yaw: float = 0.0) -> Array:
    return np.array([*position, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)])


def grasp_points(joints: Array) -> Array:
    return lift.hand_states(np.ascontiguousarray(joints, float))[:, :3]


class Task:
    """Methods take n worlds at once. `points` are (n, point_count, 3): the true positions of what matters."""

    default_actions: actions.Kind = "continuous"
    default_observation: Sense = "pixels"
    step_limits = {"discrete": lift.MAX_STEPS, "continuous": 150}
    frames = 1  # in an observation, the newest last
    point_count = 1
    hold_seconds = lift.HOLD_SECONDS  # for which a success must last
    oracle_kind: actions.Kind | None = None  # of the actions that `oracle` knows

    moving_joints: tuple[int, ...] = tuple(range(6))
    continuous_step = actions.CONTINUOUS_STEP
    increments, grips = actions.INCREMENTS, actions.GRIPS  # of the discrete actions
    starts_closed = False

    def __init__(self, cell: Cell) -> None:
        self.cell, self.limits, self.furniture = cell, Limits.of(cell), Furniture()

    def draw(self, rng: np.random.Generator) -> Start:
        """By default, the arm and the cube start as for a lift."""
        return Start(*lift.draw_episode(self.cell, self.limits, "varied", rng))

    def shows(self, points: Array) -> Array:
        """Whether each of (..., 3) points lies well inside the image."""
        pixels = project_all(observation_pinhole(self.cell.camera), points.reshape(-1, 3))[:, :2]
        return np.asarray((np.abs(pixels - SIZE / 2) < SIZE / 2 - VIEW_MARGIN).all(axis=1)).reshape(points.shape[:-1])

    def points(self, worlds: Array) -> Array:
        """Of Robox's worlds. By default, the centres of the object and then of the props."""
        centres = np.concatenate((worlds["object_pose"][:, None, :3], worlds["prop_poses"][..., :3]), axis=1)
        return centres[:, : self.point_count]

    def measure(self, joints: Array, closed: Array, points: Array) -> tuple[Array, Array]:
        """A potential, in metres, whose rise is a step's reward; and whether the task is done."""
        raise NotImplementedError

    def oracle(self, joints: Array, closed: Array, points: Array) -> Array:
        """A teacher's score of each discrete action, or its continuous action."""
        raise NotImplementedError

    @classmethod
    def action_size(cls, kind: actions.Kind) -> int:
        """How many discrete actions there are, or how many numbers a continuous one has."""
        return len(cls.grips) if kind == "discrete" else len(cls.moving_joints) + int(cls.grips.any())

    @classmethod
    def joint_steps(cls, chosen: Array) -> tuple[Array, Array]:
        """The increments and gripper commands of n discrete actions, or of (n, size) continuous ones."""
        if chosen.ndim == 1:
            return cls.increments[chosen], cls.grips[chosen]
        increments, count = np.zeros((len(chosen), 6)), len(cls.moving_joints)
        increments[:, cls.moving_joints] = cls.continuous_step * chosen[:, :count].clip(-1, 1)
        grips = np.where(chosen[:, -1] > 0, actions.CLOSE_GRIP, actions.OPEN_GRIP)
        return increments, grips * cls.grips.any()

    @classmethod
    def state_size(cls) -> int:
        return 16 + 6 * cls.point_count

    def state(self, joints: Array, closed: Array, points: Array) -> Array:
        """The observation `state`, at about unit scale. Each point's offset from the hand comes coarse, then fine."""
        middle = np.radians(self.cell.start.joints_deg)
        joints = nearest_turn(joints, middle)
        hands = lift.hand_states(joints)
        offsets = (points - hands[:, None, :3]).reshape(len(joints), -1)
        arm = 2 * (joints - middle), 5 * (hands[:, :3] - self.cell.area_center), hands[:, 3:], closed[:, None]
        return np.concatenate((*arm, 8 * offsets, np.tanh(30 * offsets)), axis=1, dtype=np.float32)


class HandTask(Task):
    """One in which the fingers stay as they start."""

    increments, grips = actions.INCREMENTS[: actions.OPEN], actions.GRIPS[: actions.OPEN]


def task_named(name: str) -> type[Task]:
    if name not in tasks.CLASSES:
        raise InputError(f"unknown task {name!r}; the tasks are {', '.join(tasks.CLASSES)}")
    kind: type[Task] = getattr(
        importlib.import_module(f"{tasks.__name__}.{name.replace('-', '_')}"), tasks.CLASSES[name]
    )
    return kind
