"""The replay: a ring of time steps from parallel streams, kept on the training device."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mico_description.vectors import Array
from mico_dqn_agent.system.memory import memory_limit
from mico_env.settings import InputError

RUNNING, SUCCEEDED, TIMED_OUT = range(3)
USABLE_MEMORY = 0.8  # share
CPU = torch.device("cpu")


class Column(NamedTuple):
    dtype: torch.dtype
    shape: tuple[int, ...] = ()

    @property
    def bytes(self) -> int:
        return self.dtype.itemsize * math.prod(self.shape)


def check_fits(what: str, needed: int, device: torch.device = CPU) -> None:
    """Linux would grant the memory, and kill the training without a word once it is used."""
    memory = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else memory_limit()
    if needed > USABLE_MEMORY * memory:
        raise InputError(f"{what} needs {needed / 1e9:.1f} GB; this machine allows {memory / 1e9:.1f} GB")


class Images(NamedTuple):
    image: Tensor
    labels: Tensor  # see `Eye.loss` for these two
    jitter: Tensor


class Transitions(NamedTuple):
    """A field that the replay does not keep has no columns."""

    inputs: Tensor
    offset: Tensor
    scores: Tensor
    action: Tensor
    reward: Tensor  # discounted over up to n steps
    next_inputs: Tensor
    discount: Tensor  # of the next state's value: zero after a success
    valid: Tensor  # zero for an episode's last state, from which nothing follows
    image: Tensor
    next_image: Tensor


class Replay:
    """A row is a state, with the action and the reward that led to it. So an episode's last frame has a row too."""

    def __init__(self, size: int, streams: int, device: torch.device, layout: dict[str, Column]) -> None:
        check_fits(f"replay_size {size}", size * sum(column.bytes for column in layout.values()), device)
        self.length = size // streams
        self.streams = streams
        self.device = device
        self.written = 0  # rows ever added to each stream
        self.columns = {
            name: torch.empty((self.length, streams, *column.shape), dtype=column.dtype, device=device)
            for name, column in layout.items()
        }

    @property
    def oldest(self) -> int:
        return max(self.written - self.length, 0)

    def latest(self, name: str) -> Tensor:
        return self.columns[name][(self.written - 1) % self.length]

    def get_rows(self, start: int, stop: int) -> dict[str, Tensor]:
        return {name: column[torch.arange(start, stop) % self.length] for name, column in self.columns.items()}

    def set_rows(self, start: int, stop: int, rows: dict[str, Tensor]) -> None:
        """Put back what `get_rows` gave, oldest first."""
        for name, column in self.columns.items():
            stored = rows[name].view(-1, *column.shape[1:])  # a grey image may have no axis of channels
            column[torch.arange(start, stop) % self.length] = stored.to(self.device)
        self.written = stop

    def add(self, **row: Tensor | Array) -> None:
        """Append one time step of every stream. A field that this replay does not keep is dropped."""
        for name, column in self.columns.items():
            column[self.written % self.length].copy_(torch.as_tensor(row[name]))
        self.written += 1

    def cut_episodes(self) -> None:
        """End the running episodes where they stand, because the next row will not follow from them."""
        if self.written:
            status = self.latest("status")
            status[status == RUNNING] = TIMED_OUT

    def _draw(self, rng: np.random.Generator, count: int, ahead: int) -> Tensor:
        """Flat indices (count, 1 + ahead) of random rows and those that follow them."""
        first = rng.integers(self.oldest * self.streams, (self.written - ahead) * self.streams, count)
        indices = (first[:, None] + self.streams * np.arange(ahead + 1)) % (self.length * self.streams)
        return torch.from_numpy(indices).to(self.device)

    def _take(self, name: str, indices: Tensor) -> Tensor:
        if name not in self.columns:
            return torch.empty((*indices.shape, 0), device=self.device)
        rows = self.columns[name].flatten(0, 1)
        return rows.index_select(0, indices.flatten()).view(*indices.shape, *rows.shape[1:])

    def sample_images(self, rng: np.random.Generator, count: int) -> Images:
        indices = self._draw(rng, count, 0)[:, 0]
        shape = count, self.columns["keypoints"].shape[2]
        jitter = torch.from_numpy(rng.triangular(-1, 0, 1, shape)).to(self.device, torch.float32)
        names = ("keypoints", "arm", "offset") if "arm" in self.columns else ("keypoints",)
        return Images(self._take("image", indices), torch.cat([self._take(name, indices) for name in names], 1), jitter)

    def sample_transitions(self, rng: np.random.Generator, count: int, n_step: int, discount: float) -> Transitions:
        indices = self._draw(rng, count, n_step)
        status = self._take("status", indices)
        taken = (status[:, :-1] == RUNNING).cumprod(1)  # the steps before the episode ends
        steps = taken.sum(1, keepdim=True)
        powers = discount ** torch.arange(n_step + 1, device=self.device)
        first = indices[:, 0]
        last = indices.gather(1, steps)[:, 0]
        has_eye = "keypoints" in self.columns  # whose head sees no image
        images = [status[:, :0] if has_eye else self._take("image", at) for at in (first, last)]
        return Transitions(
            inputs=self._take("inputs", first),
            offset=self._take("offset", first),
            scores=self._take("scores", first),
            action=self._take("action", indices[:, 1]),
            reward=(self._take("reward", indices[:, 1:]) * taken * powers[:-1]).sum(1),
            next_inputs=self._take("inputs", last),
            discount=(powers[steps] * (status.gather(1, steps) != SUCCEEDED))[:, 0],
            valid=taken[:, 0].float(),
            image=images[0],
            next_image=images[1],
        )
