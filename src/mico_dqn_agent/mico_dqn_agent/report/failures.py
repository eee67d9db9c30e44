"""Why an episode failed, from the cube's true path."""

import numpy as np

from mico_dqn_agent.evaluation import Played
from mico_env import lift

RAISED, SHIFTED = 0.02, 0.03  # m
OUTCOMES = {
    "succeeded": "",
    "dropped": "the cube left the table in the closed hand, and fell",
    "knocked": "the hand pushed the cube over 3 cm",
    "missed": "the fingers closed, but never raised the cube",
    "timed out": "no other cause is known, and the steps ran out",
}


def outcome_of(episode: Played, task: str) -> str:
    if episode.success:
        return "succeeded"
    if task != lift.NAME:
        return "timed out"
    travel = episode.cube - episode.cube[0]
    is_raised = (travel[:, 2] > RAISED) & episode.closed
    if is_raised.any():
        return "dropped" if (travel[is_raised.argmax() :, 2] < RAISED / 2).any() else "timed out"
    if np.hypot(*travel[:, :2].T).max() > SHIFTED:
        return "knocked"
    return "missed" if episode.closed.any() else "timed out"
