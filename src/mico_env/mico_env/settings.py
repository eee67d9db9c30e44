"""Validated settings that users write as YAML."""

import difflib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self

import pydantic
import yaml

MAX_YAML_BYTES = 64_000
_NULL = "tag:yaml.org,2002:null"


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line that names the cause."""


class _Loader(yaml.BaseLoader):
    """Leaves scalars as text for the field's type to parse: YAML's own guesses misread `1e-4` and `010`."""

    yaml_implicit_resolvers = yaml.SafeLoader.yaml_implicit_resolvers  # these only tag a scalar
    built = 0

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Builds each alias anew, and counts: a few lines of them can stand for billions of values."""
        self.built += 1
        if self.built > MAX_YAML_BYTES:
            raise yaml.MarkedYAMLError(problem=f"its aliases stand for more than {MAX_YAML_BYTES:,} values")
        self.constructed_objects.clear()
        return None if node.tag == _NULL else super().construct_object(node, deep)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """A key with no value, `null` or `~` counts as omitted."""
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            raise yaml.MarkedYAMLError(problem=f"'{max(keys, key=keys.count)}' is given twice")
        return {key: value for key, value in mapping.items() if value is not None}


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file. One with only comments is an empty mapping."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_YAML_BYTES + 1)
        if len(content) > MAX_YAML_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_YAML_BYTES // 1000} kB")
        if not content.strip():
            raise InputError(f"{path}: is empty")
        values = yaml.load(content, _Loader) or {}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}:" if error.problem_mark else ""
        raise InputError(f"{path}:{line} {error.problem}") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: not UTF-8 text") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected 'key: value' lines")
    return values


def unknown_key(key: object, known: Collection[str]) -> str:
    close = difflib.get_close_matches(str(key), known, n=1)
    return f"unknown key {key!r}; " + (f"did you mean '{close[0]}'?" if close else f"the keys are {', '.join(known)}")


class Settings(pydantic.BaseModel):
    """Immutable, finite, and strict about its keys."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown_key(key, cls.model_fields))
        return values

    @classmethod
    def parse(cls, values: Any, source: object) -> Self:
        """Validate `values`; `source` names their origin in an error."""
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as errors:
            error = errors.errors(include_url=False)[0]
            cause = error["msg"].removeprefix("Value error, ")
            if error["type"] == "model_type":
                cause = "expected 'key: value' pairs"
            elif error["type"] == "missing" and isinstance(error["loc"][-1], int):
                cause = "a number is missing"
            if isinstance(error["input"], str | int | float):
                cause += f" (got {error['input']!r:.40})"
            field = ".".join(map(str, error["loc"]))
            raise InputError(": ".join(filter(None, [str(source), field, cause[0].lower() + cause[1:]]))) from None

    @classmethod
    def read(cls, path: Path | str) -> Self:
        return cls.parse(read_yaml(Path(path)), path)

    def to_yaml(self, exclude: Collection[str] = ()) -> str:
        values = self.model_dump(mode="json", exclude=set(exclude))
        return yaml.safe_dump(values, sort_keys=False, default_flow_style=None)
