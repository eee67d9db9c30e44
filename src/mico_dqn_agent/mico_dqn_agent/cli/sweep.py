"""Train and score each recipe with each seed, side by side on Ray."""

import argparse
import dataclasses
import shlex
import sys
from pathlib import Path

from mico_dqn_agent.cli import options, train
from mico_dqn_agent.evaluation.score import describe
from mico_dqn_agent.system.interrupt import INTERRUPTED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for a run folder each, and sweep.csv")
    parser.add_argument("--recipes", nargs="+", default=["default"], metavar="NAME|FILE", help="default: default")
    parser.add_argument("--seeds", nargs="+", type=options.SEED, default=[0], metavar="N", help="default: 0")
    parser.add_argument("--resume", action="store_true", help="keep the runs that DIR has, and train the rest")
    count = options.whole_number(1, 100_000)
    parser.add_argument("--episodes", type=count, default=200, metavar="N", help="to score (default: %(default)s)")
    parser.add_argument("--cores", type=count, default=1, metavar="N", help="for each run (default: %(default)s)")
    train.add_training_arguments(parser, "each run has started up")


def execute(arguments: argparse.Namespace) -> int:
    from mico_dqn_agent.runs.run import Run
    from mico_dqn_agent.runs.weights import warn_if_untrained
    from mico_dqn_agent.training.sweep import TABLE, read_result, sweep
    from mico_env.settings import InputError

    runs: list[Run] = []
    for recipe in arguments.recipes:
        for seed in arguments.seeds:
            folder = arguments.out / f"{Path(recipe).stem}-{seed}"
            if any(run.folder == folder for run in runs):
                raise InputError(f"two runs would be called {folder.name}: give each recipe's name and each seed once")
            is_done = arguments.resume and folder.exists()
            runs.append(Run.plan(folder, is_done, recipe, arguments.cell, seed, train.overrides_of(arguments)))
    budget = train.budget_of(arguments, started=None)
    status = 0
    try:
        with dataclasses.replace(runs[0], folder=arguments.out).claim(arguments.resume):
            for run, cause in sweep(runs, budget, arguments.episodes, arguments.cores, arguments.ray_address):
                if cause is None:
                    warn_if_untrained(run)
                    print(f"{run.folder.name}: {describe(read_result(run))}", flush=True)
                else:
                    print(f"mico: {run.folder.name} failed: {cause}", file=sys.stderr)
                    status = 1
    except KeyboardInterrupt:
        status = INTERRUPTED
    if (arguments.out / TABLE).exists():
        print(f"The scores are in {arguments.out / TABLE}")
    if status:
        print("Train the rest with:", shlex.join(["mico", *arguments.words, *["--resume"] * (not arguments.resume)]))
    return status
