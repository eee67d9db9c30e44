"""Reads the folder that a physical arm's trials leave. docs/deploy.md describes its format."""

import zipfile
import zlib
from pathlib import Path
from typing import Literal

import numpy as np
import pydantic

from mico_description.vectors import Array
from mico_env.observation import SIZE
from mico_env.settings import InputError

FORMAT = 1
SUMMARY = "trials.json"
MAX_BYTES = 20_000_000  # of the summary, and of an episode once unpacked


class Trial(pydantic.BaseModel):
    outcome: str
    steps: int
    seconds: float
    frames: str = pydantic.Field(pattern=r"^episode-\d+\.npz$")


class Intervention(pydantic.BaseModel):
    trials_done: int
    reason: str


class Summary(pydantic.BaseModel):
    format: Literal[1]
    run: str
    trials: list[Trial]
    interventions: list[Intervention]


def read_summary(folder: Path) -> Summary:
    path = folder / SUMMARY
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
    try:
        return Summary.model_validate_json(path.read_bytes())
    except pydantic.ValidationError as errors:
        is_newer = errors.errors()[0]["loc"] == ("format",)
        raise InputError(f"{path}: {f'not format {FORMAT}: upgrade mico-dqn' if is_newer else 'damaged'}") from None


def read_episode(folder: Path, trial: Trial) -> tuple[Array, Array]:
    """The observations that the policy answered, and the value of each answer."""
    path = folder / trial.frames
    try:
        with np.load(path) as episode:
            if sum(member.file_size for member in episode.zip.infolist()) > MAX_BYTES:
                raise ValueError
            chosen = episode["actions"].astype(int)
            images, values = episode["images"][: len(chosen)], episode["q_values"][np.arange(len(chosen)), chosen]
            return images.reshape(len(chosen), SIZE, SIZE).astype(np.uint8), values
    except ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile, zlib.error:
        raise InputError(f"{path}: damaged") from None
