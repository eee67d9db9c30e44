"""Write a policy as ONNX, with its preprocessing inside."""

import argparse
import re
from pathlib import Path

MAX_SIDE = 4096  # px


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})[xX×](\d{1,4})", text, re.ASCII)
    if not match or max(size := (int(match[1]), int(match[2]))) > MAX_SIDE:
        raise argparse.ArgumentTypeError(f"expected WIDTHxHEIGHT, each at most {MAX_SIDE}, got {text!r}")
    return size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="a run folder or a shipped policy (default: default)")
    parser.add_argument("--out", type=Path, default=Path("policy.onnx"), metavar="FILE", help="default: %(default)s")
    parser.add_argument("--size", type=_size, default="640x480", metavar="WxH", help="of the frames (default: 640x480)")


def execute(arguments: argparse.Namespace) -> int:
    from mico_dqn_agent.system.extras import require
    from mico_dqn_agent.system.files import check_new_file, write_atomically

    check_new_file(arguments.out)
    require("onnx", "export")

    from mico_dqn_agent.inference.export import to_onnx
    from mico_dqn_agent.runs.run import Run
    from mico_dqn_agent.runs.weights import warn_if_untrained

    run = Run.open(arguments.run)
    write_atomically(arguments.out, to_onnx(run, *arguments.size))
    warn_if_untrained(run)
    print("Wrote {}, for {}x{} RGB frames".format(arguments.out, *arguments.size))
    return 0
