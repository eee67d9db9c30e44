"""The `mico` command. A subcommand is a module with `add_arguments` and `execute`; its docstring is its help.

Such a module imports its heavy dependencies inside those functions. Other packages add theirs through the
`mico.commands` entry points.
"""

import argparse
import importlib
import importlib.metadata
import sys
import time
from collections.abc import Sequence
from typing import NoReturn

BUILT_IN = {
    name: f"mico_dqn_agent.commands.{name}" for name in ("train", "sweep", "eval", "report", "export", "doctor")
}
INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    parser = _Parser(prog="mico", description="Teach a Kinova Mico arm to pick things up from one camera.")
    parser.set_defaults(started=time.monotonic())
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    added = {point.name: point.value for point in importlib.metadata.entry_points(group="mico.commands")}
    try:
        for name, module_name in {**BUILT_IN, **added}.items():
            module = importlib.import_module(module_name)
            subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
            subparser.set_defaults(execute=module.execute)
            if name in words[:1]:
                module.add_arguments(subparser)
        return _execute(parser.parse_args(words))
    except KeyboardInterrupt:
        return INTERRUPTED


def _execute(arguments: argparse.Namespace) -> int:
    from mico_env.settings import InputError

    try:
        return int(arguments.execute(arguments))
    except (InputError, OSError) as error:
        print(f"mico: {error}", file=sys.stderr)
        return 1
