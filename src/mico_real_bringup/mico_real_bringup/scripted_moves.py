"""Moves that a physical arm makes between the policy's: to a pose, down to the table, and putting the cube there."""

import numpy as np
from scipy.spatial.transform import Rotation

from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.motion.grip import Grip, cube_in_hand, hand_at, judge_grip
from mico_env.motion.paths import reach
from mico_env.specs import KEEP_GRIP, OPEN_GRIP
from mico_interfaces.msg import StepResult
from mico_nodes.mover import Mover
from mico_real_bringup.driver import ARM, HOME, JOINTS
from mico_real_bringup.supervised import HaltedError, Supervised

ABOVE = 0.06  # m from which the hand comes straight down
DROPS = np.arange(0.002, 0.05, 0.004)  # m that a cube may fall, from the gentlest on
SLID = 0.012  # m more, since a cube slides towards the fingertips: better to drop it than to press it on the table
STILL_TIMEOUT = 30.0  # s


class ScriptedMoves:
    def __init__(self, node: Supervised, mover: Mover, cell: Cell) -> None:
        self._node = node
        self._mover = mover
        self._cell = cell
        self.start_pose = cell.start_joints
        reach(ARM, self.start_pose, hand_at(cell, np.array(cell.area_center)))  # compile now, not once the arm is armed
        cube_in_hand(cell, self.start_pose)

    @property
    def joints(self) -> Array:
        return self._node.positions[:JOINTS]

    @property
    def grip(self) -> Grip:
        return judge_grip(self._cell, self._node.positions[JOINTS:])

    def attempt(self, joints: Array, grip: int = KEEP_GRIP, regrip: bool = False) -> StepResult:
        """A refusal is returned, and a failure halts."""
        self._node.wait_until(lambda: not self._node.status.moving, STILL_TIMEOUT, "the arm to come to rest")
        result = self._mover.move(joints, grip, regrip=regrip)
        if result.outcome == StepResult.FAILED:
            raise HaltedError(result.reason.removeprefix("halted: "))
        return result

    def go(self, joints: Array, grip: int = KEEP_GRIP, regrip: bool = False) -> StepResult:
        result = self.attempt(joints, grip, regrip)
        if result.outcome == StepResult.REFUSED and self.attempt(self.start_pose).outcome == StepResult.DONE:
            result = self.attempt(joints, grip, regrip)
        if result.outcome == StepResult.REFUSED:
            raise HaltedError(f"no safe path, {result.reason}: move the arm clear with its joystick")
        return result

    def rise(self) -> None:
        """Straight up from near the table, so that the fingers do not sweep the cube away."""
        hand = ARM.hand_pose(self.joints)
        if hand[2, 3] < self._cell.table.height + self._cell.object.size[2] + ABOVE:
            hand[2, 3] += ABOVE
            if (higher := reach(ARM, self.joints, hand)) is not None:
                self.attempt(higher)

    def lower(self, hand: Array, grip: int) -> bool:
        """Bring the hand down from above to the pose `hand`, or as near as the limits allow, and work the gripper."""

        def arrives(height: float, grip: int) -> bool:
            raised = hand.copy()
            raised[2, 3] += height
            joints = reach(ARM, self.start_pose, raised)
            return joints is not None and self.attempt(joints, grip).outcome == StepResult.DONE

        return arrives(ABOVE, KEEP_GRIP) and any(arrives(drop, grip) for drop in DROPS)

    def set_down(self, place: Array, turn: float, grasp: Array | None) -> None:
        """Put the cube at `place` (x, y), turned by `turn`. `grasp` is the joints that picked it up, if known."""
        self.rise()  # after a halt the hand may be anywhere
        spot = np.array([*place, self._cell.rest_height + SLID])
        hands = [hand_at(self._cell, spot)]
        if grasp is not None:  # tilted as it was then, the hand puts the cube down flat
            in_hand = cube_in_hand(self._cell, grasp)
            cube = ARM.hand_pose(grasp) @ in_hand
            cube[:3, :3] = Rotation.from_euler("z", turn).as_matrix() @ cube[:3, :3]
            cube[:3, 3] = spot
            hands.insert(0, cube @ np.linalg.inv(in_hand))
        if not any(self.lower(hand, OPEN_GRIP) for hand in hands):
            raise HaltedError("no safe way to set the cube down: hold it, and press R to release it")

    def rest(self) -> None:
        """At Kinova's home pose, if the cell has room for it. The driver's own homing checks nothing, and may lie."""
        self.rise()
        self.go(self.start_pose, OPEN_GRIP)
        self.attempt(HOME)
