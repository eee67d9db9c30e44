"""Score a policy in Robox."""

import argparse

from mico_dqn_agent.cli import options

QUIET_SECONDS = 3  # before the progress bar shows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from mico_env.suites import NAMES

    options.add_scoring(parser, 200, metavar="NAME[=LEVEL]", help=f"{', '.join(NAMES)} (default: %(default)s)")
    parser.add_argument("--epsilon", type=options.share, default=0.0, metavar="X", help="share of random actions")
    parser.add_argument("--oracle", action="store_true", help="score the oracle in the run's cell instead")


def execute(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from mico_dqn_agent.evaluation.play import evaluate
    from mico_dqn_agent.inference.policy import Policy
    from mico_dqn_agent.runs.run import Run
    from mico_dqn_agent.runs.weights import warn_if_untrained

    options.use_one_thread()
    run = Run.open(arguments.run)
    policy = None if arguments.oracle else Policy(run, arguments.argmax)
    interval = options.bar_interval()
    with tqdm(
        total=arguments.episodes, unit=" episodes", delay=QUIET_SECONDS, mininterval=interval, leave=False
    ) as bar:
        result = evaluate(
            run, policy, arguments.suite, arguments.episodes, arguments.seed, arguments.epsilon, bar.update
        )
    if policy:
        warn_if_untrained(run)
    options.print_score(result, arguments)
    return 0
