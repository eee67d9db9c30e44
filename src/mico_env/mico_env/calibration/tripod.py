"""Whether the camera stood still, by what does not move with the arm: the bench, the cube and the arm's base."""

from itertools import pairwise

import cv2
import numpy as np

from mico_description.vectors import Array
from mico_env.calibration.frames import evenly_exposed, shrunk
from mico_env.calibration.recording import MIN_FRAMES, POSES_FILE, Recording
from mico_env.settings import InputError

SIDE = 240  # px: the shorter side of the frames that are tracked
CORNERS = 300  # at most
CORNER_QUALITY = 0.002  # as a share of the best one's
CORNER_GAP = 4  # px
WINDOW = (11, 11)  # px
LEVELS = (0, 2, 4)  # of the image pyramids
TOLERANCE = 0.5  # px by which a corner may miss itself, tracked there and back
MIN_SHIFT = 1.0  # px
MIN_WITNESSES = 4
MAJORITY = 0.7  # of the witnesses, so that a cube or a chair that was moved is outvoted


def _flow(start: Array, end: Array, points: Array, levels: int) -> Array:
    places, is_found, _ = cv2.calcOpticalFlowPyrLK(start, end, points, points.copy(), winSize=WINDOW, maxLevel=levels)
    return np.where(is_found, places, np.nan)


def _track(last: Array, frame: Array, corners: Array) -> Array:
    """(n, 2): where the last frame's corners are in another. NaN for those that do not lead back."""
    places = np.full_like(corners, np.nan)
    for levels in LEVELS:  # a deep pyramid follows a far jump, but is misled by the arm nearby
        there = _flow(last, frame, corners, levels)
        leads_back = np.linalg.norm(_flow(frame, last, np.nan_to_num(there), levels) - corners, axis=1) < TOLERANCE
        places = np.where(np.isnan(places) & leads_back[:, None], there, places)
    return places


def check_stillness(recording: Recording) -> None:
    """The cell is to describe the camera as it stands now, so each frame is compared with the last.

    A corner is a witness if it has one place in two frames in a row, which none on the moving links has. So a first
    frame that alone differs is not found, but the fit outvotes it.
    """
    frames = evenly_exposed(shrunk(recording.frames, SIDE)).astype(np.uint8)
    found = cv2.goodFeaturesToTrack(frames[-1], CORNERS, CORNER_QUALITY, CORNER_GAP)
    if found is None:
        return
    corners = found.reshape(-1, 2)
    places = [_track(frames[-1], frame, corners) for frame in frames[:-1]]
    shifts = {}  # of the witnesses, by the later frame's index
    for index, (earlier, later) in enumerate(pairwise(places), 1):
        is_witness = np.linalg.norm(later - earlier, axis=1) < MIN_SHIFT
        if is_witness.sum() >= MIN_WITNESSES:
            shifts[index] = np.linalg.norm(later - corners, axis=1)[is_witness]
    if not any((shift > MIN_SHIFT).mean() > MAJORITY for shift in shifts.values()):
        return
    index = max(index for index, shift in shifts.items() if (shift > MIN_SHIFT).mean() > 1 - MAJORITY)
    before, after = recording.names[index : index + 2]
    pixels = np.quantile(shifts[index], MAJORITY) * recording.size[1] / frames.shape[1]
    salvage = f", or delete the rows before {after!r} from {POSES_FILE}" if len(places) - index >= MIN_FRAMES else ""
    raise InputError(
        f"the camera moved between {before!r} and {after!r}: the bench shifts by {pixels:.0f} px; "
        f"steady the tripod and record again{salvage}"
    )
