"""Trains with two actors on a local two-node Ray cluster: undisturbed, with an actor killed, and with a node killed.

./scripts/on-loopback ./scripts/in-environment python benchmarks/cluster.py

Other flags go to `mico train`, such as --gazebo-actors 2.
"""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from learning import MICO, score
from two_nodes import TwoNodes, actors_under, two_nodes

ACTOR = re.compile(
    r"Actor (\d+) \((\w+)\) on node (\w+): ([\d,]+) steps, ([\d,]+) steps/s while playing, restarts: (\d+)"
)


def progress(folder: Path) -> list[tuple[int, float]]:
    """Steps and seconds of each whole row of the metrics."""
    path = folder / "metrics.csv"
    rows = path.read_text().split("\n")[1:-1] if path.exists() else []
    return [(int(steps), float(seconds)) for steps, seconds, *_ in csv.reader(rows)]


def train(nodes: TwoNodes, folder: Path, steps: int, killed: str, more: list[str]) -> str:
    command = [*MICO, "train", "--out", folder, "--steps", str(steps), "--actors", "2", "--ray-address", nodes.address]
    with subprocess.Popen(command + more, env=nodes.environment, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(done > steps / 3 for done, _ in progress(folder)):
            time.sleep(0.2)
        if killed != "nothing":
            (actors_under(nodes.second)[0] if killed == "actor" else nodes.second).kill()
        output = process.communicate()[0]
    if process.returncode:
        sys.exit(f"the training failed with {killed} killed")
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--killed", nargs="+", choices=(all_ := ("nothing", "actor", "node")), default=all_)
    arguments, more = parser.parse_known_args()
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(
        "killed actor simulator node actor_steps playing_rate restarts steps learner_rate lifts_of_200".split()
    )
    for killed in arguments.killed:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            with two_nodes(cpus=2) as nodes:
                output = train(nodes, folder, arguments.steps, killed, more)
            (first_steps, first_seconds), *_, (last_steps, last_seconds) = progress(folder)
            rate = round((last_steps - first_steps) / (last_seconds - first_seconds))
            whole = re.search(r"Saved ([\d,]+)", output)[1], rate, score(folder)["successes"]
            for actor in ACTOR.findall(output):
                table.writerow([str(field).replace(",", "") for field in (killed, *actor, *whole)])
            sys.stdout.flush()


if __name__ == "__main__":
    main()
