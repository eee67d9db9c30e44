"""Trains with `mico train`, scores with `mico eval`, and prints a CSV row for each recipe and seed.

./scripts/in-environment python benchmarks/learning.py --seconds 300 --seeds 0 1 2
"""

import argparse
import csv
import itertools
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.system.tensor_files import load_tensors

MICO = [sys.executable, "-P", "-m", "mico_dqn_agent"]
COLUMNS = "recipe device seconds seed steps memory_gb of_200 argmax median_steps value_r value_bias steps_to_90"


def train(folder: Path, words: list[str]) -> float:
    """Returns the peak memory in GB."""
    process = subprocess.Popen(
        [*MICO, "train", "--out", folder, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"mico train {' '.join(words)} failed")
    return round(usage.ru_maxrss / 1e6, 2)


def score(folder: Path, *words: str) -> dict[str, float]:
    return json.loads(subprocess.check_output([*MICO, "eval", folder, "--json", *words]))


def steps_to_90(folder: Path) -> str:
    """When 90 % of the recent training episodes first succeeded, exploration included."""
    with (folder / "metrics.csv").open() as file:
        return next((row["steps"] for row in csv.DictReader(file) if float(row["success_rate"]) >= 0.9), "")


def measure(arguments: argparse.Namespace, parent: Path, recipe: str, seed: str) -> list[object]:
    folder = parent / f"{Path(recipe).name}-{seed}"
    budget = ["--seconds", arguments.seconds] if arguments.seconds else ["--steps", arguments.steps]
    memory = train(folder, [*budget, "--recipe", recipe, "--seed", seed, "--device", arguments.device])
    result, steps = score(folder), load_tensors(folder / "policy.safetensors")[1]["steps"]
    argmax = score(folder, "--argmax")["successes"] if Run.open(folder).recipe.learner == "dqn" else ""
    scores = result["successes"], argmax, result["median_steps"], *map(result.get, ("value_correlation", "value_bias"))
    return [recipe, arguments.device, arguments.seconds, seed, steps, memory, *scores, steps_to_90(folder)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stop = parser.add_mutually_exclusive_group(required=True)
    stop.add_argument("--seconds")
    stop.add_argument("--steps")
    parser.add_argument("--seeds", nargs="+", default=["0"])
    parser.add_argument("--recipes", nargs="+", default=["default"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="trainings at a time")
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    arguments = parser.parse_args()
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(COLUMNS.split())
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(arguments.jobs) as pool:
        runs, parent = itertools.product(arguments.recipes, arguments.seeds), Path(arguments.keep or temporary)
        for row in pool.map(lambda run: measure(arguments, parent, *run), runs):
            table.writerow(row)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
