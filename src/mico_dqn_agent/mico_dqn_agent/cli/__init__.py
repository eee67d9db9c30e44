"""The `mico` command. A subcommand is a module with `add_arguments` and `execute`; its docstring is its help.

Such a module imports its heavy dependencies inside those functions. Other packages add theirs through the
`mico.commands` entry points.
"""

import argparse
import gc
import importlib
import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from mico_dqn_agent.system.interrupt import INTERRUPTED, prompt_interrupt
from mico_dqn_agent.system.memory import shortage

BUILT_IN = {
    name: f"{__name__}.{name}" for name in ("train", "sweep", "eval", "report", "export", "calibrate", "doctor")
}
OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def command() -> int:
    """`main`, as a whole process. Searching what the imports made for garbage would slow a short command."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return main()
    finally:
        gc.freeze()  # or Python searches it all again as it exits


def main(words: Sequence[str] | None = None) -> int:
    try:
        with prompt_interrupt(), _notices():
            return _execute(_parse(sys.argv[1:] if words is None else words))
    except KeyboardInterrupt:
        print("mico: interrupted", file=sys.stderr)
        return INTERRUPTED
    except Exception as error:
        if (cause := shortage(error)) is None:
            raise
        print(f"mico: {cause}", file=sys.stderr)
        return 1


@contextmanager
def _notices() -> Iterator[None]:
    """What this package logs goes to standard error."""
    log = logging.getLogger("mico_dqn_agent")
    handler = logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def _parse(words: Sequence[str]) -> argparse.Namespace:
    started = time.monotonic()
    from importlib.metadata import entry_points  # slow enough to meet a Ctrl-C

    parser = _Parser(prog="mico", description="Teach a Kinova Mico arm to pick things up from one camera.")
    parser.set_defaults(started=started, words=words)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    commands = BUILT_IN | {point.name: point.value for point in entry_points(group="mico.commands")}
    chosen = {name: commands[name] for name in words[:1] if name in commands}
    for name, module_name in (chosen or commands).items():  # one broken command does not stop the others
        module = importlib.import_module(module_name)
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        subparser.set_defaults(execute=module.execute)
        if chosen:
            module.add_arguments(subparser)
    return parser.parse_args(words)


def _execute(arguments: argparse.Namespace) -> int:
    from mico_env.settings import InputError

    try:
        return int(arguments.execute(arguments))
    except (InputError, OSError) as error:
        print(f"mico: {shortage(error) or error}", file=sys.stderr)
        return 1
