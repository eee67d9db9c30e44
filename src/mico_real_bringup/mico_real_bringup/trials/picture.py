"""Whether an observation shows anything at all."""

import numpy as np

from mico_description.vectors import Array
from mico_env.calibration.frames import CLIPPED
from mico_real_bringup.trials.framing import edges

BLACK = 30  # the grey level that the brightest pixel must exceed
PALE = 150  # and that the darkest must stay under, as the arm is black
MAX_CLIPPED = 0.9  # the share of the cube's area that may be white, if the cube is light
MIN_EDGE = 0.3  # as `edges` measures it, of the sharpest hundredth of the picture
MIN_OUTLINE = 100  # px
MIN_ARM_EDGE = 0.08  # likewise of the sharpest fifth of the arm's outline


def blindness(observation: Array, must_not_clip: Array) -> str | None:
    """`must_not_clip` is a mask."""
    if observation.max() <= BLACK:
        return "the picture is black: take the cap off the lens, turn the light on, or raise the exposure"
    if observation.min() >= PALE or (observation[must_not_clip] > CLIPPED).sum() > MAX_CLIPPED * must_not_clip.sum():
        return "the picture is washed out: lower the exposure, or shade the lens"
    if np.quantile(np.linalg.norm(edges(observation), axis=-1), 0.99) < MIN_EDGE:
        return "the picture is blank: uncover the lens, or focus it"
    return None


def lacks_the_arm(observation: Array, outline: Array) -> bool:
    """Whether the picture is featureless along the mask of the arm's outline."""
    strengths = np.linalg.norm(edges(observation), axis=-1)[outline]
    return len(strengths) >= MIN_OUTLINE and bool(np.quantile(strengths, 0.8) < MIN_ARM_EDGE)
