"""Run a ROS program, such as the arm's driver, where no other computer can reach it."""

import argparse
import os
import shutil
import signal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("program", help="such as ros2")
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="...", help="its arguments")


def execute(arguments: argparse.Namespace) -> int:
    from mico_env.settings import InputError
    from mico_nodes.network import stay_on_localhost

    if not (path := shutil.which(arguments.program)):
        raise InputError(f"{arguments.program}: no such program")
    stay_on_localhost()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execv(path, [arguments.program, *arguments.words])
