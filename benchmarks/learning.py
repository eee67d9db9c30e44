"""Trains with `mico train`, scores with `mico eval`, and prints a CSV row for each recipe and seed.

./scripts/in-environment python benchmarks/learning.py --seconds 300 --seeds 0 1 2
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mico_dqn_agent.tensor_files import load_tensors

MICO = [sys.executable, "-P", "-m", "mico_dqn_agent"]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stop = parser.add_mutually_exclusive_group(required=True)
    stop.add_argument("--seconds")
    stop.add_argument("--steps")
    parser.add_argument("--seeds", nargs="+", default=["0"])
    parser.add_argument("--recipes", nargs="+", default=["default"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    arguments = parser.parse_args()
    budget = ["--seconds", arguments.seconds] if arguments.seconds else ["--steps", arguments.steps]
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow("recipe device seconds seed steps memory_gb lifts_of_200 argmax_lifts median_steps value_r".split())
    with tempfile.TemporaryDirectory() as temporary:
        for recipe in arguments.recipes:
            for seed in arguments.seeds:
                folder = Path(arguments.keep or temporary) / f"{recipe}-{seed}"
                memory = train(folder, [*budget, "--recipe", recipe, "--seed", seed, "--device", arguments.device])
                result, plain = score(folder), score(folder, "--argmax")
                steps = load_tensors(folder / "policy.safetensors")[1]["steps"]
                scores = result["successes"], plain["successes"], result["median_steps"], result["value_correlation"]
                table.writerow([recipe, arguments.device, arguments.seconds, seed, steps, memory, *scores])
                sys.stdout.flush()


if __name__ == "__main__":
    main()
