"""The suites: what an episode varies, and by how much. The other modules here make it so in a world."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mico_env.settings import InputError

Levels = dict[str, float]  # the variations of one episode


class Scale(NamedTuple):
    unit: str
    levels: tuple[float, ...]  # of a report's curve. Any level between the first and the last may be asked for
    hardest: tuple[float, ...]  # what the suite's bare name draws from


SCALES = {
    "height": Scale("times the object's", (0.7, 0.85, 1.15, 1.3), (0.7, 1.3)),
    "depth": Scale("times the object's", (0.7, 0.85, 1.15, 1.3), (0.7, 1.3)),
    "distractors": Scale("objects", (0, 1, 2, 3, 5), (5,)),
    "area": Scale("times the cell's", (1, 1.5, 2.25), (2.25,)),
    "camera": Scale("m moved, and 50° per m turned", (0, 0.05, 0.1), (0.1,)),
    "lighting": Scale("change of brightness", (-0.4, -0.2, 0.2, 0.4), (-0.4, 0.4)),
}
SWITCHES = ("sphere", "cylinder", "knocked", "dropped")
PLAIN = ("varied", "static")  # those that every back end can stage
FIXED_STARTS = ("static", "above", "upright")
TESTS = ("varied", "static", *SWITCHES, *SCALES)
NAMES = (*TESTS, "above", "upright", "mixed")

# Suite `mixed` takes at most one from each row, with these chances.
MIX = (
    {"height": 0.2, "depth": 0.2, "sphere": 0.12, "cylinder": 0.12},
    {"distractors": 0.45},
    {"area": 0.5},
    {"camera": 0.45},
    {"lighting": 0.3},
    {"knocked": 0.1, "dropped": 0.1},
)
HARDEST_SHARE = 0.4  # of a variation's episodes in `mixed`; the rest are uniform over its scale


def _mixed(rng: np.random.Generator) -> Levels:
    levels: Levels = {}
    for row in MIX:
        if name := str(rng.choice([*row, ""], p=[*row.values(), 1 - sum(row.values())])):
            scale = SCALES.get(name, Scale("", (1,), (1,)))
            is_hardest = rng.random() < HARDEST_SHARE
            levels[name] = rng.choice(scale.hardest) if is_hardest else rng.uniform(scale.levels[0], scale.levels[-1])
    return levels


@dataclass(frozen=True)
class Suite:
    name: str
    level: float | None = None

    @classmethod
    def parse(cls, text: str) -> Suite:
        """From NAME or NAME=LEVEL."""
        name, has_level, level = text.partition("=")
        if name not in NAMES:
            raise InputError(f"unknown suite {name!r}; the suites are {', '.join(NAMES)}")
        if not has_level:
            return cls(name)
        if name not in SCALES:
            raise InputError(f"suite {name} has no levels")
        low, *_, high = SCALES[name].levels
        try:
            value = float(level)
        except ValueError:
            value = np.nan
        if not low <= value <= high or (name == "distractors" and value % 1):
            raise InputError(f"suite {name} takes a level from {low} to {high} {SCALES[name].unit}, got {level!r}")
        return cls(name, value)

    def draw(self, rng: np.random.Generator) -> Levels:
        if self.name == "mixed":
            return _mixed(rng)
        if self.name in SCALES:
            return {self.name: rng.choice(SCALES[self.name].hardest) if self.level is None else self.level}
        return {} if self.name in PLAIN else {self.name: 1.0}
