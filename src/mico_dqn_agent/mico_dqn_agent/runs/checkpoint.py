"""Saves and restores a training. Each save writes only the replay's new rows, then swaps in one state file."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from mico_dqn_agent.data.replay import Replay
from mico_dqn_agent.system.tensor_files import copy_into, load_tensors, save_tensors
from mico_env.settings import InputError

FOLDER = "checkpoint"
CHUNK_STEPS = 32_768  # bounds the memory that a save copies


class Chunk(NamedTuple):
    """A saved range of a replay's rows."""

    start: int
    stop: int


class Checkpoint:
    def __init__(self, run_folder: Path, replays: dict[str, Replay]) -> None:
        self._folder = run_folder / FOLDER
        self._replays = replays
        self._state = self._folder / "state.safetensors"
        self._chunks: dict[str, list[Chunk]] = {name: [] for name in replays}

    def _chunk_path(self, name: str, start: int, stop: int) -> Path:
        return self._folder / f"{name}-{start:d}-{stop:d}.safetensors"

    def save(self, tensors: dict[str, Tensor], notes: dict[str, Any]) -> None:
        self._folder.mkdir(exist_ok=True)
        for name, replay in self._replays.items():
            chunks = [chunk for chunk in self._chunks[name] if chunk.stop > replay.oldest]
            saved = chunks[-1].stop if chunks else 0
            if replay.written > saved:
                rows = max(CHUNK_STEPS // replay.streams, 1)
                # From one row back, which `cut_episodes` may have changed.
                for start in range(max(saved - 1, replay.oldest), replay.written, rows):
                    chunks.append(Chunk(start, min(start + rows, replay.written)))
                    save_tensors(self._chunk_path(name, *chunks[-1]), replay.get_rows(*chunks[-1]))
            self._chunks[name] = chunks
        save_tensors(self._state, tensors, {**notes, "chunks": self._chunks})
        self._delete_old_chunks()

    def _delete_old_chunks(self) -> None:
        """And any that a killed save left half written. Other files are the user's."""
        needed = {self._chunk_path(name, *chunk) for name, chunks in self._chunks.items() for chunk in chunks}
        for name in self._replays:
            chunk_name = rf"{name}-\d+-\d+\.safetensors"
            for path in set(self._folder.iterdir()) - needed:
                if re.fullmatch(rf"{chunk_name}|\.{chunk_name}\.partial", path.name):
                    path.unlink()

    @torch.no_grad()
    def restore(self, live: dict[str, Tensor], optional: tuple[str, ...]) -> dict[str, Any]:
        """Copy the saved tensors into `live`, refill the replays, and return the notes.

        A tensor may be missing if its name starts with one of `optional`.
        """
        if not self._state.exists():
            raise InputError(f"{self._folder.parent}: has no checkpoint to resume from")
        tensors, notes = load_tensors(self._state)
        copy_into(live, {name: live[name] for name in live if name.startswith(optional)} | tensors, self._state)
        for name, replay in self._replays.items():
            self._chunks[name] = list(map(Chunk._make, notes["chunks"][name]))
            for chunk in self._chunks[name]:
                replay.set_rows(*chunk, load_tensors(self._chunk_path(name, *chunk))[0])
        return notes
