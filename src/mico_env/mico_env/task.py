"""What a task must say. Each is one file in `tasks/`; docs/extending.md shows how to add one."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mico_description.arm import Arm, default_arm
from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.episode import Episode
from mico_env.motion.limits import Limits, clearances
from mico_env.motion.steps import CONTINUOUS_STEP, discrete_steps
from mico_env.robox.props import Furniture
from mico_env.settings import InputError
from mico_env.specs import ActionKind, ActionSpec, JointSteps, ObservationKind, ObservationSpec
from mico_env.vision.pinhole import in_view, observation_pinhole

OUT_OF_SIGHT = (0.0, 3.0)  # x, y
TRIES = 200  # at drawing something that fits
SUCCESS_REWARD = 1.0


class Start(NamedTuple):
    joints: Array
    object_pose: Array  # x, y, z, then the quaternion w, x, y, z
    prop_poses: Array = np.zeros((0, 7))


class Truth(NamedTuple):
    """A row for each world."""

    joints: Array
    closed: Array
    points: Array  # the task's. No scored policy that sees the camera may be given them


class Outcome(NamedTuple):
    """Of a step in each of Robox's worlds."""

    worlds: Array
    was_closed: Array
    grips: Array
    success: Array


def upright(position: Array | tuple[float, ...], yaw: float = 0.0) -> Array:
    return np.array([*position, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)])


def grasp_points(joints: Array, arm: Arm | None = None) -> Array:
    """Of `arm`, or the default one."""
    return (arm or default_arm()).grasp_points(joints)


def potential_reward(before: Array, after: Array, success: Array | bool) -> Array:
    """A difference of potentials, so hovering earns nothing."""
    return np.asarray(after - before + SUCCESS_REWARD * success)


class Task:
    """Methods take n worlds at once. `points` are (n, point_count, 3): the true positions of what matters."""

    default_actions: ActionKind = "continuous"
    default_observation: ObservationKind = "pixels"
    step_limits = {"discrete": 400, "continuous": 150}
    frames = 1  # in an observation
    point_count = 1
    hold_seconds = 1.0  # for which a success must last
    continuous_step = CONTINUOUS_STEP
    moves_fingers = True
    starts_closed = False
    furniture = Furniture()

    oracle_kind: ActionKind | None = None  # of the actions that `oracle` knows
    suites: tuple[str, ...] = ("varied",)  # those that it can be played in
    other_rewards: Mapping[str, Callable[[Cell, Outcome], Array]] = {}  # besides `potential`
    shaping: Callable[[Truth], Array] | None = None  # a second potential, for learning without the oracle
    has_sensor_verdict = False  # whether `verdict` can judge it on a physical arm

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.arm = cell.arm
        self.limits = Limits.of(cell)

    @cached_property
    def moving_joints(self) -> tuple[int, ...]:
        """Of the continuous actions, counted from 0."""
        return tuple(range(self.arm.joint_count))

    @cached_property
    def increments(self) -> Array:
        """Of each discrete action, as is the next."""
        return discrete_steps(self.arm.joint_count, self.moves_fingers).increments

    @cached_property
    def grips(self) -> Array:
        return discrete_steps(self.arm.joint_count, self.moves_fingers).grips

    def action_spec(self, kind: ActionKind) -> ActionSpec:
        step = float(self.increments.max()) if kind == "discrete" else self.continuous_step
        return ActionSpec(kind, JointSteps(self.increments, self.grips), self.moving_joints, step)

    def observation_spec(self, kind: ObservationKind) -> ObservationSpec:
        if kind == "pixels":
            return ObservationSpec(self.cell.camera.image, self.frames, self.arm.joint_count)
        # The joints, three vectors of the hand, the gripper, and each point twice.
        return ObservationSpec(state=self.arm.joint_count + 3 * 3 + 1 + 2 * 3 * self.point_count)

    def draw(self, rng: np.random.Generator) -> Start:
        """By default, the arm starts anywhere around the cell's start pose, and the object anywhere in its area."""
        return self.draw_around_middle(rng, variety=1.0)

    def draw_for(self, suite: str, rng: np.random.Generator) -> Start:
        """For one of `suites`. Robox applies its variations afterwards."""
        return self.draw(rng)

    def draw_around_middle(self, rng: np.random.Generator, variety: float) -> Start:
        """`variety` is the share of the cell's spreads."""
        cell = self.cell
        across_x, across_y, turn = 0.5 + variety * (rng.random(3) - 0.5)
        x_low, x_high = cell.object.area.x
        y_low, y_high = cell.object.area.y
        position = x_low + across_x * (x_high - x_low), y_low + across_y * (y_high - y_low), cell.rest_height
        for _ in range(5 * TRIES):
            offsets = variety * cell.start.spread_deg * rng.uniform(-1, 1, self.arm.joint_count)
            joints = np.radians(cell.start.joints_deg + offsets)
            high_enough = self.arm.hand_pose(joints)[2, 3] - cell.table.height >= cell.start.min_height
            if high_enough and clearances(self.limits, joints, True, False).min() > 0:
                return Start(joints, upright(position, math.tau * (turn - 0.5)))
        raise InputError("start: no pose around joints_deg is above min_height and within the motion limits")

    def shows(self, points: Array) -> Array:
        """Whether each of (..., 3) points lies well inside the image."""
        return in_view(observation_pinhole(self.cell.camera), self.cell.camera.image.size, points)

    def points(self, worlds: Array) -> Array:
        """Of Robox's worlds. By default, the centres of the object and then of the props."""
        centres = worlds["object_pose"][:, None, :3].copy()
        if self.point_count > 1:
            return np.concatenate((centres, worlds["prop_poses"][:, : self.point_count - 1, :3]), axis=1)
        return np.asarray(centres)

    def truth(self, worlds: Array) -> Truth:
        return Truth(worlds["joints"].copy(), worlds["closed"].copy(), self.points(worlds))

    def measure(self, joints: Array, closed: Array, points: Array) -> tuple[Array, Array]:
        """A potential, in metres, whose rise is a step's reward; and whether the task is done."""
        raise NotImplementedError

    def measure_worlds(self, worlds: Array) -> tuple[Array, Array]:
        """`measure`, for a task that needs more of Robox's worlds than its points."""
        return self.measure(*self.truth(worlds))

    def verdict(self, grasp: Array, positions: Array, sees_it_held: Callable[[], bool]) -> bool:
        """Whether it is done, by sensors alone: the joints at which the fingers closed, all positions now, the eye."""
        raise NotImplementedError

    def failure(self, episode: Episode) -> str:
        """Why an episode failed: a word that the report explains."""
        return "timed out"

    def oracle(self, joints: Array, closed: Array, points: Array) -> Array:
        """A teacher's score of each discrete action, or its continuous action."""
        raise NotImplementedError

    def state(self, joints: Array, closed: Array, points: Array) -> Array:
        """The observation `state`, at about unit scale. Each point's offset from the hand comes coarse, then fine."""
        middle = self.cell.start_joints
        joints = self.arm.nearest_turn(joints, middle)
        hand = self.arm.hand_states(joints)
        offsets = (points - hand.grasp_point[:, None]).reshape(len(joints), -1)
        arm = 2 * (joints - middle), 5 * (hand.grasp_point - self.cell.area_center), hand.pointing, hand.closing
        return np.concatenate((*arm, closed[:, None], 8 * offsets, np.tanh(30 * offsets)), axis=1, dtype=np.float32)


class HandTask(Task):
    """One in which the fingers stay as they start."""

    moves_fingers = False
