"""One episode, as scoring, trials and calibration record it and as reports read it."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mico_description.vectors import Array
from mico_env.settings import InputError

MAX_BYTES = 20_000_000  # of a file, once unpacked


def episode_rng(seed: int, index: int, held_out: bool) -> np.random.Generator:
    """The randomness of one episode. Training never draws a held-out one, whatever its seed."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(held_out), index)))


@dataclass(frozen=True)
class Episode:
    """Each array has a row for each time step, but the last step may have no action. What is not known is None."""

    images: Array
    joints: Array  # rad
    gripper_closed: Array
    actions: Array
    fingers: Array | None = None  # rad
    times: Array | None = None  # s
    q_values: Array | None = None  # of every discrete action
    values: Array | None = None  # the return that the policy expected of each action
    rewards: Array | None = None  # for each action
    points: Array | None = None  # the task's, as they truly were

    @property
    def action_values(self) -> Array:
        """NaN where the policy had none."""
        if self.q_values is not None:
            return np.asarray(self.q_values[np.arange(len(self.actions)), self.actions.astype(int)])
        return np.full(len(self.actions), np.nan) if self.values is None else self.values

    def to_npz(self) -> bytes:
        content = io.BytesIO()
        np.savez_compressed(content, **{name: array for name, array in vars(self).items() if array is not None})
        return content.getvalue()

    @classmethod
    def read(cls, path: Path) -> Episode:
        try:
            with np.load(path) as arrays:
                if sum(member.file_size for member in arrays.zip.infolist()) > MAX_BYTES:
                    raise ValueError
                episode = cls(**arrays)
            if episode.images.dtype != np.uint8 or episode.images.ndim < 3:
                raise ValueError
            if len(episode.images) < len(episode.action_values):
                raise ValueError
        except ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile, zlib.error:
            raise InputError(f"{path}: damaged") from None
        return episode
