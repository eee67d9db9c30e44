"""From a fit to a cell, or to the reason why there is none."""

import base64
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mico_env.calibration.bench import photograph, without_cube
from mico_env.calibration.crop import choose_crop
from mico_env.calibration.fit import Fit, Offsets
from mico_env.calibration.offsets import FIRST_JOINT, corrected
from mico_env.calibration.recording import Recording
from mico_env.calibration.view import Size, View
from mico_env.cell import Cell
from mico_env.feasibility import check_view
from mico_env.settings import InputError
from mico_env.vision.pinhole import observation_pinhole, project_all

MAX_UNCERTAINTY = 0.5  # px of the observation, as a standard deviation
MAX_ODD = 0.1  # the share of frames that may disagree with the rest
MAX_LISTED = 4  # frames in a message
MIN_OFFSETS_DEG = (1.5, 1.5, 2, 2, 3)  # from joint 2 to the last: the model's own error looks like offsets up to these
MAX_OFFSETS_DEG = (3, 3, 3, 3, 5)
SIGNIFICANT = 3  # standard deviations
MIN_OFFSET_EFFECT = 0.6  # px of the observation: fitting the offsets adds about this much error of its own
ADVICE = "check that each pose is its image's and that the camera stood still"


class Calibration(NamedTuple):
    cell: Cell
    agreement: float  # the share of the model's outline that lies on the arm's edges
    uncertainty: float  # px of the observation, in the worst corner of the cube's area
    contrast: float  # grey levels between the cube and the table
    odd_frames: list[str]  # the images that disagree with the rest
    misreading: str  # the clearest of the small joint offsets that the camera allows for, if it does

    def verdict(self) -> str:
        camera = self.cell.camera
        pinhole = observation_pinhole(camera)
        width = pinhole.focal * min(self.cell.object.size) / project_all(pinhole, self.cell.area_corners)[:, 2].max()
        odd = f", though little in {', '.join(self.odd_frames)}" if self.odd_frames else ""
        offset = f"It allows for small joint offsets: it seems that {self.misreading}.\n" if self.misreading else ""
        return (
            f"Good fit: {self.agreement:.0%} of the model's outline lies on the arm's edges{odd}.\n{offset}"
            f"The camera is at ({', '.join(f'{axis:.3f}' for axis in camera.position)}) m, "
            f"with a {camera.fov_deg:.1f}° lens and k1 = {camera.k1:.2f}.\n"
            f"The cube is {width:.1f} px wide and {self.contrast:.0f} grey levels from the table; "
            f"its area's place is uncertain by {self.uncertainty:.2f} px."
        )


def _scatter(cell: Cell, view: View, others: list[View]) -> float:
    """How far the other views put the worst corner of the cube's area, in px of the observation (RMS)."""
    corners = cell.area_corners
    size = (cell.camera.image.size, cell.camera.image.size)
    shifts = np.array([other.pixels(corners, size) - view.pixels(corners, size) for other in others])
    return float(np.sqrt((shifts**2).sum(axis=-1).mean(axis=0)).max() / cell.camera.crop.size)


def _misreading(offsets: Offsets, index: int) -> str:
    angle = np.degrees(offsets.angles[index])
    return f"joint {FIRST_JOINT + index} reads {abs(angle):.1f}° too {'high' if angle > 0 else 'low'}"


def _check_offsets(offsets: Offsets) -> None:
    limits = np.maximum(np.radians(MAX_OFFSETS_DEG), SIGNIFICANT * offsets.deviations)
    wrong = [_misreading(offsets, int(index)) for index in np.flatnonzero(np.abs(offsets.angles) > limits)]
    is_credible = offsets.fit.is_good and len(offsets.fit.odd_frames) <= MAX_ODD * len(offsets.fit.frame_agreement)
    if wrong and is_credible:
        raise InputError(
            f"{' and '.join(wrong)}, so the hand is not where the arm believes; set the actuator's zero, "
            "or check how poses.csv was made, and record again"
        )


def _small_offset(cell: Cell, view: View, offsets: Offsets) -> str:
    """The clearest misreading, if the camera that allows for the offsets is the better one."""
    clarities = np.abs(offsets.angles) / np.radians(MIN_OFFSETS_DEG)
    if clarities.max() < 1 or not offsets.fit.is_good or _scatter(cell, view, [offsets.fit.view]) < MIN_OFFSET_EFFECT:
        return ""
    return _misreading(offsets, int(clarities.argmax()))


def _check_agreement(fit: Fit, names: list[str]) -> list[str]:
    """Returns the frames that disagree with the rest, if they do no harm."""
    odd = [names[index] for index in fit.odd_frames]
    if names[-1] in odd or len(odd) > MAX_ODD * len(names):  # only the last shows where the camera now stands
        listed = ", ".join(odd if len(odd) <= MAX_LISTED else [*odd[: MAX_LISTED - 1], "...", odd[-1]])
        raise InputError(f"poor fit: the arm is out of place in {len(odd)} of {len(names)} frames ({listed}); {ADVICE}")
    if not fit.is_good:
        raise InputError(
            f"poor fit: {fit.agreement:.0%} of the model's outline lies on edges, and it explains {fit.explained:.0%} "
            f"of the motion; {ADVICE}"
        )
    return odd


def _seen_from(view: View, base: Cell, size: Size) -> Cell:
    cell = base.model_copy(update={"camera": view.camera(base.camera)})
    cell = cell.model_copy(update={"camera": cell.camera.model_copy(update={"crop": choose_crop(cell, size)})})
    check_view(cell)
    return cell


def calibrate(base: Cell, recording: Recording, fit: Fit) -> Calibration:
    """`base` with the fitted camera, a crop and the bench's photo."""
    if fit.is_mirrored:
        raise InputError("the image is mirrored: turn the camera's flip off and record again")
    offsets = fit.offsets
    if offsets:
        _check_offsets(offsets)
    odd = _check_agreement(fit, recording.names)
    cell = _seen_from(fit.view, base, recording.size)
    misreading = _small_offset(cell, fit.view, offsets) if offsets else ""
    if offsets and misreading:
        fit = offsets.fit
        joints = corrected(recording.posed_arm, offsets.angles).joints
        recording = recording._replace(episode=replace(recording.episode, joints=joints))
        cell = _seen_from(fit.view, base, recording.size)
    uncertainty = _scatter(cell, fit.view, fit.rivals)
    if not uncertainty <= MAX_UNCERTAINTY:
        raise InputError(
            f"poor fit: the cube's area is uncertain by {uncertainty:.1f} px, over {MAX_UNCERTAINTY}; "
            "record more poses, further apart, some with the hand near the table"
        )
    photo, contrast = without_cube(photograph(recording, fit.view, cell.camera), cell)
    cell = cell.model_copy(update={"bench_photo": base64.b64encode(photo.tobytes()).decode()})
    return Calibration(cell, fit.agreement, uncertainty, contrast, odd, misreading)
