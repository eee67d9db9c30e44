"""Arguments that several subcommands take."""

import argparse
import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mico_dqn_agent.evaluation.score import describe


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"expected a whole number from {low} to {high}, got {text!r}")
        return int(text)

    return parse


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError(text)
    return float(text)


SEED = whole_number(0, 2**31 - 1)


def add_scoring(parser: argparse.ArgumentParser, episodes: int, **suite: Any) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="a run folder or a shipped policy (default: default)")
    parser.add_argument("--suite", default="varied", **suite)
    parser.add_argument(
        "--episodes", type=whole_number(1, 100_000), default=episodes, metavar="N", help="default: %(default)s"
    )
    parser.add_argument("--seed", type=SEED, default=0, metavar="N", help="default: %(default)s")
    parser.add_argument("--argmax", action="store_true", help="turn the policy's rule against oscillation off")
    parser.add_argument("--json", action="store_true", help="print the score as one JSON object")


def use_one_thread() -> None:
    """The batches of a scoring are small. On a busy machine, torch's threads would mostly wait for each other."""
    import torch

    torch.set_num_threads(1)


def bar_interval() -> float:
    """Seconds between two drawings of a progress bar. A log keeps every one."""
    return 0.5 if sys.stderr.isatty() else 10


def as_word(path: Path) -> str:
    """For a command that we suggest, where it must not read as a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def print_score(result: dict[str, Any], arguments: argparse.Namespace) -> None:
    print(json.dumps(result) if arguments.json else describe(result))
