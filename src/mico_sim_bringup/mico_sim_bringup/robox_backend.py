"""The back end on one Robox world."""

import numpy as np

from mico_description.vectors import Array
from mico_env.camera import frame_pinhole
from mico_env.cell import Cell
from mico_env.robox.appearance import draw_looks, redraw_looks
from mico_env.robox.motion import TICK
from mico_env.robox.props import Furniture, Prop
from mico_env.robox.render import Renderer
from mico_env.robox.simulator import Robox
from mico_interfaces.msg import Progress
from mico_nodes.node import LATCHED, run_node
from mico_sim_bringup.backend import Backend
from mico_sim_bringup.frames import frame_size


class RoboxSimulator:
    tick_seconds = TICK

    def __init__(self, cell: Cell, props: tuple[Prop, ...] = ()) -> None:
        self._robox = Robox(cell, 1, furniture=Furniture(props))
        self._robox.reset(
            0, np.radians(cell.start.joints_deg), np.array([*cell.area_center, 1, 0, 0, 0]), np.random.default_rng(0)
        )
        size = frame_size(cell.camera)
        self._renderer = Renderer(cell, frame_pinhole(cell.camera, *size), 1, *size)
        self._world, self.looks = self._robox.worlds[0], self._robox.looks
        self._rng = np.random.default_rng(0)
        self.training = False  # then every frame has a new look: a few dozen episodes' worth cannot teach the eye

    def tick(self, targets: Array) -> None:
        self._robox.tick(0, targets[:6], targets[6])

    def positions(self) -> Array:
        return np.concatenate((self._world["joints"], self._world["fingers"]))

    def object_pose(self) -> Array:
        return np.array(self._world["object_pose"])

    def frame(self) -> Array:
        redraw_looks(self._robox.looks, np.array([self.training]), self._rng)
        return np.asarray(self._renderer.render(self._robox.worlds, self._robox.looks)[0][0])

    def place_object(self, pose: Array, appearance: int) -> None:
        self._robox.place_object(0, pose)
        self._robox.looks[:] = draw_looks(np.random.default_rng(appearance), 1)

    def place_props(self, poses: Array) -> None:
        self._robox.place_props(0, poses)


class RoboxBackend(Backend):
    def make_simulator(self) -> RoboxSimulator:
        simulator = RoboxSimulator(self._task.cell, self._task.furniture.props)
        self.create_subscription(
            Progress, "progress", lambda p: setattr(simulator, "training", not p.finished), LATCHED
        )
        return simulator


def main() -> None:
    run_node(RoboxBackend)


if __name__ == "__main__":
    main()
