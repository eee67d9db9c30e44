"""The run folder. docs/training.md describes its format."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mico_dqn_agent.files import writable_folder, write_atomically
from mico_dqn_agent.recipe import Recipe, load_recipe
from mico_env import lift
from mico_env.cell import Cell
from mico_env.environments import vector_env
from mico_env.feasibility import load_cell
from mico_env.observation import SIZE
from mico_env.settings import InputError, read_yaml
from mico_env.task_env import TaskVectorEnv

FORMAT = 1
SHIPPED = Path(__file__).parent / "policies"
SETTINGS_FILES = ("recipe.yaml", "cell.yaml", "run.json")
ARM = {"joints": 6, "gripper_closed": 1}


@dataclass(frozen=True)
class Run:
    folder: Path
    recipe: Recipe
    cell: Cell
    seed: int

    @property
    def task(self) -> dict[str, Any]:
        """What the policy is given and what it answers."""
        recipe, task = self.recipe, self.recipe.task_kind
        observation: dict[str, Any] = {"image": [SIZE, SIZE], "frames": 1} if recipe.sees_images else {}
        observation |= {"state": task.state_size()} if recipe.network == "state" else {} if recipe.image_only else ARM
        step = float(task.increments.max()) if recipe.actions == "discrete" else task.continuous_step
        action = {"kind": recipe.actions, "count": recipe.action_size, "step_rad": step}
        return {"name": recipe.task, "observation": observation, "action": action}

    def environment(self, worlds: int, suite: str, **options: Any) -> TaskVectorEnv:
        recipe = self.recipe
        options |= {"max_episode_steps": recipe.episode_steps, "actions": recipe.actions}
        options |= {"observation": "state" if recipe.network == "state" else "pixels"}
        if recipe.task == lift.NAME:
            options |= {"reward": recipe.reward, "plain": recipe.plain_look}
        return vector_env(recipe.task, worlds, suite, cell=self.cell, **options)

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
        return cls(folder, Recipe.read(folder / "recipe.yaml"), Cell.read(folder / "cell.yaml"), int(manifest["seed"]))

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
        base = cls.open(folder) if resume else cls(folder, Recipe(), Cell(), 0)
        planned = cls(
            folder,
            (base.recipe if recipe is None else load_recipe(recipe)).overridden(overrides or {}),
            base.cell if cell is None else load_cell(cell),
            base.seed if seed is None else seed,
        )
        for name in ("recipe", "cell", "seed") if resume else ():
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
        write_atomically(self.folder / "recipe.yaml", self.recipe.to_yaml().encode())
        write_atomically(self.folder / "cell.yaml", self.cell.to_yaml().encode())
        manifest = {"format": FORMAT, "seed": self.seed, "task": self.task} | ({"init": init} if init else {})
        write_atomically(self.folder / "run.json", (json.dumps(manifest, indent=2) + "\n").encode())
