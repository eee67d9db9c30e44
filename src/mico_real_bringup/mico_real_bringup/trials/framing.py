"""Whether a picture is framed as in calibration, or mirrored, turned, zoomed or stretched.

The arm's model gives the edges that the picture should have at the present joints, and the cell's photo, if it has one,
those of the bench. Each way to frame them is slid over the picture's edges, so that a tripod that was merely turned
passes for none of the wrong ones.
"""

from typing import NamedTuple

import cv2
import numpy as np

from mico_description.vectors import Array
from mico_env.calibration.frames import DARK
from mico_env.calibration.silhouette import PosedArm, paint_arms
from mico_env.cell import Cell
from mico_env.robox.backdrop import read_photo
from mico_env.vision.pinhole import observation_pinhole

BORDER = 32  # px around the observation in which the model is drawn too, for framings that show more
SLIDE = 8  # px
BLUR = 1.3  # px: the width of the model's edges
CLEAR_SLOPE = 0.15  # of the brightness nearby, per px: steeper edges count little more
NEARBY = (7, 7)  # px
MIN_EDGES = 30  # px of clear edge: a model with fewer in view could match anything
MIN_PRESENT = 0.37  # the share of a wrong framing's edges that must show: any straight line supplies fewer
MIN_BENCH = 0.25  # the share of the picture's edges that the photo must explain, to count
MIN_RIGHT = 0.03  # the share of each look's edges that the right framing must explain, to be confirmed
LEAD = 1.15  # a wrong framing is named when it matches this many times as well as the right one,
MARGIN = 0.02  # and explains this share of the edges more

UNDO = "undo that in the camera's settings"
RESTORE = "or run calibrate.launch.py and train again"


class Framing(NamedTuple):
    matrix: Array  # 2x2, about the principal point
    problem: str = ""


def _turn(degrees: float) -> Array:
    return np.asarray(cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2])


def _rolled(degrees: float) -> Framing:
    problem = f"the camera has moved: the picture is turned by about {abs(degrees)}°. Put the tripod back, {RESTORE}"
    return Framing(_turn(degrees), problem)


def _zoomed(zoom: float) -> Framing:
    problem = (
        f"the field of view has changed: things show about {zoom:.1f} times as large. "
        f"Restore the camera's zoom, resolution and distance, {RESTORE}"
    )
    return Framing(zoom * np.eye(2), problem)


def _stretched(across: float, down: float) -> Framing:
    problem = (
        f"the aspect ratio has changed: things show too {'wide' if across > down else 'narrow'}. "
        f"Restore the camera's resolution, {RESTORE}"
    )
    return Framing(np.diag([across, down]), problem)


RIGHT = [Framing(zoom * _turn(degrees)) for zoom, degrees in ((1, 0), (0.97, 0), (1.03, 0), (1, -2), (1, 2))]
ASPECTS = (4 / 3) ** np.array([-1, -0.5, 0.5, 1])  # 16:9 is 4/3 of 4:3
WRONG = [
    Framing(np.diag([-1, 1]), f"the picture is mirrored: {UNDO}"),
    Framing(np.diag([1, -1]), f"the picture is flipped top to bottom: {UNDO}"),
    Framing(_turn(180), f"the picture is upside down: {UNDO}"),
    *(_rolled(sign * degrees) for degrees in (6, 10, 15, 20) for sign in (-1, 1)),
    *(_zoomed(zoom) for zoom in (*0.91 / 1.07 ** np.arange(8), *1.1 * 1.07 ** np.arange(10))),
    *(_stretched(aspect, 1) for aspect in ASPECTS),
    *(_stretched(1, aspect) for aspect in ASPECTS),
]


def edges(image: Array) -> Array:
    """(height, width, 2): each pixel's edge as a vector at most 1 long, whatever the exposure.

    It points at twice the edge's angle, so it is the same whether the arm is darker or lighter than what is behind it.
    """
    levels = image.astype(np.float32)
    brightness = cv2.blur(levels, NEARBY) + DARK  # slopes of the logarithm would make a black arm look thinner
    x, y = (cv2.Sobel(levels, -1, right, down, scale=1 / 8) / brightness for right, down in ((1, 0), (0, 1)))
    return np.asarray(np.dstack([x**2 - y**2, 2 * x * y]) / (x**2 + y**2 + CLEAR_SLOPE**2)[..., None])


