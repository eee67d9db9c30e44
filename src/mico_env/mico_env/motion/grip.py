"""What the hand holds, judged from the fingers and the arm's pose alone, and the room that this leaves."""

import enum
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mico_description.arm import Arm
from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.motion.limits import CAUSES, SELF, TABLE, WORKSPACE, Limits, gap_to_trunk, lower_by_arm, lower_by_boxes

CLOSED_BEYOND = 0.5  # rad: fingers short of this hold nothing that fits the task
OFF_CENTRE = 0.08  # of its way from `empty` to `holding`: the least that a cube stops the further finger by
LOPSIDED = 0.4  # of that way: a finger that lags this much is blocked, and a cube beside it may leave the other free
PICKED_WITHIN = 0.04  # m: a cube that is gripped this near its resting height lies on the table
TRACKING = 0.004  # m kept from the boxes and the arm itself, as from the table: no arm follows its path exactly
CUBE_GIVE = 0.002  # m that a held cube may seem to sink into the table, since it starts out touching it


class Grip(enum.Enum):
    OPEN = enum.auto()
    HOLDING = enum.auto()
    EMPTY = enum.auto()
    UNSURE = enum.auto()  # one finger is shut and the other is not

    @property
    def may_hold(self) -> bool:
        return self in (Grip.HOLDING, Grip.UNSURE)


def judge_grip(cell: Cell, fingers: Array) -> Grip:
    """From two settled angles. The further finger decides: the other may be blocked by something else."""
    if fingers.max() < CLOSED_BEYOND:
        return Grip.OPEN
    empty = cell.gripper.empty
    holding = cell.gripper.holding
    if fingers.max() < empty - OFF_CENTRE * (empty - holding):
        return Grip.HOLDING
    return Grip.UNSURE if np.ptp(fingers) > LOPSIDED * (empty - holding) else Grip.EMPTY


def _yaw(pose: Array) -> float:
    return float(np.arctan2(pose[1, 0], pose[0, 0]))


def hand_at(cell: Cell, point: Array) -> Array:
    """4x4: the hand pointing straight down with its grasp point at `point`, turned as in the middle start pose."""
    hand = cell.arm.hand_pose(cell.start_joints)
    hand[:3, :3] = Rotation.from_euler("xz", (np.pi, _yaw(hand))).as_matrix()
    hand[:3, 3] = np.add(point, (0, 0, cell.arm.grasp_depth))
    return hand


def cube_in_hand(cell: Cell, joints: Array) -> Array:
    """4x4: where a cube that is gripped at `joints` sits in the hand's frame."""
    hand = cell.arm.hand_pose(joints)
    cube = np.eye(4)
    x, y, z = cell.arm.grasp_points(joints[None])[0]
    if abs(z - cell.rest_height) > PICKED_WITHIN:
        cube[2, 3] = cell.arm.grasp_depth
        return cube
    cube[:3, :3] = Rotation.from_euler("z", _yaw(hand)).as_matrix()  # the fingers turn a face towards themselves
    cube[:3, 3] = x, y, cell.rest_height
    return np.asarray(np.linalg.inv(hand) @ cube)


class Load(NamedTuple):
    """What the open and closed hand of `check_step` leaves out: the fingers as they are, and a held cube."""

    arm: Arm
    fingers: Array
    cube: Array | None  # from `cube_in_hand`
    cube_size: tuple[float, float, float]

    def clearances(self, limits: Limits, joints: Array) -> Array:
        """(2, causes): as `limits.clearances`, of the arm and of the cube."""
        room = np.full((2, len(CAUSES)), np.inf)
        bodies = self.arm.body_poses(joints)
        for finger in self.fingers:  # either may end up where the other is
            lower_by_arm(limits, bodies, np.full(len(self.fingers), float(finger)), room[0])
        if self.cube is not None:
            pose = self.arm.hand_pose(joints) @ self.cube
            half = np.array([max(self.cube_size[:2])] * 2 + [self.cube_size[2]]) / 2  # either side may face the fingers
            center = tuple(pose[:3, 3])
            extent = tuple(np.abs(pose[:3, :3]) @ half)
            lower_by_boxes(limits, center, extent, room[1])
            room[1, TABLE] = center[2] - extent[2] - limits.table + CUBE_GIVE
            room[1, SELF] = gap_to_trunk(limits.arms[0], bodies, center, self.arm.joint_count) - np.linalg.norm(half)
        room[:, WORKSPACE:] -= TRACKING
        return room
