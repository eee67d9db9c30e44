"""Train a policy in Robox."""

import argparse
import math
import re
import shlex
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from mico_dqn_agent.cli import INTERRUPTED
from mico_dqn_agent.commands import options

if TYPE_CHECKING:
    from mico_dqn_agent.training import Budget

DEFAULT_STEPS = 500_000


def _address(text: str) -> str:
    match = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", text, re.ASCII)
    if not match or not 0 < int(match[1]) < 2**16:
        raise argparse.ArgumentTypeError(f"expected HOST:PORT of the cluster's head, got {text!r}")
    return text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run folder to write")
    parser.add_argument("--recipe", metavar="NAME|FILE", help="or several, joined by + (default: default)")
    parser.add_argument("--seed", type=options.SEED, metavar="N", help="default: 0")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--resume", action="store_true", help="continue RUN from its checkpoint")
    start.add_argument("--init", metavar="RUN", help="start from the weights of this run or shipped policy")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="default: the best present")
    count = options.whole_number(1, 1024)
    parser.add_argument("--actors", type=count, default=0, metavar="N", help="run Robox in N processes, on Ray")
    parser.add_argument("--gazebo-actors", type=count, default=0, metavar="N", help="also learn from N Gazebos, on Ray")
    add_training_arguments(parser, "the command")


def add_training_arguments(parser: argparse.ArgumentParser, timed: str) -> None:
    """Those that `mico sweep` takes too."""
    from mico_dqn_agent.recipe import Recipe

    parser.add_argument(
        "--ray-address", type=_address, metavar="HOST:PORT", help="a Ray cluster to join (default: this machine only)"
    )
    parser.add_argument("--cell", type=Path, metavar="FILE", help="your bench (default: the benchmark's)")
    stop = parser.add_mutually_exclusive_group()
    stop.add_argument("--seconds", type=options.seconds, metavar="S", help=f"stop this long after {timed} starts")
    stop.add_argument(
        "--steps",
        type=options.whole_number(1, 10**12),
        metavar="N",
        help=f"stop at this total (default: {DEFAULT_STEPS})",
    )
    fields = parser.add_argument_group("recipe fields")
    for name, field in Recipe.model_fields.items():
        fields.add_argument(
            "--" + name.replace("_", "-"), metavar="X", help=f"{field.description} (default: {field.default})"
        )


def overrides_of(arguments: argparse.Namespace) -> dict[str, str]:
    from mico_dqn_agent.recipe import Recipe

    return {name: value for name in Recipe.model_fields if (value := getattr(arguments, name)) is not None}


def budget_of(arguments: argparse.Namespace) -> Budget:
    from mico_dqn_agent.training import Budget

    steps = math.inf if arguments.seconds else arguments.steps or DEFAULT_STEPS
    return Budget(arguments.started, steps, arguments.seconds or math.inf)


def execute(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    from mico_dqn_agent.interrupt import deferred_interrupt
    from mico_dqn_agent.remote_actors import ClusterTrainer
    from mico_dqn_agent.run import Run
    from mico_dqn_agent.training import training
    from mico_env.settings import InputError

    if arguments.ray_address and not (arguments.actors or arguments.gazebo_actors):
        raise InputError("--ray-address needs --actors or --gazebo-actors")
    overrides, budget = overrides_of(arguments), budget_of(arguments)
    run = Run.plan(arguments.out, arguments.resume, arguments.recipe, arguments.cell, arguments.seed, overrides)
    steps, on_ray = (
        budget.steps,
        {name: getattr(arguments, name) for name in ("actors", "gazebo_actors", "ray_address")},
    )
    with (
        deferred_interrupt() as interrupt,
        training(run, arguments.resume, budget, arguments.device, init=arguments.init, **on_ray) as sitting,
    ):

        def position() -> float:
            return (
                min(time.monotonic() - budget.started, budget.seconds)
                if arguments.seconds
                else min(sitting.trainer.steps, steps)
            )

        layout = "{percentage:3.0f}% |{bar}| {remaining} left{postfix}"
        interval = 0.5 if sys.stderr.isatty() else 10
        bar = tqdm(total=arguments.seconds or steps, initial=position(), bar_format=layout, mininterval=interval)
        with bar, logging_redirect_tqdm():
            while not (sitting.finished or interrupt.is_set()):
                sitting.advance()
                bar.set_postfix_str(
                    f"{sitting.trainer.steps:,} steps, success {sitting.success_rate:.0%}", refresh=False
                )
                bar.update(position() - bar.n)
    if isinstance(sitting.trainer, ClusterTrainer):
        print(*sitting.trainer.posts, sep="\n")
    folder = shlex.quote(str(run.folder))
    advice = (
        f"Continue with: mico train --out {folder} --resume"
        if interrupt.is_set()
        else f"Score it with: mico eval {folder}"
    )
    print(f"Saved {sitting.trainer.steps:,} steps. {advice}")
    return INTERRUPTED if interrupt.is_set() else 0
