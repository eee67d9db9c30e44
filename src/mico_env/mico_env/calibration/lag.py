"""How late a camera's frames are, from when they change against when the joints do."""

import numpy as np

from mico_description.vectors import Array
from mico_env.settings import InputError

LAGS = np.arange(-0.1, 0.7, 0.005)  # s
MAX_LAG = 0.58
MARGIN = 0.02  # s: a frame that is taken for older than it is costs only time
MIN_CORRELATION = 0.5
NOISE_FLOOR = 6  # grey levels


def change(before: Array, after: Array) -> float:
    """Between two small grey frames, less what noise and a new exposure explain."""
    return float((np.abs(after - before * after.mean() / max(before.mean(), 1)) - NOISE_FLOOR).clip(0).mean())


def measure_lag(arrivals: Array, changes: Array, sample_times: Array, joints: Array) -> float:
    """`changes[i]` is from the frame that came at `arrivals[i]` to the next. `joints` has a row for each sample."""
    travel = np.append(0, np.abs(np.diff(joints, axis=0)).max(axis=1).cumsum())
    seen = np.sqrt(changes)  # the roots weigh when the arm moves over how fast
    fits = [np.corrcoef(seen, np.sqrt(np.diff(np.interp(arrivals - lag, sample_times, travel))))[0, 1] for lag in LAGS]
    if not max(fits) >= MIN_CORRELATION:
        raise InputError("the image does not follow the arm's motion: keep the arm in view and all else still")
    if (lag := float(LAGS[np.argmax(fits)])) > MAX_LAG:
        raise InputError(f"the camera's frames are {lag:.2f} s late, over {MAX_LAG}: use a smaller or a faster mode")
    return round(max(lag, 0) + MARGIN, 3)
