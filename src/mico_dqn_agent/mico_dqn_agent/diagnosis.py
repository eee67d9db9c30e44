"""Says, while there is still time to stop, why a training is not going to work."""

from collections.abc import Iterator

import torch

from mico_dqn_agent.experience import Experience
from mico_dqn_agent.trainer import Trainer
from mico_env import lift

RECENT_IMAGES, FEWEST_IMAGES = 512, 8
BLANK = 6  # grey levels between a frame's darkest and lightest pixel
EYE_ROUNDS, LOST_BY = 60, 2.5  # after so many rounds an eye is within a tenth of this many px
PATIENCE = 150_000  # steps


def _recent(experience: Experience) -> dict[str, torch.Tensor]:
    replay = experience.replay
    rows = replay.get_rows(max(replay.written - max(RECENT_IMAGES // replay.streams, 1), replay.oldest), replay.written)
    return {name: column.flatten(0, 1) for name, column in rows.items()}


def _no_progress(trainer: Trainer) -> str:
    recipe = trainer.run.recipe
    if recipe.task != lift.NAME:
        return "suspect the recipe, or a cell that leaves this task no room"
    if recipe.teacher_weight or recipe.shaping:
        return "if `mico eval RUN --oracle` fails too, the hand cannot grasp this object; else suspect the recipe"
    return "with neither teacher_weight nor shaping, a first lift is left to chance, and can take millions of steps"


@torch.no_grad()
def problems(trainer: Trainer) -> Iterator[str]:
    """Each is a fixed sentence, so that the caller can say it once."""
    eye = trainer.dqn.target.eye
    for source, experience in (("Robox's frames", trainer.robox), ("the camera's frames", trainer.graph)):
        rows = _recent(experience)
        if len(images := rows["image"]) < FEWEST_IMAGES or not images.numel() or experience.replay.written < 2:
            continue
        if (images.amax((1, 2)) - images.amin((1, 2))).median() < BLANK:
            yield f"{source} are blank: check the lens cap, the light and the exposure"
        elif eye is not None and trainer.rounds >= EYE_ROUNDS:
            errors = (eye(images)[:, :2] - rows["keypoints"][:, :2]).norm(dim=1)
            if errors.median() > LOST_BY:
                yield (
                    f"the eye does not find the cube in {source}: it may be hidden, or as light as the table, or the "
                    "camera may not be where the cell says"
                )
    is_late = trainer.steps >= PATIENCE + trainer.run.recipe.warmup_steps + trainer.run.recipe.oracle_steps
    if is_late and not any(succeeded for succeeded, _ in (*trainer.robox.recent, *trainer.graph.recent)):
        yield f"no recent episode has succeeded: {_no_progress(trainer)}"
