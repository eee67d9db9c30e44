"""The learners. Each is one file here, which a recipe's field `learner` names. It has these:

- `Recipe`, if it has settings of its own;
- `network(recipe)`, which makes the module whose weights are the policy, or refuses the recipe;
- `Agent`, which acts with it, and `Learner`, which trains it. `learning/learner.py` has the bases of both.
"""

import importlib
import pkgutil
from typing import Any

import torch

from mico_dqn_agent.learning.learner import Learner, Setup, threads_per_task
from mico_dqn_agent.recipe import Recipe
from mico_env.environment import Environment
from mico_env.settings import InputError


def names() -> list[str]:
    return [file.name.replace("_", "-") for file in pkgutil.iter_modules(__path__)]


def named(name: str) -> Any:
    if name not in names():
        raise InputError(f"unknown learner {name!r}; the learners are {', '.join(names())}")
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}")


def recipe_class(name: str) -> type[Recipe]:
    return getattr(named(name), "Recipe", Recipe)


def network_of(recipe: Recipe) -> Any:
    """It leaves the caller's random numbers alone."""
    with torch.random.fork_rng([]):
        return named(recipe.learner).network(recipe)


def start(recipe: Recipe, seed: int, device: torch.device, env: Environment | None = None) -> Learner:
    """A new one. By default it plays in Robox."""
    module = named(recipe.learner)
    torch.manual_seed(seed)
    env = env or recipe.environment(recipe.worlds, recipe.suite, threads=threads_per_task())
    learner: Learner = module.Learner(Setup(recipe, module.network(recipe), env, seed, device))
    return learner
