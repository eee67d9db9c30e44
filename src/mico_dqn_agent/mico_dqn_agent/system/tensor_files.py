"""Tensors on disk, with a checksum. Loading them runs no code."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
from torch import Tensor

from mico_dqn_agent.system.files import write_atomically
from mico_env.settings import InputError


def _checksum(tensors: Mapping[str, Tensor], notes: str) -> str:
    checksum = zlib.crc32(notes.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(np.ascontiguousarray(tensors[name].numpy()).data, checksum)
    return str(checksum)


def save_tensors(path: Path, tensors: Mapping[str, Tensor], notes: dict[str, Any] | None = None) -> None:
    """`notes` are kept beside them, as JSON."""
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    text = json.dumps(notes or {})
    write_atomically(path, safetensors.torch.save(tensors, {"notes": text, "crc32": _checksum(tensors, text)}))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    if not path.is_file():
        raise InputError(f"{path}: missing")
    try:
        with safetensors.safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            metadata = file.metadata() or {}
        if metadata.get("crc32") != _checksum(tensors, metadata.get("notes", "")):
            raise InputError(f"{path}: damaged: its checksum does not match")
        return tensors, dict(json.loads(metadata["notes"]))
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{path}: damaged: {error}") from None


def copy_into(live: Mapping[str, Tensor], saved: Mapping[str, Tensor], source: Path) -> None:
    for name, tensor in live.items():
        if name not in saved or saved[name].shape != tensor.shape:
            raise InputError(f"{source}: does not fit the run's recipe at '{name}'")
        tensor.copy_(saved[name])
