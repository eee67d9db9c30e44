"""Finds the files that a module's functions and constants can come from."""

import re
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

# Parsing the files with `ast` would add a tenth of a second to each start.
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|(?:\\\n|.)*)", re.MULTILINE)


@cache
def _file_of(module: str) -> Path | None:
    """None if the name is no module, such as that of a function in one."""
    top, *parts = module.split(".")
    for folder in getattr(sys.modules.get(top), "__path__", ()):
        path = Path(folder, *parts)
        for file in (path / "__init__.py", path.with_suffix(".py")):
            if file.is_file():
                return file
    return None


@cache
def _imported_names(file: Path, package: str) -> set[str]:
    """In full: `from a import b` gives `a` and `a.b`."""
    names = set()
    for origin, listed in _IMPORT.findall(file.read_text(errors="replace")):
        words = re.findall(r"\w[\w.]*", listed)
        if origin:
            origin = resolve_name(origin, package)
            words = [origin, *(f"{origin}.{word}" for word in words)]
        names.update(words)
    return names


def sources_of(module: str) -> list[Path]:
    """Its file and what it imports, however indirectly, from its own package and from ours."""
    followed = {module.partition(".")[0], "mico_description", "mico_env"}
    files = {module: Path(str(sys.modules[module].__file__))}
    waiting = [module]
    for name in waiting:
        package = name if files[name].stem == "__init__" else name.rpartition(".")[0]
        for imported in _imported_names(files[name], package) - files.keys():
            if imported.partition(".")[0] in followed and (file := _file_of(imported)):
                files[imported] = file
                waiting.append(imported)
    return [files[name] for name in sorted(files)]
