"""Counts the verdicts of the check before a trial, on Robox's frames with a webcam's noise. Prints a Markdown table."""

import argparse
import base64
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent.inference.policy import Policy
from mico_env.cell import Cell
from mico_env.robox.render import Renderer
from mico_env.robox.simulator import Robox
from mico_env.task import Task
from mico_env.vision.observation import observe
from mico_env.vision.pinhole import frame_pinhole
from mico_real_bringup.driver import HOME
from mico_real_bringup.mock.faults import Faults
from mico_real_bringup.trials.scene import Scene

SIDE = 192  # px of a frame. A webcam has more pixels to average its noise over
BORDER = 32  # px around it, for zooms that show more
AWAY = 5.0  # m: off the bench


class Change(NamedTuple):
    spoil: Callable[[Array], Array] = lambda frame: frame
    zoom: tuple[float, float] = (1, 1)  # across and down
    shift: tuple[float, float, float] = (0, 0, 0)  # m
    turn_deg: tuple[float, float, float] = (0, 0, 0)
    noise: float = Faults().noise
    cube: tuple[float, float] | None = None


CHANGES = {
    "As calibrated": Change(),
    "Five times the noise": Change(noise=5 * Faults().noise),
    "Exposure x0.6": Change(lambda frame: 0.6 * frame),
    "Moved 5 mm, turned 0.5°, zoomed 2 %": Change(zoom=(1.02, 1.02), shift=(0.005, 0, 0), turn_deg=(0.5, 0, 0)),
    "No cube": Change(cube=(0, AWAY)),
    "Moved 5 cm": Change(shift=(0.05, 0, 0)),
    "Turned 3°": Change(turn_deg=(0, 3, 0)),
    "Black": Change(lambda frame: 0 * frame),
    "Exposure x0.1": Change(lambda frame: 0.1 * frame),
    "Exposure x8": Change(lambda frame: 8.0 * frame),
    "Glare": Change(lambda frame: 200 + 0.2 * frame),
    "Paper over the lens": Change(lambda frame: cv2.blur(frame, (120, 120))),
    "Upper two thirds covered": Change(lambda frame: np.where(np.arange(SIDE)[:, None] < 128, 60, frame)),
    "Mirrored": Change(np.fliplr),
    "Flipped": Change(np.flipud),
    "Upside down": Change(np.flip),
    "Rolled 10°": Change(turn_deg=(0, 0, 10)),
    "Zoom x0.75": Change(zoom=(0.75, 0.75)),
    "Zoom x0.9": Change(zoom=(0.9, 0.9)),
    "Zoom x1.1": Change(zoom=(1.1, 1.1)),
    "Zoom x1.33": Change(zoom=(4 / 3, 4 / 3)),
    "16:9 squeezed into 4:3": Change(zoom=(0.75, 1)),
    "4:3 stretched to 16:9": Change(zoom=(4 / 3, 1)),
}


class Bench:
    """One lighting, background, start and cube."""

    def __init__(self, cell: Cell, seed: list[int]) -> None:
        self._cell = cell
        self._robox = Robox(cell, 1)
        self._rng = np.random.default_rng(seed)
        self.start, self._cube, _ = Task(cell).draw(self._rng)
        self._robox.reset(0, self.start, self._cube, self._rng)
        whole = SIDE + 2 * BORDER
        pinhole = frame_pinhole(cell.camera, SIDE, SIDE)._replace(center_x=whole / 2, center_y=whole / 2)
        self._renderer = Renderer(cell, pinhole, 1, whole, whole)

    def looks(self, poses: list[Array], change: Change) -> Iterator[tuple[Array, Array]]:
        worlds = self._robox.worlds
        looks = self._robox.looks
        looks["camera_shift"] = change.shift
        looks["camera_turn"] = np.radians(change.turn_deg)
        looks["camera_zoom"] = 1  # Robox's own zoom would leave the walls as they are
        looks["noise"] = 0
        looks["seed"] = looks["seed"] // 1 + np.abs([change.shift, change.turn_deg]).sum() / 100  # repaints the table
        worlds["object_pose"][0, :2] = change.cube or self._cube[:2]
        zoom = np.column_stack(
            [np.diag(change.zoom), (SIDE - 1) / 2 - np.multiply(change.zoom, (SIDE - 1) / 2 + BORDER)]
        )
        for joints in poses:
            worlds["joints"] = joints
            frame = change.spoil(cv2.warpAffine(self._renderer.render(worlds, looks)[0][0], zoom, (SIDE, SIDE)))
            frame = frame + change.noise * self._rng.standard_normal(frame.shape, np.float32)
            yield observe(frame.clip(0, 255).astype(np.uint8), self._cell.camera), joints

    def photo(self) -> str:
        """With the arm turned away."""
        ((observation, _),) = self.looks([self.start + (math.pi, 0, 0, 0, 0, 0)], Change(cube=(0, AWAY)))
        return base64.b64encode(observation.tobytes()).decode()


def verdicts(policy: Policy, changes: dict[str, Change], count: int, seed: int, photo: str) -> None:
    """Before it moves, the arm stands at Kinova's home pose or at a start pose, in turn."""
    cell = policy.cell
    scene = Scene(policy)
    counts = {name: (Counter[str](), Counter[str]()) for name in changes}
    for index in range(count):
        bench = Bench(cell, [seed, index])
        if photo != "none":
            taken = bench if photo == "true" else Bench(cell, [seed, index, 1])
            policy.cell = cell.model_copy(update={"bench_photo": taken.photo()})
            scene = Scene(policy)
        for name, change in changes.items():
            at_rest = scene.picture_problem(*next(bench.looks([HOME if index % 2 else bench.start], change)))
            in_all = at_rest or scene.problem(bench.looks([bench.start, *scene.second_looks], change))
            for counter, verdict in zip(counts[name], (at_rest, in_all), strict=True):
                counter[(verdict or "passes").partition(":")[0]] += 1
    print("| Change | Before any motion | Before the trial |\n|---|---|---|")
    for name, counters in counts.items():
        cells = ("; ".join(f"{verdict} {times}" for verdict, times in counter.most_common()) for counter in counters)
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=50, help="scenes for each change")
    parser.add_argument("--seed", type=int, default=1, help="the check was tuned on 0")
    parser.add_argument("--photo", choices=("none", "true", "stale"), default="none", help="the cell's bench_photo")
    parser.add_argument("--only", default="", metavar="REGEX", help="the changes to try")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    changes = {name: change for name, change in CHANGES.items() if re.search(arguments.only, name)}
    verdicts(Policy.load(), changes, arguments.count, arguments.seed, arguments.photo)


if __name__ == "__main__":
    main()
