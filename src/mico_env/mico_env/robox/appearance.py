"""What Robox draws anew for each episode. A policy transfers as far as these ranges reach.

Shades run from black (0) to white (1). The renderer is compiled against the layout of `LOOK`.
"""

import math

import numpy as np

from mico_description.arm import SHAPE_COUNT
from mico_description.vectors import Array

CLUTTER_COUNT = 4

# name: (low, high, shape), each drawn uniformly
RANGES: dict[str, tuple[float, float, tuple[int, ...]]] = {
    "camera_shift": (-0.012, 0.012, (3,)),  # m
    "camera_turn": (-math.radians(1.2), math.radians(1.2), (3,)),
    "camera_zoom": (0.98, 1.02, ()),
    "blur": (0.9, 1.6, ()),  # the width of an edge, in px of the observation
    "noise": (0, 0.025, ()),
    "exposure": (0.55, 1.15, ()),
    "light_azimuth": (0, math.tau, ()),
    "light_elevation": (0.6, 1.5, ()),
    "light_slope": (-0.3, 0.3, (2,)),  # of the brightness across the image
    "ambient": (0.35, 0.95, ()),  # what an unlit face keeps
    "shadow": (-0.5, 0.65, ()),  # what a shadow takes; none if negative
    "table_contrast": (0.2, 0.9, ()),  # to the cube
    "table_edges": (0.15, 1.1, (4,)),  # m from the middle of the cube's area
    "table_yaw": (0, math.tau, ()),
    "table_grain": (-0.1, 0.22, ()),  # none if negative
    "table_grain_scale": (3, 7, (2,)),  # log of texels per metre, along and across
    "wall": (0.05, 1, (2,)),  # above and below the horizon
    "wall_horizon": (-0.6, 0.1, ()),
    "wall_grain": (-0.3, 0.35, ()),
    "clutter": (0, 1, (CLUTTER_COUNT, 6)),  # patches behind the table: place, size, angle, shade
    "arm": (0.02, 0.36, ()),
    "fingers": (0.2, 0.8, ()),
    "gloss": (0, 1, ()),
    "link_shade": (0.75, 1.25, (SHAPE_COUNT,)),
    "link_thickness": (0.85, 1.12, (SHAPE_COUNT,)),
    "seed": (0, 2**30, ()),
}

# Zero unless a suite sets them: a share of the exposure, and from 0 to 1 how much of `HAZE` is added.
HARSHNESS = ("brightening", "haze")
HAZE_BLUR, HAZE_NOISE, HAZE_SHADOW = 0.6, 0.015, 0.5  # the last is the least that a shadow then takes

LOOK = np.dtype(
    [*((name, "f8", shape) for name, (_, _, shape) in RANGES.items()), *((name, "f8") for name in HARSHNESS)]
)
_LOW, _HIGH = np.repeat([r[:2] for r in RANGES.values()], [math.prod(r[2]) for r in RANGES.values()], axis=0).T


def _looks_at(shares: Array) -> Array:
    values = np.zeros((len(shares), len(_LOW) + len(HARSHNESS)))
    values[:, : len(_LOW)] = _LOW + (_HIGH - _LOW) * shares
    return values.view(LOOK)[:, 0]


def draw_looks(rng: np.random.Generator, count: int) -> Array:
    return _looks_at(rng.random((count, len(_LOW))))


def redraw_looks(looks: Array, chosen: Array, rng: np.random.Generator) -> None:
    """Change the chosen looks in mid-episode. The camera stays where it is, as a real one does."""
    fresh = draw_looks(rng, int(chosen.sum()))
    for name in ("camera_shift", "camera_turn", "camera_zoom", *HARSHNESS):
        fresh[name] = looks[name][chosen]
    looks[chosen] = fresh


def plain_look(seed: Array) -> Array:
    """One look: the middle of each range, without texture, clutter, shadow, noise or the bench's photo."""
    looks = _looks_at(np.full((1, len(_LOW)), 0.5))
    looks["table_grain"] = looks["wall_grain"] = looks["shadow"] = looks["noise"] = 0
    looks["clutter"], looks["seed"] = 1, seed // 1 + 0.99  # a new seed repaints the backdrop
    return looks
