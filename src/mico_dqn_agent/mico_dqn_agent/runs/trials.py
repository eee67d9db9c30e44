"""Reads the folder that a physical arm's trials leave. docs/deploy.md describes its format."""

from pathlib import Path
from typing import Literal

import pydantic

from mico_env.episode import MAX_BYTES
from mico_env.settings import InputError

FORMAT = 1
SUMMARY = "trials.json"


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
