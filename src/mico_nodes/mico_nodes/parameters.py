"""Each node's parameters: the defaults, what a command sets, and a user's file. What cannot take effect is refused."""

import difflib
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import pydantic
import yaml

from mico_dqn_agent.system.files import check_new_file
from mico_env import suites
from mico_env.settings import InputError, read_yaml
from mico_nodes.graph import Nodes

VALUES = "ros__parameters"
# A command checks these before any node starts, so they come from its arguments alone.
COMMANDS_OWN = (
    "cell run task train physical port recipe resume graph_only results recording out animation "
    "ideal_lens simulator world bench report_file driver watched"
).split()
ONLY_ON_AN_ARM = ("dry_run", "move_speed", "preview_time")
ONLY_IN_TRAINING = ("training_steps",)
POSITIVE = "episodes episode_steps training_steps start_timeout step_timeout seconds max_frames poses".split()


@cache
def _sections() -> dict[str, dict[str, Any]]:
    sections = yaml.safe_load(Path(__file__).with_name("parameters.yaml").read_bytes())
    return {name.removeprefix("/**").strip("/"): section[VALUES] for name, section in sections.items()}


def defaults_of(node: str) -> dict[str, Any]:
    return _sections()[""] | _sections().get(node, {})


def _entries(section: Any, pattern: str = "") -> Iterator[tuple[str, str, Any]]:
    """Node pattern, parameter and value. As in ROS, namespaces may nest."""
    for key, content in (section or {}).items():
        if content and not isinstance(content, dict) or (key == VALUES and not pattern):
            raise InputError(f"'{key}' must stand under a node's name and then '{VALUES}'")
        if key == VALUES:
            yield from ((pattern, name, value) for name, value in (content or {}).items())
        else:
            yield from _entries(content, f"{pattern}/{key.strip('/')}")


def _typed(name: str, text: Any, default: Any) -> Any:
    """As the default's type. ROS itself would take `1` for a whole number, and stop a node that wants 1.0."""
    kind: Any = list[type(default[0])] if isinstance(default, list) else type(default)  # type: ignore[misc]
    try:
        value = pydantic.TypeAdapter(kind, config={"allow_inf_nan": False}).validate_python(text)
    except pydantic.ValidationError:
        raise InputError(f"{name}: expected a value like {json.dumps(default)}, got {text!r:.40}") from None
    if name in POSITIVE and not 0 < value < math.inf:
        raise InputError(f"{name} must be positive, got {value}")
    if name == "suite" and value not in suites.PLAIN:
        raise InputError(f"suite must be {' or '.join(suites.PLAIN)}, got {value!r:.40}")
    return value


def _hint(word: str, known: Any) -> str:
    return "".join(f"; did you mean '{close}'?" for close in difflib.get_close_matches(word, known, n=1))


@dataclass
class Graph:
    """What a command starts. A user's file may change its `preferences`, but not its `settings`."""

    namespace: str
    nodes: Nodes
    settings: dict[str, Any]
    preferences: dict[str, Any] = field(default_factory=dict)
    more_defaults: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # by node, beyond parameters.yaml

    def write_parameters(self, path: Path, users_file: Path | None) -> None:
        """A ROS parameter file with one section for each node."""
        values = {node: {**self.preferences, **self.settings} for node in self.nodes}
        values.get("backend", {}).pop("use_sim_time", None)  # it makes the clock
        sections = read_yaml(users_file) if users_file else {}
        try:
            # A node's own section counts for more than a wildcard, wherever it stands.
            for pattern, name, text in sorted(_entries(sections), key=lambda entry: not entry[0].endswith("*")):
                for node, value in self._effects(pattern, name, text).items():
                    values[node][name] = value
        except InputError as error:
            raise InputError(f"{users_file}: {error}") from None
        # JSON is YAML with every string quoted: ROS would read a bare `y` as true.
        sections = {f"/**/{node}": {VALUES: values[node]} for node in self.nodes}
        path.write_text(json.dumps(sections, ensure_ascii=False))

    def _defaults_at(self, pattern: str) -> dict[str, dict[str, Any]]:
        """Of each node that `pattern` names, whether or not it runs."""
        known = {*self.nodes, *_sections()} - {""}
        paths = {node: PurePosixPath(self.namespace, node) for node in known}
        nodes = [node for node in known if pattern == f"/{node}" or paths[node].full_match(pattern)]
        if not nodes:
            hint = _hint(PurePosixPath(pattern).name, known - {PurePosixPath(pattern).name})
            raise InputError(f"'{pattern}' names no node of this graph, whose namespace is {self.namespace}{hint}")
        return {
            node: {"use_sim_time": False, **defaults_of(node), **self.more_defaults.get(node, {})} for node in nodes
        }

    def _effects(self, pattern: str, name: str, text: Any) -> dict[str, Any]:
        """The new value for each node that gets one."""
        defaults = self._defaults_at(pattern)
        if not (owners := [node for node in defaults if name in defaults[node]]):
            known = {key for values in defaults.values() for key in values}
            raise InputError(f"{pattern} has no parameter '{name}'{_hint(name, known)}")
        effects = {node: _typed(name, text, defaults[node][name]) for node in owners}
        value = effects[owners[0]]
        if obstacle := self._obstacle(name, owners):
            is_unchanged = value in (defaults[owners[0]][name], self.settings.get(name))  # as in a copy of the defaults
            if is_unchanged:
                return {}
            raise InputError(f"'{name}' would have no effect: {obstacle}")
        if name == "score_file" and value:
            check_new_file(Path(value))
        if name in _sections()[""]:  # the nodes must agree on it
            return dict.fromkeys(self.nodes, value)
        return {node: value for node, value in effects.items() if node in self.nodes}

    def _obstacle(self, name: str, owners: list[str]) -> str | None:
        """Why a user's file cannot set this parameter of those nodes."""
        if name in self.settings or name in COMMANDS_OWN or name == "use_sim_time":
            return "the command sets it, from its arguments"
        if not set(owners) & set(self.nodes):
            return f"no {owners[0]} node reads it here"
        if name in ONLY_ON_AN_ARM and not self.settings.get("physical"):
            return "it is for a physical arm or the mock"
        if name in ONLY_IN_TRAINING and not self.settings.get("train"):
            return "it is for training"
        return None
