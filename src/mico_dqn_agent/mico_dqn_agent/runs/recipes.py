"""Reads recipes: shipped ones, the user's files and flags, and those that runs have stored."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from mico_dqn_agent import learners
from mico_dqn_agent.recipe import Recipe
from mico_env.cell import Cell
from mico_env.settings import InputError, read_yaml, unknown_key

SHIPPED = Path(__file__).parents[1] / "recipes"


def all_settings() -> dict[str, dict[str, FieldInfo]]:
    """By its name, a setting's field in each learner that has it."""
    settings: dict[str, dict[str, FieldInfo]] = {}
    for learner in learners.names():
        for name, field in learners.recipe_class(learner).model_fields.items():
            settings.setdefault(name, {})[learner] = field
    return settings


@cache
def _format_1() -> dict[str, Any]:
    return read_yaml(Path(__file__).with_name("format_1.yaml"))


class Draft:
    """Settings in the making. Those that the user chose must take effect; inherited ones need not."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._sources: dict[str, object] = {}  # of the chosen ones

    def inherit(self, values: Mapping[str, Any]) -> Draft:
        self._values |= values
        return self

    def choose(self, values: Mapping[str, Any], source: object) -> Draft:
        self._sources |= dict.fromkeys(values, source)
        return self.inherit(values)

    def add_stored(self, values: Mapping[str, Any], source: object) -> Draft:
        """A run of format 1 may hold the settings of every learner, and may lack those that came later."""
        unknown = {name: value for name, value in values.items() if name not in _format_1()}
        return self.inherit({**_format_1(), **values}).choose(unknown, source)

    def add_named(self, text: str, may_be_file: bool = True) -> Draft:
        """Names or files joined by `+`, the later ones winning. `extends` names shipped ones."""
        shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}
        for name in [text] if may_be_file and Path(text).is_file() else text.split("+"):
            path = shipped.get(name, Path(name))
            if name not in shipped and not (may_be_file and path.is_file()):
                raise InputError(f"no recipe {name!r}: give {'a file or ' * may_be_file}one of {', '.join(shipped)}")
            values = read_yaml(path)
            if "extends" in values:
                self.add_named(str(values.pop("extends")), may_be_file=False)
            if name in shipped:
                self.inherit(values)
            elif path.name == "recipe.yaml" and path.with_name("run.json").exists():
                self.add_stored(values, path)
            else:
                self.choose(values, path)
        return self

    def _refuse_chosen(self, circumstances: Mapping[str, str]) -> None:
        if names := [name for name in self._sources if name in circumstances]:
            causes = "; ".join(f"{name} has no effect {circumstances[name]}" for name in names)
            raise InputError(f"{self._sources[names[0]]}: {causes}")

    def finish(self, cell: Cell, source: object) -> Recipe:
        """A setting without effect takes its default, so that two recipes that train alike are equal."""
        learner = str(self._values.get("learner", Recipe.model_fields["learner"].default))
        kind = learners.recipe_class(learner)
        foreign = [name for name in self._sources if name not in kind.model_fields]
        for name in (name for name in foreign if name not in all_settings()):
            raise InputError(f"{self._sources[name]}: {unknown_key(name, kind.model_fields)}")
        self._refuse_chosen(dict.fromkeys(foreign, f"with learner {learner}"))
        values = {name: value for name, value in self._values.items() if name in kind.model_fields}
        unused = kind.parse(values, source).unused()
        self._refuse_chosen(unused)
        return kind.for_cell(cell, {name: value for name, value in values.items() if name not in unused}, source)


def load_recipe(name_or_file: str = "default", cell: Cell | None = None, **flags: Any) -> Recipe:
    source = "command line" if flags else name_or_file
    return Draft().add_named(name_or_file).choose(flags, source).finish(cell or Cell(), source)


def stored_recipe(values: Any, cell: Cell, source: object, **flags: Any) -> Recipe:
    if not isinstance(values, Mapping):
        raise InputError(f"{source}: damaged: it has no recipe")
    return Draft().add_stored(values, source).choose(flags, "command line").finish(cell, source)
