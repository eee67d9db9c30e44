"""Fits the camera's pose and lens to a recording, and judges the fit."""

from typing import NamedTuple

import numpy as np

from mico_description.vectors import Array
from mico_env.settings import InputError
from mico_real_bringup.calibration.frames import evenly_exposed, explained, shrunk, size_of
from mico_real_bringup.calibration.recording import Recording
from mico_real_bringup.calibration.refine import Edges, refine, solve_step
from mico_real_bringup.calibration.search import first_guesses
from mico_real_bringup.calibration.silhouette import Outline, arm_center, arm_shapes, silhouettes
from mico_real_bringup.calibration.view import View

COARSE_SIDE = 120  # px
FINE_PIXEL = 0.003  # m at the arm: the model's boxes and cylinders are no truer than this
COARSE_REACHES, FINE_REACHES = (8, 6, 4, 4), (8, 8, 6, 6, 5, 5, 5, 5)  # px
RESAMPLES = 40
PLACE_SIZE = 0.1  # m
CLEAR_EDGE = 0.3  # of strength
TOLERANCE = 2.0  # px between the outline and an edge that it agrees with
MIN_AGREEMENT = 0.38  # low, because a dark arm has no edge before dark clutter
MIN_EXPLAINED = 0.35
ODD_SHARE = 0.5
MIRROR_MARGIN = 1.02


class Fit(NamedTuple):
    view: View
    rivals: list[View]  # what other weightings of the outline give: their scatter is the fit's uncertainty
    edges: Edges
    agrees: Array  # for each outline point, whether the arm's edge is there
    frame_agreement: Array  # the share of those in each frame, NaN if the arm is out of it
    explained: float  # the share of the change between frames, where the model moves, that follows it
    merit: float  # the same over the whole frame, which ranks fits
    is_mirrored: bool = False  # then the rest describes the frames turned back

    @property
    def agreement(self) -> float:
        return float(self.agrees.sum() / max(len(self.agrees), 1))

    @property
    def odd_frames(self) -> Array:
        """The indices of the frames that fit far worse than the rest."""
        return np.flatnonzero(self.frame_agreement < ODD_SHARE * self.agreement)

    @property
    def is_good(self) -> bool:
        return self.agreement >= MIN_AGREEMENT and self.explained >= MIN_EXPLAINED


def _resampled(outline: Outline) -> Array:
    """(RESAMPLES, n) random weights. Points in one place share theirs, as they share the model's error there."""
    _, places = np.unique(outline.points // PLACE_SIZE, axis=0, return_inverse=True)
    return np.random.default_rng(0).exponential(size=(RESAMPLES, len(places)))[:, places.ravel()]


def _fit(frames: Array, shapes: Array) -> Fit | None:
    coarse, pivot = shrunk(frames, COARSE_SIDE), arm_center(shapes)
    views = [refine(guess, coarse, shapes, COARSE_REACHES, bends=False)[0] for guess in first_guesses(frames, shapes)]
    if not views:
        return None
    view = max(views, key=lambda view: explained(coarse, silhouettes(view, shapes, size_of(coarse)))[0])
    distance = np.linalg.norm(pivot - view.pose[:, 3])
    fine = shrunk(frames, max(round(distance / view.focal / FINE_PIXEL), COARSE_SIDE))
    view, edges = refine(view, fine, shapes, FINE_REACHES, bends=True)
    steps = solve_step(view, pivot, edges, size_of(fine), True, _resampled(edges.outline))
    rivals = [view.moved(step, pivot) for step in steps]
    is_clear = edges.strengths > CLEAR_EDGE
    swelling = np.median(edges.offsets[is_clear]) if is_clear.any() else 0
    merit, followed = explained(fine, silhouettes(view, shapes, size_of(fine)))
    agrees = is_clear & (np.abs(edges.offsets - swelling) < TOLERANCE)
    points, agreeing = (np.bincount(edges.outline.frames, weights, len(frames)) for weights in (None, agrees))
    return Fit(view, rivals, edges, agrees, agreeing / np.where(points > 0, points, np.nan), followed, merit)


def fit_camera(recording: Recording) -> Fit:
    """The best fit, however poor. A mirrored arm looks much like one seen from behind, so both are tried."""
    frames, shapes = evenly_exposed(recording.frames), arm_shapes(recording.poses)
    direct, mirrored = _fit(frames, shapes), _fit(frames[..., ::-1].copy(), shapes)
    if direct is None:
        raise InputError("poor fit: no arm moves in these frames; record it in view, in different poses")
    if mirrored is not None and mirrored.is_good and mirrored.merit > MIRROR_MARGIN * direct.merit:
        return mirrored._replace(is_mirrored=True)
    return direct
