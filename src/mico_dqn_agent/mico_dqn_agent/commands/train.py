"""Train a policy in Robox."""

import argparse
import logging
import math
import re
import shlex
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from mico_dqn_agent.cli import INTERRUPTED
from mico_dqn_agent.commands import options

if TYPE_CHECKING:
    from mico_dqn_agent.training import Budget, Training

DEFAULT_STEPS = 500_000
RAY_FLAGS = ("actors", "gazebo_actors", "ray_address")
SLOW_START = 0.5  # of --seconds; if start-up takes more, the user is told

log = logging.getLogger(__name__)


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
    add_training_arguments(parser, "the command starts")


def add_training_arguments(parser: argparse.ArgumentParser, timed: str) -> None:
    """Those that `mico sweep` takes too."""
    from mico_dqn_agent.recipe import Recipe

    parser.add_argument(
        "--ray-address", type=_address, metavar="HOST:PORT", help="a Ray cluster to join (default: this machine only)"
    )
    parser.add_argument("--cell", type=Path, metavar="FILE", help="your bench (default: the benchmark's)")
    stop = parser.add_mutually_exclusive_group()
    stop.add_argument("--seconds", type=options.seconds, metavar="S", help=f"stop this long after {timed}")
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


def budget_of(arguments: argparse.Namespace, started: float | None) -> Budget:
    from mico_dqn_agent.training import Budget

    steps = math.inf if arguments.seconds else arguments.steps or DEFAULT_STEPS
    return Budget(started, steps, arguments.seconds or math.inf)


def _resume_command(arguments: argparse.Namespace, **stop: float) -> str:
    """The run folder holds the recipe, the cell and the seed, but not when to stop or where to train."""
    flags = {name: getattr(arguments, name) for name in ("device", *RAY_FLAGS)} | stop
    words = ["mico", "train", "--out", options.as_word(arguments.out), "--resume"]
    for name, value in flags.items():
        if value and value != "auto":
            words += ["--" + name.replace("_", "-"), str(value)]
    return shlex.join(words)


def _advice(arguments: argparse.Namespace, sitting: Training, interrupted: bool) -> str:
    """Call it as the training ends."""
    seconds, trained, steps = arguments.seconds, sitting.warm_seconds, arguments.steps or DEFAULT_STEPS
    if interrupted:
        stop = {"seconds": max(math.ceil(seconds - trained), 1)} if seconds else {"steps": steps}
        return f"Continue with: {_resume_command(arguments, **stop)}"
    if seconds and (start_up := sitting.elapsed - trained) > SLOW_START * seconds:
        log.warning(
            "Start-up took %.0f s and counts in --seconds %g, so it trained for only %.0f s", start_up, seconds, trained
        )
        return f"Continue with: {_resume_command(arguments, seconds=math.ceil(seconds + start_up))}"
    if not sitting.is_warm:
        log.warning("The run already has the %s steps asked for: give a larger --steps, or --seconds", f"{steps:,}")
    return f"Score it with: mico eval {shlex.quote(options.as_word(arguments.out))}"


def _train_with_bar(sitting: Training, budget: Budget, interrupt: threading.Event) -> None:
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    is_timed = math.isfinite(budget.seconds)
    total = budget.seconds if is_timed else budget.steps

    def position() -> float:
        return min(sitting.elapsed if is_timed else sitting.trainer.steps, total)

    layout = "{percentage:3.0f}% |{bar}| {remaining} left{postfix}"
    bar = tqdm(total=total, initial=position(), bar_format=layout, mininterval=options.bar_interval())
    with bar, logging_redirect_tqdm([logging.getLogger("mico_dqn_agent")]):
        while not (sitting.finished or interrupt.is_set()):
            sitting.advance()
            bar.set_postfix_str(f"{sitting.trainer.steps:,} steps, success {sitting.success_rate:.0%}", refresh=False)
            bar.update(position() - bar.n)


def execute(arguments: argparse.Namespace) -> int:
    from mico_dqn_agent.interrupt import deferred_interrupt
    from mico_dqn_agent.remote_actors import ClusterTrainer
    from mico_dqn_agent.run import Run
    from mico_dqn_agent.training import training
    from mico_dqn_agent.weights import warn_if_untrained
    from mico_env.settings import InputError

    if arguments.ray_address and not (arguments.actors or arguments.gazebo_actors):
        raise InputError("--ray-address needs --actors or --gazebo-actors")
    overrides, budget = overrides_of(arguments), budget_of(arguments, arguments.started)
    run = Run.plan(arguments.out, arguments.resume, arguments.recipe, arguments.cell, arguments.seed, overrides)
    on_ray = {name: getattr(arguments, name) for name in RAY_FLAGS}
    with (
        ExitStack() as until_saved,
        training(run, arguments.resume, budget, arguments.device, init=arguments.init, **on_ray) as sitting,
    ):
        log.info("Starting the actors ..." if arguments.actors else "Starting to train ...")
        while not (sitting.is_warm or sitting.finished):  # it may compile, and holds nothing worth a wait after Ctrl-C
            sitting.advance()
        interrupt = until_saved.enter_context(deferred_interrupt())
        _train_with_bar(sitting, budget, interrupt)
        advice = _advice(arguments, sitting, interrupt.is_set())
    warn_if_untrained(run)
    if isinstance(sitting.trainer, ClusterTrainer):
        print(*sitting.trainer.posts, sep="\n")
    print(f"Saved {sitting.trainer.steps:,} steps. {advice}")
    return INTERRUPTED if interrupt.is_set() else 0