def _matches(seen: Array, framed: list[Array]) -> Array:
    """The share of the seen edges that the expected ones explain, in each framing at its best slide."""
    padded = np.pad(seen, ((SLIDE, SLIDE), (SLIDE, SLIDE), (0, 0)))
    overlaps = np.array([cv2.matchTemplate(padded, expected, cv2.TM_CCORR).max() for expected in framed]).clip(0)
    amounts = (np.array(framed) ** 2).sum(axis=(1, 2, 3))
    is_telling = (np.minimum(amounts, amounts[0]) >= MIN_EDGES) & (overlaps > MIN_PRESENT * amounts)
    is_telling[: len(RIGHT)] = True
    return np.asarray(is_telling * overlaps**2 / np.maximum(amounts * (seen**2).sum(), MIN_EDGES**2))


class Framings:
    def __init__(self, cell: Cell) -> None:
        self._model = cell.arm
        self._size = cell.camera.image.size
        pinhole = observation_pinhole(cell.camera)
        self._pinhole = pinhole._replace(center_x=pinhole.center_x + BORDER, center_y=pinhole.center_y + BORDER)
        center = np.array([pinhole.center_x, pinhole.center_y]) - 0.5  # OpenCV counts from the first pixel's middle
        self._warps = [np.column_stack([matrix, center - matrix @ (center + BORDER)]) for matrix, _ in RIGHT + WRONG]
        self._benches = []
        if cell.bench_photo:
            photos = self._framed(np.pad(255 * read_photo(cell), BORDER, mode="edge"))
            extents = self._framed(np.pad(np.ones_like(read_photo(cell)), BORDER))
            self._benches = [edges(photo) * extent[..., None] for photo, extent in zip(photos, extents, strict=True)]

    def _framed(self, image: Array) -> list[Array]:
        size = self._size, self._size
        return [cv2.warpAffine(image, warp, size, borderMode=cv2.BORDER_REPLICATE) for warp in self._warps]

    def _arm(self, joints: Array) -> Array:
        posed = PosedArm(self._model, joints[None], self._model.finger_sweep[:1])
        return np.asarray(paint_arms(self._pinhole, posed, (self._size + 2 * BORDER,) * 2, BLUR)[0])

    def outline(self, joints: Array) -> Array:
        """The mask of the observation's pixels at which the arm should have an edge."""
        gradient = cv2.morphologyEx(self._arm(joints), cv2.MORPH_GRADIENT, np.ones((3, 3)))
        return gradient[BORDER:-BORDER, BORDER:-BORDER] > 0.5

    def matches(self, observation: Array, joints: Array) -> Array:
        """How well each of RIGHT and WRONG explains the observation. Those of several looks add up."""
        arms = self._framed(self._arm(joints))
        seen = edges(observation)
        matches = _matches(seen, [edges(100 - 50 * arm) for arm in arms])  # dark on grey
        if not self._benches:
            return matches
        bench = _matches(seen, [bench * (1 - arm[..., None]) for bench, arm in zip(self._benches, arms, strict=True)])
        # The bench may have been rearranged since its photo, which therefore never overrules the arm.
        is_allowed = matches + MARGIN / 2 > matches[: len(RIGHT)].max()
        return np.asarray(matches + bench * (is_allowed & (bench > MIN_BENCH)))


def is_right(matches: Array, looks: int) -> bool:
    """False also where the arm is too faint for its edges to tell."""
    return bool(matches.argmax() < len(RIGHT) and matches.max() >= looks * MIN_RIGHT)


def wrong_framing(matches: Array) -> str | None:
    """None also where the matches leave it open."""
    right, wrong = np.split(matches, [len(RIGHT)])
    return WRONG[wrong.argmax()].problem if wrong.max() > LEAD * right.max() + MARGIN else None
