"""From a fit to a cell, or to the reason why there is none."""

import base64
from typing import NamedTuple

import numpy as np

from mico_env.camera import observation_pinhole, project_all
from mico_env.cell import Cell
from mico_env.feasibility import area_corners, check_view
from mico_env.observation import SIZE
from mico_env.settings import InputError
from mico_real_bringup.calibration.bench import photograph, without_cube
from mico_real_bringup.calibration.crop import choose_crop
from mico_real_bringup.calibration.fit import Fit
from mico_real_bringup.calibration.recording import Recording

MAX_UNCERTAINTY = 0.5  # px of the observation, as a standard deviation
MAX_ODD = 0.1  # the share of frames that may disagree with the rest
ADVICE = "check that each pose is its image's and that the camera stood still"


class Calibration(NamedTuple):
    cell: Cell
    agreement: float  # the share of the model's outline that lies on the arm's edges
    uncertainty: float  # px of the observation, in the worst corner of the cube's area
    contrast: float  # grey levels between the cube and the table
    odd_frames: list[str]  # the images that disagree with the rest

    def verdict(self) -> str:
        camera = self.cell.camera
        pinhole = observation_pinhole(camera)
        width = pinhole.focal * min(self.cell.object.size) / project_all(pinhole, area_corners(self.cell))[:, 2].max()
        odd = f", though little in {', '.join(self.odd_frames)}" if self.odd_frames else ""
        return (
            f"Good fit: {self.agreement:.0%} of the model's outline lies on the arm's edges{odd}.\n"
            f"The camera is at ({', '.join(f'{axis:.3f}' for axis in camera.position)}) m, "
            f"with a {camera.fov_deg:.1f}° lens and k1 = {camera.k1:.2f}.\n"
            f"The cube is {width:.1f} px wide and {self.contrast:.0f} grey levels from the table; "
            f"its area's place is uncertain by {self.uncertainty:.2f} px."
        )


def _uncertainty(cell: Cell, fit: Fit) -> float:
    corners, size = area_corners(cell), (SIZE, SIZE)
    shifts = np.array([rival.pixels(corners, size) - fit.view.pixels(corners, size) for rival in fit.rivals])
    return float(np.sqrt((shifts**2).sum(axis=-1).mean(axis=0)).max() / cell.camera.crop.size)


def calibrate(base: Cell, recording: Recording, fit: Fit) -> Calibration:
    """`base` with the fitted camera, a crop and the bench's photo."""
    if fit.is_mirrored:
        raise InputError("the image is mirrored: turn the camera's flip off and record again")
    if not fit.is_good:
        raise InputError(
            f"poor fit: {fit.agreement:.0%} of the model's outline lies on edges, and it explains {fit.explained:.0%} "
            f"of the motion; {ADVICE}"
        )
    odd = [recording.names[index] for index in fit.odd_frames]
    if len(odd) > MAX_ODD * len(recording.names):
        raise InputError(f"poor fit: {len(odd)} frames disagree with the rest, first {odd[0]!r}; {ADVICE}")
    cell = base.model_copy(update={"camera": fit.view.camera(base.camera)})
    camera = cell.camera.model_copy(update={"crop": choose_crop(cell, recording.size)})
    cell = cell.model_copy(update={"camera": camera})
    check_view(cell)
    uncertainty = _uncertainty(cell, fit)
    if not uncertainty <= MAX_UNCERTAINTY:
        raise InputError(
            f"poor fit: the cube's area is uncertain by {uncertainty:.1f} px, over {MAX_UNCERTAINTY}; "
            "record more poses, further apart, some with the hand near the table"
        )
    photo, contrast = without_cube(photograph(recording, fit.view, camera), cell)
    cell = cell.model_copy(update={"bench_photo": base64.b64encode(photo.tobytes()).decode()})
    return Calibration(cell, fit.agreement, uncertainty, contrast, odd)
