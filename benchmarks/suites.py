"""Scores policies on every level of every suite, and prints a CSV.

./scripts/in-environment python benchmarks/suites.py robust default
"""

import sys

import torch

from mico_dqn_agent import Policy
from mico_dqn_agent.evaluation.play import evaluate
from mico_dqn_agent.runs.run import Run
from mico_env.suites import SCALES, TESTS

torch.set_num_threads(1)
runs = [Run.open(name) for name in sys.argv[1:]]
print("suite", *sys.argv[1:], sep=",")
for name in TESTS:
    for suite in [f"{name}={level}" for level in SCALES[name].levels] if name in SCALES else [name]:
        print(suite, *(evaluate(run, Policy(run), suite, 200, 0)["successes"] for run in runs), sep=",", flush=True)
