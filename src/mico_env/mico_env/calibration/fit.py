"""Fits the camera's pose and lens to a recording, and judges the fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mico_description.vectors import Array
from mico_env.calibration.frames import evenly_exposed, explained, shrunk, size_of
from mico_env.calibration.offsets import Round, corrected, fit_offsets
from mico_env.calibration.recording import Recording
from mico_env.calibration.refine import Edges, refine, resampled, solve_step
from mico_env.calibration.search import first_guesses
from mico_env.calibration.silhouette import PosedArm, silhouettes
from mico_env.calibration.tripod import check_stillness
from mico_env.calibration.view import FREEDOMS, View
from mico_env.settings import InputError

COARSE_SIDE = 120  # px
FINE_PIXEL = 0.003  # m at the arm: the model's boxes and cylinders are no truer than this
COARSE_REACHES = (8, 6, 4, 4)  # px
FINE_REACHES = (8, 8, 6, 6, 5, 5, 5, 5)  # px
CLEAR_EDGE = 0.3  # of strength
TOLERANCE = 2.0  # px between the outline and an edge that it agrees with
MIN_AGREEMENT = 0.38  # low, because a dark arm has no edge before dark clutter
MIN_EXPLAINED = 0.35
ODD_SHARE = 0.5
MIRROR_MARGIN = 1.02


class Offsets(NamedTuple):
    angles: Array  # rad by which each joint but the first reads too high
    deviations: Array  # rad: the standard deviation of each
    fit: Fit  # to the readings less the angles


class Fit(NamedTuple):
    view: View
    rivals: list[View]  # what other weightings of the outline give: their scatter is the fit's uncertainty
    edges: Edges
    agrees: Array  # for each outline point, whether the arm's edge is there
    frame_agreement: Array  # the share of those in each frame, NaN if the arm is out of it
    explained: float  # the share of the change between frames, where the model moves, that follows it
    merit: float  # the same over the whole frame, which ranks fits
    is_mirrored: bool = False  # then the rest describes the frames turned back
    offsets: Offsets | None = None  # what is found if the joints' readings are not trusted

    @property
    def agreement(self) -> float:
        return float(self.agrees.sum() / max(len(self.agrees), 1))

    @property
    def odd_frames(self) -> Array:
        """The indices of the frames that fit far worse than the better ones."""
        return np.flatnonzero(self.frame_agreement < ODD_SHARE * np.quantile(np.nan_to_num(self.frame_agreement), 0.75))

    @property
    def is_good(self) -> bool:
        return self.agreement >= MIN_AGREEMENT and self.explained >= MIN_EXPLAINED


def _fine(frames: Array, view: View, posed: PosedArm) -> Array:
    distance = np.linalg.norm(posed.center - view.pose[:, 3])
    return shrunk(frames, max(round(distance / view.focal / FINE_PIXEL), COARSE_SIDE))


def _judged(view: View, frames: Array, posed: PosedArm, edges: Edges, steps: Array) -> Fit:
    """`steps` are those that resampling the edges gives."""
    rivals = [view.moved(step, posed.center) for step in steps]
    is_clear = edges.strengths > CLEAR_EDGE
    swelling = np.median(edges.offsets[is_clear]) if is_clear.any() else 0
    merit, followed = explained(frames, silhouettes(view, posed, size_of(frames)))
    agrees = is_clear & (np.abs(edges.offsets - swelling) < TOLERANCE)
    points, agreeing = (np.bincount(edges.outline.frames, weights, len(frames)) for weights in (None, agrees))
    return Fit(view, rivals, edges, agrees, agreeing / np.where(points > 0, points, np.nan), followed, merit)


def _fit(frames: Array, posed: PosedArm) -> Fit | None:
    coarse = shrunk(frames, COARSE_SIDE)
    views = [refine(guess, coarse, posed, COARSE_REACHES, bends=False)[0] for guess in first_guesses(frames, posed)]
    if not views:
        return None
    view = max(views, key=lambda view: explained(coarse, silhouettes(view, posed, size_of(coarse)))[0])
    fine = _fine(frames, view, posed)
    view, edges = refine(view, fine, posed, FINE_REACHES, bends=True)
    steps = solve_step(view, posed, edges, size_of(fine), True, resampled(edges.outline))
    return _judged(view, fine, posed, edges, steps)


def _with_offsets(view: View, frames: Array, posed: PosedArm) -> Offsets:
    coarse = shrunk(frames, COARSE_SIDE)
    fine = _fine(frames, view, posed)
    rounds = [Round(coarse, reach) for reach in COARSE_REACHES[1:-1]] + [
        Round(fine, reach) for reach in FINE_REACHES[3:-2]
    ]
    view, angles, edges, steps = fit_offsets(view, posed, rounds)
    fit = _judged(view, fine, corrected(posed, angles), edges, steps)
    return Offsets(angles, steps[:, FREEDOMS:].std(axis=0), fit)


def fit_camera(recording: Recording, say: Callable[[str], None] = lambda _: None) -> Fit:
    """The best fit, however poor. A mirrored arm looks much like one seen from behind, so both are tried."""
    check_stillness(recording)
    frames = evenly_exposed(recording.frames)
    posed = recording.posed_arm
    say(f"Fitting the camera to {len(frames)} frames. The first time, this compiles for up to a minute.")
    if (direct := _fit(frames, posed)) is None:
        raise InputError("poor fit: no arm moves in these frames; record it in view, in different poses")
    say("Checking whether the frames are mirrored.")
    mirrored = _fit(frames[..., ::-1].copy(), posed)
    if mirrored is not None and mirrored.is_good and mirrored.merit > MIRROR_MARGIN * direct.merit:
        return mirrored._replace(is_mirrored=True)
    say("Checking the joints' readings.")
    return direct._replace(offsets=_with_offsets(direct.view, frames, posed))
