"""Gathers what the page shows."""

import itertools
import logging
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import torch

from mico_description.vectors import Array
from mico_dqn_agent.evaluation.play import Played, evaluate, play
from mico_dqn_agent.evaluation.score import score
from mico_dqn_agent.inference.policy import Policy
from mico_dqn_agent.networks.q_network import QNetwork
from mico_dqn_agent.report import pictures
from mico_dqn_agent.report.pictures import OUTCOMES
from mico_dqn_agent.runs import trials
from mico_dqn_agent.runs.metrics import read_metrics
from mico_dqn_agent.runs.recipes import load_recipe
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.runs.weights import load_weights, warn_if_untrained
from mico_env.episode import Episode
from mico_env.suites import SCALES

TEMPLATE = Path(__file__).with_name("page.html")
SHOWN_TRIALS = 4  # failures first
SUITE_SHARE = 4  # each level of a suite gets this many times fewer episodes than `varied`

log = logging.getLogger(__name__)


def _middle_frame(episode: Episode) -> Array:
    return np.asarray(episode.images[len(episode.actions) // 2])


def _trials_section(name: str) -> dict[str, Any]:
    summary = trials.read_summary(folder := Path(name))
    played = sorted((trial for trial in summary.trials if trial.steps), key=lambda trial: trial.outcome == "lifted")
    episodes = [(trial, Episode.read(folder / trial.frames)) for trial in played[:SHOWN_TRIALS]]
    lifts = [trial.seconds for trial in summary.trials if trial.outcome == "lifted"]
    return {
        "name": name,
        "summary": summary,
        "lifts": len(lifts),
        "median_seconds": statistics.median(lifts) if lifts else None,
        "animations": [(trial, pictures.animation(episode)) for trial, episode in episodes],
        "frame": next((_middle_frame(episode) for _, episode in episodes), None),
    }


@torch.inference_mode()
def _network_pictures(run: Run, frames: list[tuple[str, Array]]) -> dict[str, Any]:
    if not isinstance(network := load_weights(run), QNetwork):
        return {}
    front: Any = network.eye or network.head
    kernels = next((layer.weight for layer in front.modules() if isinstance(layer, torch.nn.Conv2d)), None)
    if kernels is None:
        return {}
    maps = [
        (name, frame[None], front.maps(torch.tensor(frame[None, ..., None]).float())[0].numpy())
        for name, frame in frames
    ]
    return {
        "kernels": pictures.tiles(kernels[:, 0].numpy(), 8),
        "maps": [(name, pictures.tiles(frame, 1), pictures.tiles(layers, 8)) for name, frame, layers in maps],
    }


def _suite_scores(run: Run, policy: Policy, suites: Sequence[str], episodes: int, seed: int) -> dict[str, Any]:
    """By suite: a score, or for a suite with levels, a score at each."""
    scores: dict[str, Any] = {}
    for name in suites:
        log.info("  suite %s ...", name)
        if name in SCALES:
            levels = SCALES[name].levels
            scores[name] = {level: evaluate(run, policy, f"{name}={level}", episodes, seed) for level in levels}
        else:
            scores[name] = evaluate(run, policy, name, episodes, seed)
    return scores


def _run_section(
    run: Run, suites: Sequence[str], episodes: int, seed: int, other_frames: list[tuple[str, Array]]
) -> dict[str, Any]:
    policy = Policy(run)
    places = []
    outcomes = []
    steps = []
    examples: dict[str, Played] = {}  # of each outcome, the episode with the lowest number
    for played in play(run, policy, "varied", episodes, seed, filmed=True):
        episode = played.episode
        assert episode.points is not None
        steps.append(len(episode.actions))
        places.append(episode.points[0, 0])
        outcomes.append(outcome := "succeeded" if played.success else policy.task.failure(episode))
        examples[outcome] = min(played, examples.get(outcome, played), key=lambda example: example.number)
    shown = {outcome: examples[outcome].episode for outcome in OUTCOMES if outcome in examples}
    default = load_recipe().model_dump()
    settings = run.recipe.model_dump(exclude=set(run.recipe.unused()))
    offered = [name for name in suites if name in policy.task.suites]
    return {
        "changes": {key: value for key, value in settings.items() if value != default.get(key)},
        "varied": score([outcome == "succeeded" for outcome in outcomes], steps, 0),
        "scores": _suite_scores(run, policy, offered, math.ceil(episodes / SUITE_SHARE), seed),
        "map": pictures.table_map(run.cell, np.array(places), outcomes),
        "animations": [(outcome, pictures.animation(episode)) for outcome, episode in shown.items()],
        **_network_pictures(run, [("Robox", _middle_frame(next(iter(shown.values())))), *other_frames]),
    }


def render(names: Sequence[str], suites: Sequence[str], episodes: int, seed: int) -> str:
    """Each name is a run, a shipped policy or a folder of trials. `suites` are played besides `varied`."""
    of_trials = [name for name in names if (Path(name) / trials.SUMMARY).exists()]
    runs = [(name, Run.open(name)) for name in names if name not in of_trials]
    for _, run in runs:
        load_weights(run)  # refuse a bad one before any time is spent
    columns = ("steps", "seconds", *pictures.CURVES)
    sections = [
        {"name": name, "run": run, "colour": colour, "metrics": read_metrics(run.folder, columns)}
        for (name, run), colour in zip(runs, itertools.cycle(pictures.COLOURS))
    ]
    trial_sections = list(map(_trials_section, of_trials))
    frames = [(section["name"], section["frame"]) for section in trial_sections if section["frame"] is not None]
    for section, (name, run) in zip(sections, runs, strict=True):
        log.info("Playing %s ...", name)
        warn_if_untrained(run)
        section |= _run_section(run, suites, episodes, seed, frames)
    metrics: list[Any] = [(section["colour"], section["metrics"]) for section in sections if section["metrics"]]
    scores: list[Any] = [(section["colour"], section["scores"]) for section in sections if section["scores"]]
    scaled = [name for name in suites if name in SCALES]
    template: jinja2.Template = jinja2.Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        runs=sections,
        trials=trial_sections,
        curves=pictures.curves(metrics) if metrics else None,
        suites=[name for name in suites if scores and name not in SCALES],
        suite_curves=pictures.suite_curves(scores, scaled) if scores and scaled else None,
        outcomes=OUTCOMES,
        seed=seed,
    )
