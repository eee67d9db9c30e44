"""The learners. Each is one file here, which a recipe's field `learner` names. It has three things:

- `network(recipe)` makes the module whose weights are the policy, or refuses the recipe;
- `Agent` acts with it, and `Learner` trains it. `learning.py` has the bases of both.
"""

import importlib
import pkgutil
from typing import Any

NAMES = tuple(file.name.replace("_", "-") for file in pkgutil.iter_modules(__path__))


def named(name: str) -> Any:
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
