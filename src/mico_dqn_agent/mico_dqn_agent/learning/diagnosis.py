"""Says, while there is still time to stop, why a Q-learner's training is not going to work."""

from collections.abc import Iterable, Iterator

import torch

from mico_dqn_agent.data.episode_stats import Result
from mico_dqn_agent.data.replay import Replay
from mico_dqn_agent.learning.settings import QRecipe
from mico_dqn_agent.networks.eye import Eye

RECENT_IMAGES = 512
FEWEST_IMAGES = 8
BLANK = 6  # grey levels between a frame's darkest and lightest pixel
EYE_ROUNDS = 60  # after which an eye is within a tenth of `LOST_BY`
LOST_BY = 2.5  # px
PATIENCE = 150_000  # steps


@torch.no_grad()
def of_frames(source: str, replay: Replay, eye: Eye | None) -> Iterator[str]:
    if "image" not in replay.columns or replay.written < 2:
        return
    rows = replay.get_rows(max(replay.written - max(RECENT_IMAGES // replay.streams, 1), replay.oldest), replay.written)
    if len(images := rows["image"].flatten(0, 1)) < FEWEST_IMAGES:
        return
    if (images.amax((1, 2, 3)) - images.amin((1, 2, 3))).median() < BLANK:
        yield f"{source} are blank: check the lens cap, the light and the exposure"
    elif eye and (eye(images)[:, :2] - rows["keypoints"].flatten(0, 1)[:, :2]).norm(dim=1).median() > LOST_BY:
        yield (
            f"the eye does not find the cube in {source}: it may be hidden, or as light as the table, or the "
            "camera may not be where the cell says"
        )


def of_progress(recipe: QRecipe, steps: int, recent: Iterable[Result]) -> Iterator[str]:
    if steps < PATIENCE + recipe.warmup_steps + recipe.oracle_steps or any(result.success for result in recent):
        return
    if recipe.teacher_weight or recipe.shaping:
        cause = "if `mico eval RUN --oracle` fails too, the hand cannot grasp this object; else suspect the recipe"
    elif recipe.bound_task.shaping:
        cause = "with neither teacher_weight nor shaping, a first one is left to chance, and can take millions of steps"
    else:
        cause = "suspect the recipe, or a cell that leaves this task no room"
    yield f"no recent episode has succeeded: {cause}"
