"""Train a policy in Robox."""

import argparse
import logging
import math
import re
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mico_dqn_agent.cli import options
from mico_dqn_agent.system.interrupt import INTERRUPTED, deferred_interrupt

if TYPE_CHECKING:
    from mico_dqn_agent.training.loop import Budget, Training

DEFAULT_STEPS = 500_000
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
    from mico_dqn_agent.runs.recipes import all_settings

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
    groups: dict[str, Any] = {}
    for name, fields in all_settings().items():
        title = f"recipe fields for the learners {', '.join(fields)}"
        groups[title] = groups.get(title) or parser.add_argument_group(title)
        field = next(iter(fields.values()))
        flag = "--" + name.replace("_", "-")
        groups[title].add_argument(flag, metavar="X", help=f"{field.description} (default: {field.default})")


def overrides_of(arguments: argparse.Namespace) -> dict[str, str]:
    from mico_dqn_agent.runs.recipes import all_settings

    return {name: value for name in all_settings() if (value := getattr(arguments, name)) is not None}


def budget_of(arguments: argparse.Namespace, started: float | None) -> Budget:
    from mico_dqn_agent.training.loop import Budget

    steps = math.inf if arguments.seconds else arguments.steps or DEFAULT_STEPS
    return Budget(started, steps, arguments.seconds or math.inf)


def _resume_command(arguments: argparse.Namespace, **stop: float) -> str:
    """The run folder holds the recipe, the cell and the seed, but not when to stop or where to train."""
    flags = {name: getattr(arguments, name) for name in ("device", "actors", "gazebo_actors", "ray_address")} | stop
    words = ["mico", "train", "--out", options.as_word(arguments.out), "--resume"]
    for name, value in flags.items():
        if value and value != "auto":
            words += ["--" + name.replace("_", "-"), str(value)]
    return shlex.join(words)


def _advice(arguments: argparse.Namespace, training: Training, interrupted: bool) -> str:
    """Call it as the training ends."""
    seconds = arguments.seconds
    trained = training.warm_seconds
    steps = arguments.steps or DEFAULT_STEPS
    if interrupted:
        stop = {"seconds": max(math.ceil(seconds - trained), 1)} if seconds else {"steps": steps}
        return f"Continue with: {_resume_command(arguments, **stop)}"
    if seconds and (start_up := training.elapsed - trained) > SLOW_START * seconds:
        log.warning(
            "Start-up took %.0f s and counts in --seconds %g, so it trained for only %.0f s", start_up, seconds, trained
        )
        return f"Continue with: {_resume_command(arguments, seconds=math.ceil(seconds + start_up))}"
    if not training.is_warm:
        log.warning("The run already has the %s steps asked for: give a larger --steps, or --seconds", f"{steps:,}")
    return f"Score it with: mico eval {shlex.quote(options.as_word(arguments.out))}"


def _train_with_bar(training: Training, budget: Budget, until_saved: ExitStack) -> bool:
    """Whether it was interrupted."""
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    # The first round may compile, and holds nothing worth a wait after Ctrl-C.
    training.train(lambda: not training.is_warm)
    interrupt = until_saved.enter_context(deferred_interrupt())
    is_timed = math.isfinite(budget.seconds)
    total = budget.seconds if is_timed else budget.steps
    learner = training.learner

    def position() -> float:
        return min(training.elapsed if is_timed else learner.steps, total)

    def show_progress() -> bool:
        bar.set_postfix_str(f"{learner.steps:,} steps, success {learner.stats.mean().success:.0%}", refresh=False)
        bar.update(position() - bar.n)
        return not interrupt.is_set()

    layout = "{percentage:3.0f}% |{bar}| {remaining} left{postfix}"
    bar = tqdm(total=total, initial=position(), bar_format=layout, mininterval=options.bar_interval())
    with bar, logging_redirect_tqdm([logging.getLogger("mico_dqn_agent")]):
        training.train(show_progress)
        show_progress()
    return interrupt.is_set()


def execute(arguments: argparse.Namespace) -> int:
    from mico_dqn_agent.runs.run import Run
    from mico_dqn_agent.runs.weights import warn_if_untrained
    from mico_dqn_agent.training.loop import open_training
    from mico_dqn_agent.training.remote_actors import ActorCounts
    from mico_env.settings import InputError

    actors = ActorCounts(arguments.actors, arguments.gazebo_actors)
    if arguments.ray_address and not any(actors):
        raise InputError("--ray-address needs --actors or --gazebo-actors")
    budget = budget_of(arguments, arguments.started)
    resume = arguments.resume
    run = Run.plan(arguments.out, resume, arguments.recipe, arguments.cell, arguments.seed, overrides_of(arguments))
    with (
        ExitStack() as until_saved,
        open_training(run, resume, budget, arguments.device, actors, arguments.ray_address, arguments.init) as training,
    ):
        log.info("Starting the actors ..." if actors.robox else "Starting to train ...")
        interrupted = _train_with_bar(training, budget, until_saved)
        advice = _advice(arguments, training, interrupted)
    warn_if_untrained(run)
    if training.actors:
        print(*training.actors.slots, sep="\n")
    print(f"Saved {training.learner.steps:,} steps. {advice}")
    return INTERRUPTED if interrupted else 0
