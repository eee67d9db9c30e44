"""Train a policy in Robox."""

import argparse
import math
import shlex
import sys
import time
from pathlib import Path

from mico_dqn_agent.cli import INTERRUPTED
from mico_dqn_agent.commands import options

DEFAULT_STEPS = 500_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from mico_dqn_agent.recipe import Recipe

    parser.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run folder to write")
    parser.add_argument("--recipe", metavar="NAME|FILE", help="default: default")
    parser.add_argument("--cell", type=Path, metavar="FILE", help="your bench (default: the benchmark's)")
    parser.add_argument("--seed", type=options.SEED, metavar="N", help="default: 0")
    stop = parser.add_mutually_exclusive_group()
    stop.add_argument("--seconds", type=options.seconds, metavar="S", help="stop this long after the command starts")
    stop.add_argument(
        "--steps",
        type=options.whole_number(1, 10**12),
        metavar="N",
        help=f"stop at this total (default: {DEFAULT_STEPS})",
    )
    parser.add_argument("--resume", action="store_true", help="continue RUN from its checkpoint")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="default: the best present")
    fields = parser.add_argument_group("recipe fields")
    for name, field in Recipe.model_fields.items():
        fields.add_argument(
            "--" + name.replace("_", "-"), metavar="X", help=f"{field.description} (default: {field.default})"
        )


def execute(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from mico_dqn_agent.interrupt import deferred_interrupt
    from mico_dqn_agent.recipe import Recipe
    from mico_dqn_agent.run import Run
    from mico_dqn_agent.training import Budget, training

    overrides = {name: value for name in Recipe.model_fields if (value := getattr(arguments, name)) is not None}
    run = Run.plan(arguments.out, arguments.resume, arguments.recipe, arguments.cell, arguments.seed, overrides)
    steps = math.inf if arguments.seconds else arguments.steps or DEFAULT_STEPS
    budget = Budget(arguments.started, steps, arguments.seconds or math.inf)
    with deferred_interrupt() as interrupt, training(run, arguments.resume, budget, arguments.device) as sitting:

        def position() -> float:
            return (
                min(time.monotonic() - budget.started, budget.seconds)
                if arguments.seconds
                else min(sitting.trainer.steps, steps)
            )

        layout = "{percentage:3.0f}% |{bar}| {remaining} left{postfix}"
        interval = 0.5 if sys.stderr.isatty() else 10
        with tqdm(total=arguments.seconds or steps, initial=position(), bar_format=layout, mininterval=interval) as bar:
            while not (sitting.finished or interrupt.is_set()):
                sitting.advance()
                bar.set_postfix_str(
                    f"{sitting.trainer.steps:,} steps, success {sitting.success_rate:.0%}", refresh=False
                )
                bar.update(position() - bar.n)
    folder = shlex.quote(str(run.folder))
    advice = (
        f"Continue with: mico train --out {folder} --resume"
        if interrupt.is_set()
        else f"Score it with: mico eval {folder}"
    )
    print(f"Saved {sitting.trainer.steps:,} steps. {advice}")
    return INTERRUPTED if interrupt.is_set() else 0
