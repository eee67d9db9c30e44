"""Reruns the experiments of James's 2016 thesis, and prints each result beside the published one.

./scripts/in-environment python benchmarks/thesis.py agents --out runs/thesis

It trains only the runs that are missing in --out, and writes their curves, their scores and a plot there.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from mico_dqn_agent import Policy
from mico_dqn_agent.evaluation.play import play
from mico_dqn_agent.report.pictures import COLOURS
from mico_dqn_agent.runs.run import Run
from mico_env.tasks.lift import RAISED

EPISODES, EPSILON = 50, 0.1
REACHED = 0.035  # m from the grasp point
FULL_STEPS = 2_000_000
CURVES = {"success_rate": "own episodes lifted", "episode_reward": "reward of an episode", "mean_q": "mean Q"}
STAGES = ("reached", "raised", "lifted")


class Agent(NamedTuple):
    recipe: str
    steps: int  # of the small budget
    published: dict[str, str]  # by suite
    flags: str = ""
    init: str = ""
    seeds: int = 3


AGENTS = {
    "sparse-upright": Agent("sparse-upright", 300_000, {"upright": "never lifts"}, seeds=1),
    "sparse-above": Agent("sparse-above", 300_000, {"above": "7 % in training"}, seeds=1),
    "distance": Agent("distance", 600_000, {"static": "reaches, never lifts"}, seeds=1),
    "A": Agent("agent-a", 600_000, {"static": "56 %", "varied": "2 %"}),
    "B": Agent("agent-b", 600_000, {"static": "50 %", "varied": "4 %"}),
    "C": Agent("agent-c", 600_000, {"static": "64 %", "varied": "52 %"}, init="A"),
    "joints": Agent("joints", 600_000, {"static": "learns, then unlearns"}),
    "joints-O": Agent("joints-o-greedy", 600_000, {"static": "learns sooner"}),
    "A-O": Agent("o-greedy", 600_000, {"static": "not tried"}),
    **{
        f"{name}-{size}px": Agent(
            f"agent-{name.lower()}", 300_000, {"static": "not tried"}, f"--image-size {size}", seeds=2
        )
        for size in (32, 16)
        for name in "AB"
    },
}
EXPERIMENTS = {
    "rewards": ("sparse-upright", "sparse-above", "distance", "A"),
    "agents": ("A", "B", "C"),
    "exploration": ("joints", "joints-O", "A", "A-O"),
    "inputs": ("A", "B", "A-32px", "B-32px", "A-16px", "B-16px"),
}


def stages(run: Run, suite: str) -> list[int]:
    """In how many episodes the hand reached the cube, raised it, and lifted it."""
    counts = np.zeros(3, int)
    for _, success, episode in play(run, Policy(run, argmax=True), suite, EPISODES, 0, EPSILON):
        cube = episode.points[:, 0]
        distances = np.linalg.norm(run.cell.arm.grasp_points(episode.joints) - cube, axis=1)
        is_raised = episode.gripper_closed & (cube[:, 2] - cube[0, 2] > RAISED)
        counts += distances.min() < REACHED, is_raised.any(), success
    return counts.tolist()


def train_and_score(out: Path, name: str, seed: int, is_full: bool) -> None:
    agent, folder = AGENTS[name], out / f"{name}-{seed}"
    if folder.with_suffix(".json").exists():
        return
    budget = "" if is_full else "+small" if "joints" in name else "+compact"
    words = f"--recipe thesis-{agent.recipe}{budget} --seed {seed} --steps {FULL_STEPS if is_full else agent.steps}"
    start = ["--resume"] if folder.exists() else ["--init", out / f"{agent.init}-{seed}"] if agent.init else []
    command = [sys.executable, "-P", "-m", "mico_dqn_agent", "train", "--out", folder, *start]
    subprocess.run([*command, *words.split(), *agent.flags.split()], check=True, stdout=sys.stderr)
    rows = np.genfromtxt(folder / "metrics.csv", delimiter=",", names=True)[["steps", *CURVES]]
    np.savetxt(folder.with_suffix(".csv"), rows[2::3], "%.6g", ",", header=",".join(rows.dtype.names), comments="")
    scores = {suite: stages(Run.open(folder), suite) for suite in agent.published}
    folder.with_suffix(".json").write_text(json.dumps(scores) + "\n")


def plot(out: Path, experiments: list[str]) -> None:
    """A thin line for each seed, and a thick one for their mean."""
    figure = Figure((11, 2.5 * len(experiments)), layout="tight")
    for row, experiment in zip(figure.subplots(len(experiments), 3, squeeze=False), experiments, strict=True):
        for name, colour in zip(EXPERIMENTS[experiment], COLOURS, strict=False):
            seeds = [np.genfromtxt(path, delimiter=",", names=True) for path in out.glob(f"{name}-[0-9].csv")]
            for axes, column in zip(row, CURVES, strict=True):
                values = np.transpose([curves[column] for curves in seeds])
                axes.plot(seeds[0]["steps"], values, color=colour, linewidth=0.5, alpha=0.4)
                axes.plot(seeds[0]["steps"], values.mean(axis=1), color=colour, label=name)
        for axes, title in zip(row, CURVES.values(), strict=True):
            axes.set(title=f"{experiment}: {title}", xlabel="steps")
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        row[0].legend(fontsize="small", loc="upper left")
    figure.savefig(out / "thesis.png", dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiments", nargs="+", choices=EXPERIMENTS)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", type=int, choices=range(1, 11), metavar="N", help="default: 1 to 3, by agent")
    parser.add_argument("--full", action="store_true", help="the thesis's own network and budget: days on a CPU")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    out = arguments.out / "full" if arguments.full else arguments.out
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["agent", "suite", *(f"{stage} of {EPISODES}" for stage in STAGES), "lifted %", "thesis"])
    for name in dict.fromkeys(name for experiment in arguments.experiments for name in EXPERIMENTS[experiment]):
        for seed in (seeds := range(arguments.seeds or AGENTS[name].seeds)):
            train_and_score(out, name, seed, arguments.full)
        scores = [json.loads((out / f"{name}-{seed}.json").read_text()) for seed in seeds]
        for suite, published in AGENTS[name].published.items():
            by_stage = list(zip(*(score[suite] for score in scores), strict=True))
            share = round(100 * statistics.mean(by_stage[-1]) / EPISODES)
            table.writerow([name, suite, *(" ".join(map(str, counts)) for counts in by_stage), share, published])
    plot(out, arguments.experiments)


if __name__ == "__main__":
    main()
