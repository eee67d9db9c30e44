"""The run folder. docs/training.md describes its format."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.runs.recipes import load_recipe, stored_recipe
from mico_dqn_agent.system.files import writable_folder, write_atomically
from mico_env.cell import Cell
from mico_env.feasibility import load_cell
from mico_env.settings import InputError, read_yaml

FORMAT = 1
SHIPPED = Path(__file__).parents[1] / "policies"
SETTINGS_FILES = ("recipe.yaml", "cell.yaml", "run.json")


@dataclass(frozen=True)
class Run:
    folder: Path
    recipe: Recipe
    seed: int

    @property
    def cell(self) -> Cell:
        return self.recipe.cell

    @property
    def specs(self) -> dict[str, Any]:
        """What the policy is given and what it answers."""
        given = self.recipe.observation_spec
        actions = self.recipe.action_spec
        observation: dict[str, Any] = {"image": given.image.shape[:2], "frames": given.frames} if given.image else {}
        observation |= {"joints": given.joints, "gripper_closed": 1} if given.joints else {}
        observation |= {"state": given.state} if given.state else {}
        action = {"kind": actions.kind, "count": actions.size, "step_rad": actions.step}
        return {"name": self.recipe.task, "observation": observation, "action": action}

    @classmethod
    def open(cls, source: Path | str | None = None) -> Run:
        """The run in a folder, or a shipped one by its name. With no `source`, the shipped default."""
        shipped = {path.name: path for path in SHIPPED.iterdir()}
        folder = shipped["default"] if source is None else Path(source)
        if not folder.exists() and source in shipped:
            folder = shipped[str(source)]
        if not folder.is_dir():
            raise InputError(f"{folder}: no such run folder")
        if not (folder / "run.json").exists():
            raise InputError(f"{folder}: not a run: it has no run.json")
        manifest = read_yaml(folder / "run.json")
        if not str(manifest.get("format")).isdecimal() or not str(manifest.get("seed")).isdecimal():
            raise InputError(f"{folder / 'run.json'}: damaged: 'format' and 'seed' must be whole numbers")
        if int(manifest["format"]) != FORMAT:
            raise InputError(f"{folder}: has format {manifest['format']}, and this mico-dqn reads {FORMAT}: upgrade it")
        recipe_file = folder / "recipe.yaml"
        recipe = stored_recipe(read_yaml(recipe_file), Cell.read(folder / "cell.yaml"), recipe_file)
        return cls(folder, recipe, int(manifest["seed"]))

    @classmethod
    def plan(
        cls,
        folder: Path,
        resume: bool,
        recipe: str | None = None,
        cell: Path | str | None = None,
        seed: int | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> Run:
        """The run that a training is to write. Settings given with `resume` must be those that it began with."""
        flags = overrides or {}
        if not resume:
            return cls(folder, load_recipe(recipe or "default", load_cell(cell), **flags), seed or 0)
        base = cls.open(folder)
        bench = base.cell if cell is None else load_cell(cell)
        if recipe is None:
            settings = stored_recipe(base.recipe.model_dump(exclude=set(base.recipe.unused())), bench, folder, **flags)
        else:
            settings = load_recipe(recipe, bench, **flags)
        planned = cls(folder, settings, base.seed if seed is None else seed)
        for name in ("cell", "recipe", "seed"):
            if getattr(planned, name) != getattr(base, name):
                raise InputError(f"{folder}: began with another {name}; leave it out to resume")
        return planned

    @contextmanager
    def claim(self, resume: bool) -> Iterator[None]:
        """Hold the folder against other trainings. Unless resuming, it must be new or empty.

        A folder that this made goes again if nothing is written to it.
        """
        with writable_folder(self.folder), ExitStack() as held:
            held.callback(os.close, descriptor := os.open(self.folder, os.O_RDONLY))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{self.folder}: another training is writing to it") from None
            if not resume and any(self.folder.iterdir()):
                raise InputError(f"{self.folder}: already exists; resume it or choose another folder")
            yield

    def write_settings(self, init: str | None = None) -> None:
        """`init` is the run whose weights this one starts from."""
        write_atomically(self.folder / "recipe.yaml", self.recipe.to_yaml(exclude=self.recipe.unused()).encode())
        write_atomically(self.folder / "cell.yaml", self.cell.to_yaml().encode())
        manifest = {"format": FORMAT, "seed": self.seed, "task": self.specs} | ({"init": init} if init else {})
        write_atomically(self.folder / "run.json", (json.dumps(manifest, indent=2) + "\n").encode())
