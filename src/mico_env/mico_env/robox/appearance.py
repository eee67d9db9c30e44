"""What Robox draws anew for each episode. A policy transfers as far as these ranges reach.

Shades run from black (0) to white (1). A look is a record with a field for each range.
"""

import math
from typing import NamedTuple

import numpy as np

from mico_description.arm import Arm
from mico_description.vectors import Array

CLUTTER_COUNT = 4
EACH_SHAPE = (-1,)  # of the arm


class Range(NamedTuple):
    """Drawn uniformly."""

    low: float
    high: float
    shape: tuple[int, ...] = ()


RANGES = {
    "camera_shift": Range(-0.012, 0.012, (3,)),  # m
    "camera_turn": Range(-math.radians(1.2), math.radians(1.2), (3,)),
    "camera_zoom": Range(0.98, 1.02),
    "blur": Range(0.9, 1.6),  # the width of an edge, in px of the observation
    "noise": Range(0, 0.025),
    "exposure": Range(0.55, 1.15),
    "light_azimuth": Range(0, math.tau),
    "light_elevation": Range(0.6, 1.5),
    "light_slope": Range(-0.3, 0.3, (2,)),  # of the brightness across the image
    "ambient": Range(0.35, 0.95),  # what an unlit face keeps
    "shadow": Range(-0.5, 0.65),  # what a shadow takes; none if negative
    "table_contrast": Range(0.2, 0.9),  # to the cube
    "table_edges": Range(0.15, 1.1, (4,)),  # m from the middle of the cube's area
    "table_yaw": Range(0, math.tau),
    "table_grain": Range(-0.1, 0.22),  # none if negative
    "table_grain_scale": Range(3, 7, (2,)),  # log of texels per metre, along and across
    "wall": Range(0.05, 1, (2,)),  # above and below the horizon
    "wall_horizon": Range(-0.6, 0.1),
    "wall_grain": Range(-0.3, 0.35),
    "clutter": Range(0, 1, (CLUTTER_COUNT, 6)),  # patches behind the table: place, size, angle, shade
    "arm": Range(0.02, 0.36),
    "fingers": Range(0.2, 0.8),
    "gloss": Range(0, 1),
    "link_shade": Range(0.75, 1.25, EACH_SHAPE),
    "link_thickness": Range(0.85, 1.12, EACH_SHAPE),
    "seed": Range(0, 2**30),
}

# Zero unless a suite sets them: a share of the exposure, and from 0 to 1 how much of `HAZE` is added.
HARSHNESS = ("brightening", "haze")
HAZE_BLUR = 0.6  # px
HAZE_NOISE = 0.015
HAZE_SHADOW = 0.5  # the least that a shadow then takes


class Appearance:
    """Draws looks for one arm."""

    def __init__(self, arm: Arm) -> None:
        shapes = [arm.shape_body.shape if span.shape == EACH_SHAPE else span.shape for span in RANGES.values()]
        drawn = [(name, "f8", shape) for name, shape in zip(RANGES, shapes, strict=True)]
        self.layout = np.dtype([*drawn, *((name, "f8") for name in HARSHNESS)])
        counts = list(map(math.prod, shapes))
        self._low = np.repeat([span.low for span in RANGES.values()], counts)
        self._high = np.repeat([span.high for span in RANGES.values()], counts)

    def _looks_at(self, shares: Array) -> Array:
        values = np.zeros((len(shares), len(self._low) + len(HARSHNESS)))
        values[:, : len(self._low)] = self._low + (self._high - self._low) * shares
        return values.view(self.layout)[:, 0]

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self._looks_at(rng.random((count, len(self._low))))

    def redraw(self, looks: Array, chosen: Array, rng: np.random.Generator) -> None:
        """Change the chosen looks in mid-episode. The camera stays where it is, as a real one does."""
        fresh = self.draw(rng, int(chosen.sum()))
        for name in ("camera_shift", "camera_turn", "camera_zoom", *HARSHNESS):
            fresh[name] = looks[name][chosen]
        looks[chosen] = fresh

    def plain(self, seed: Array) -> Array:
        """One look: the middle of each range, without texture, clutter, shadow, noise or the bench's photo."""
        looks = self._looks_at(np.full((1, len(self._low)), 0.5))
        looks["table_grain"] = looks["wall_grain"] = looks["shadow"] = looks["noise"] = 0
        looks["clutter"] = 1
        looks["seed"] = seed // 1 + 0.99  # a new seed repaints the backdrop
        return looks
