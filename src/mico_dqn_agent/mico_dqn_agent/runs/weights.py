"""A run's `policy.safetensors`. It records the cell and the recipe, so it cannot be paired with the wrong ones."""

import logging
from typing import Any

import torch

from mico_dqn_agent import learners
from mico_dqn_agent.runs.recipes import stored_recipe
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.system.tensor_files import copy_into, load_tensors, save_tensors
from mico_env.settings import InputError

FILE = "policy.safetensors"

log = logging.getLogger(__name__)


def save_weights(run: Run, network: torch.nn.Module, steps: int, learned: bool = True) -> None:
    notes = {"steps": steps, "learned": learned, "task": run.specs}
    notes |= {"cell": run.cell.model_dump(), "recipe": run.recipe.model_dump(exclude=set(run.recipe.unused()))}
    save_tensors(run.folder / FILE, network.state_dict(), notes)


def has_learned(run: Run) -> bool:
    """Whether any update has changed the random weights that it began with."""
    notes = load_tensors(run.folder / FILE)[1]
    return bool(notes.get("learned", notes.get("steps")))  # older runs have only their steps to go by


def warn_if_untrained(run: Run) -> None:
    if not has_learned(run):
        log.warning("%s: is untrained: its training stopped before the first update of its weights", run.folder)


def load_weights(run: Run) -> Any:
    """The network that the run's learner makes."""
    path = run.folder / FILE
    tensors, notes = load_tensors(path)
    cell = run.cell.parse(notes.get("cell"), path)
    for name, trained_with in (("cell", cell), ("recipe", stored_recipe(notes.get("recipe"), cell, path))):
        if trained_with != getattr(run, name):
            raise InputError(f"{run.folder / name}.yaml: is not the {name} that the policy was trained with")
    network = learners.network_of(run.recipe).requires_grad_(False)
    copy_into(network.state_dict(), tensors, path)
    return network


def weights_to_start_from(source: Run, run: Run) -> dict[str, torch.Tensor]:
    for name in run.recipe.architecture:
        if (theirs := getattr(source.recipe, name)) != (ours := getattr(run.recipe, name)):
            raise InputError(f"{source.folder}: is another network: its {name} is {theirs}, and this recipe's {ours}")
    weights = load_weights(source).state_dict()
    copy_into(learners.network_of(run.recipe).state_dict(), weights, source.folder / FILE)  # another task's may fit
    return dict(weights)
