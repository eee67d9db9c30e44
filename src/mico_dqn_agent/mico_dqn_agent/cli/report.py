"""Write one HTML page that compares runs, and shows trials on an arm."""

import argparse
import os
from pathlib import Path

from mico_dqn_agent.cli import options

MARK = b"<!doctype html><!-- mico report -->"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from mico_env.suites import TESTS

    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run folder, a shipped policy, or a folder of trials")
    parser.add_argument("--out", type=Path, default=Path("report.html"), metavar="FILE", help="default: %(default)s")
    parser.add_argument(
        "--episodes",
        type=options.whole_number(1, 10_000),
        default=200,
        metavar="N",
        help="of suite varied; the others get a quarter (default: 200)",
    )
    parser.add_argument(
        "--suites", nargs="*", choices=TESTS[1:], default=TESTS[1:], help="besides varied (default: all)"
    )
    parser.add_argument("--seed", type=options.SEED, default=0, metavar="N", help="default: %(default)s")


def execute(arguments: argparse.Namespace) -> int:
    from mico_dqn_agent.system.files import check_writable, write_atomically
    from mico_env.settings import InputError

    out = arguments.out
    check_writable(out)
    if os.path.lexists(out):
        with out.open("rb") as file:
            if file.read(len(MARK)) != MARK:
                raise InputError(f"{out}: exists and is no earlier report; choose another name")

    from mico_dqn_agent.report.page import render

    options.use_one_thread()
    page = render(arguments.runs, arguments.suites, arguments.episodes, arguments.seed)
    write_atomically(out, page.encode(errors="replace"))
    print(f"Wrote {out}")
    return 0
