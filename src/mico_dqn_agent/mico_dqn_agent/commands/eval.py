"""Score a policy in Robox."""

import argparse

from mico_dqn_agent.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_scoring(parser, episodes=200)
    parser.add_argument("--oracle", action="store_true", help="score the oracle in the run's cell instead")


def execute(arguments: argparse.Namespace) -> int:
    from mico_dqn_agent.evaluation import evaluate
    from mico_dqn_agent.policy import Policy
    from mico_dqn_agent.run import Run

    run = Run.open(arguments.run)
    policy = None if arguments.oracle else Policy(run, arguments.argmax)
    options.print_score(evaluate(run, policy, arguments.suite, arguments.episodes, arguments.seed), arguments)
    return 0
