"""The report's pictures, each as a data URL. None holds a user's text: the page has that, escaped."""

import base64
import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import EngFormatter, PercentFormatter
from PIL import Image, ImageDraw

from mico_description.vectors import Array
from mico_env.cell import Cell
from mico_env.episode import Episode
from mico_env.suites import SCALES

OUTCOMES = {  # those of `Task.failure`
    "succeeded": "",
    "dropped": "the cube left the table in the closed hand, and fell",
    "knocked": "the hand pushed the cube over 3 cm",
    "missed": "the fingers closed, but never raised the cube",
    "timed out": "no other cause is known, and the steps ran out",
}
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
CURVES = {"success_rate": "success", "episode_reward": "reward", "mean_q": "mean Q", "epsilon": "ε"}
VIEW = 192  # px
TRACE_WIDTH = 300  # px
MAX_FRAMES = 50
FRAME_MS = 120
GREY_STEP = 8  # fewer shades halve an animation


def _url(content: io.BytesIO, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def _figure_url(figure: Figure) -> str:
    figure.savefig(content := io.BytesIO(), format="png", dpi=130)
    return _url(content, "png")


def curves(metrics: Sequence[tuple[str, dict[str, Array]]]) -> str:
    """Each entry is a colour and the columns of a metrics.csv."""
    figure = Figure((11, 4.6), layout="tight")
    for row, across in zip(figure.subplots(2, len(CURVES), sharex="row"), ("steps", "seconds"), strict=True):
        for axes, (name, title) in zip(row, CURVES.items(), strict=True):
            for colour, columns in metrics:
                axes.plot(columns[across], columns[name], color=colour, linewidth=1.2)
            axes.set(title=title if across == "steps" else "", xlabel=across)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.grid(alpha=0.3)
    return _figure_url(figure)


def suite_curves(scores: Sequence[tuple[str, dict[str, Any]]], suites: Sequence[str]) -> str:
    """Each entry is a colour, and by suite and level, a score."""
    figure = Figure((11, 2.4 * math.ceil(len(suites) / 3)), layout="tight")
    for place, name in enumerate(suites):
        axes = figure.add_subplot(math.ceil(len(suites) / 3), 3, place + 1)
        for colour, of_run in scores:
            levels, results = zip(*of_run[name].items(), strict=True)
            axes.plot(levels, [result["successes"] / result["episodes"] for result in results], "o-", color=colour)
            low, high = np.transpose([result["interval_95"] for result in results])
            axes.fill_between(levels, low, high, color=colour, alpha=0.12, linewidth=0)
        axes.set(title=name, xlabel=SCALES[name].unit, ylim=(0, 1.04), xticks=SCALES[name].levels)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    return _figure_url(figure)


def table_map(cell: Cell, places: Array, outcomes: Sequence[str]) -> str:
    """Where each episode's cube lay, seen from above."""
    figure = Figure((5.4, 3.2), layout="tight")
    axes = figure.subplots()
    (x, y) = 100 * np.array([cell.object.area.x, cell.object.area.y])
    axes.add_patch(Rectangle((x[0], y[0]), np.ptp(x), np.ptp(y), fill=False, color="grey"))
    for outcome, colour, marker in zip(OUTCOMES, ("#bbbbbb", *COLOURS), ".vXos", strict=False):
        if (chosen := np.equal(outcomes, outcome)).any():
            across, along = 100 * places[chosen, :2].T
            axes.scatter(across, along, c=colour, marker=marker, label=f"{outcome}: {chosen.sum()}")
    axes.set(xlabel="x (cm)", ylabel="y (cm)", aspect="equal")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return _figure_url(figure)


def tiles(maps: Array, columns: int) -> str:
    """(n, height, width) in a grid, each tile stretched from black to white. The page enlarges it."""
    spans = np.ptp(maps, axis=(1, 2), keepdims=True).clip(1e-9)
    stretched = (maps - maps.min(axis=(1, 2), keepdims=True)) / spans * 255
    framed = np.pad(stretched, ((0, -len(maps) % columns), (0, 1), (0, 1)), constant_values=255)
    grid = np.vstack([np.hstack(list(row)) for row in framed.reshape(-1, columns, *framed.shape[1:])])
    Image.fromarray(grid[:-1, :-1].astype(np.uint8)).save(content := io.BytesIO(), "PNG")
    return _url(content, "png")


def animation(episode: Episode) -> str:
    """The observations, beside the value of each chosen action so far."""
    images = episode.images[: len(episode.actions)]
    has_values = np.isfinite(episode.action_values).any()
    values = np.nan_to_num(episode.action_values)
    low = values.min()
    high = max(values.max(), values.min() + 1e-6)
    across = VIEW + 10 + (TRACE_WIDTH - 20) * np.linspace(0, 1, len(values))
    points = list(zip(across.tolist(), np.interp(values, (low, high), (VIEW - 22, 22)).tolist(), strict=True))
    frames = []
    for step in np.unique(np.linspace(0, len(images) - 1, MAX_FRAMES).astype(int)).tolist():
        frame = Image.new("L", (VIEW + TRACE_WIDTH, VIEW), 255)
        frame.paste(
            Image.fromarray(images[step] // GREY_STEP * GREY_STEP).resize((VIEW, VIEW), Image.Resampling.NEAREST)
        )
        draw = ImageDraw.Draw(frame)
        draw.text((VIEW + 10, 4), f"step {step}" + f": Q = {values[step]:.3f}" * bool(has_values), 0)
        if has_values:
            draw.line(points, 205)
            draw.line(points[: step + 1], 0, 2)
            draw.text((VIEW + 10, VIEW - 15), f"Q from {low:.3f} to {high:.3f}", 110)
        frames.append(frame)
    durations = [FRAME_MS] * (len(frames) - 1) + [1200]
    frames[0].save(content := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return _url(content, "gif")
