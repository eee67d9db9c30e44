"""Lift the cube."""

from collections.abc import Callable

import numpy as np

from mico_description.vectors import Array
from mico_env import suites
from mico_env.cell import Cell
from mico_env.episode import Episode
from mico_env.motion.grip import Grip, judge_grip
from mico_env.motion.oracle import Oracle
from mico_env.robox.simulator import object_distances, rest_heights
from mico_env.shaping import grasp_potential
from mico_env.specs import CLOSE_GRIP, OPEN_GRIP
from mico_env.task import Outcome, Start, Task, Truth

HEIGHT = 0.10  # m above where the cube lay
IN_HAND = 0.07  # m from the grasp point: further off, a cube in the air is flying or perched
SAG = 0.03  # m by which a cube may slide towards a physical arm's fingertips
RAISED = 0.02  # m, in a failed episode, as is the next
PUSHED = 0.03

# The rewards of Stephen James's 2016 thesis. Unlike ours, they pay for a state each time that the arm is in it.
FOR_SUCCESS = 100.0
FOR_STEP = -1.0
FOR_REDUNDANT_GRIP = -10.0
FOR_HEIGHT = 5.0  # of a cube at the height of success
DECAY = 20.0  # per m
FIRM = 0.012  # m from the grasp point: on the table, a pinch at the cube's edge is no grasp
STOPPED_SHORT = 0.1  # rad: fingers that far from shut have something between them


def measure_lift(distances: Array, rises: Array) -> tuple[Array, Array]:
    """The potential rises as the hand nears an object, and as the object rises."""
    return 2 * np.minimum(rises, HEIGHT) - distances, (rises >= HEIGHT) & (distances < IN_HAND)


def _rises(cell: Cell, worlds: Array) -> Array:
    return np.asarray(worlds["object_pose"][:, 2] - rest_heights(cell, worlds))


def _sparse(cell: Cell, outcome: Outcome) -> Array:
    return np.where(outcome.success, FOR_SUCCESS, FOR_STEP)


def _penalised(cell: Cell, outcome: Outcome) -> Array:
    is_redundant = outcome.grips == np.where(outcome.was_closed, CLOSE_GRIP, OPEN_GRIP)
    return np.where(is_redundant & ~outcome.success, FOR_REDUNDANT_GRIP, _sparse(cell, outcome))


def _distance(cell: Cell, outcome: Outcome) -> Array:
    return np.asarray(FOR_SUCCESS * outcome.success + np.exp(-DECAY * object_distances(cell, outcome.worlds)))


def _shaped(cell: Cell, outcome: Outcome) -> Array:
    worlds = outcome.worlds
    is_stopped = worlds["fingers"].max(axis=1) < cell.arm.finger_closed - STOPPED_SHORT
    share = np.clip(_rises(cell, worlds) / HEIGHT, 0, 1)
    is_firm = object_distances(cell, worlds) < FIRM + share * (IN_HAND - FIRM)
    return np.asarray(_distance(cell, outcome) + (worlds["closed"] & is_stopped & is_firm) * (1 + FOR_HEIGHT * share))


class Lift(Task):
    default_actions = oracle_kind = "discrete"
    suites = suites.NAMES
    other_rewards = {"sparse": _sparse, "penalised": _penalised, "distance": _distance, "shaped": _shaped}
    has_sensor_verdict = True

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._oracle = Oracle(cell)

    def draw_for(self, suite: str, rng: np.random.Generator) -> Start:
        return self.draw_around_middle(rng, variety=0.0) if suite in suites.FIXED_STARTS else self.draw(rng)

    def measure(self, joints: Array, closed: Array, points: Array) -> tuple[Array, Array]:
        distances = np.linalg.norm(self.arm.grasp_points(joints) - points[:, 0], axis=1)
        return measure_lift(distances, points[:, 0, 2] - self.cell.rest_height)

    def measure_worlds(self, worlds: Array) -> tuple[Array, Array]:
        """A suite may have changed the cube's height."""
        return measure_lift(object_distances(self.cell, worlds), _rises(self.cell, worlds))

    def shaping(self, truth: Truth) -> Array:
        return grasp_potential(self.cell, truth.joints, truth.closed, truth.points[:, 0])

    def oracle(self, joints: Array, closed: Array, points: Array) -> Array:
        return self._oracle.scores(joints, closed, points[:, 0])

    def verdict(self, grasp: Array, positions: Array, sees_it_held: Callable[[], bool]) -> bool:
        joints, fingers = np.split(positions, [self.arm.joint_count])
        before, now = self.arm.grasp_points(np.array([grasp, joints]))[:, 2]
        if now - before < HEIGHT + SAG:
            return False
        grip = judge_grip(self.cell, fingers)
        return sees_it_held() if grip == Grip.UNSURE else grip == Grip.HOLDING

    def failure(self, episode: Episode) -> str:
        assert episode.points is not None
        travel = episode.points[:, 0] - episode.points[0, 0]
        is_raised = (travel[:, 2] > RAISED) & episode.gripper_closed
        if is_raised.any():
            return "dropped" if (travel[is_raised.argmax() :, 2] < RAISED / 2).any() else "timed out"
        if np.hypot(*travel[:, :2].T).max() > PUSHED:
            return "knocked"
        return "missed" if episode.gripper_closed.any() else "timed out"
