"""The replay: a ring of time steps from parallel streams, kept on the training device."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mico_description.vectors import Array
from mico_dqn_agent import body
from mico_dqn_agent.eye import keypoint_count
from mico_dqn_agent.memory import memory_limit
from mico_dqn_agent.networks import input_size
from mico_dqn_agent.recipe import Recipe
from mico_env.observation import SIZE
from mico_env.settings import InputError

RUNNING, SUCCEEDED, TIMED_OUT = range(3)
Fields = dict[str, tuple[torch.dtype, tuple[int, ...]]]


def fields_of(recipe: Recipe) -> Fields:
    """A row is a state, with the action and the reward that led to it. So an episode's last frame has a row too."""
    has_images = recipe.network != "state"
    return {
        "image": (torch.uint8, (SIZE * has_images,) * 2),
        "inputs": (torch.float32, (input_size(recipe),)),  # the head's, as the eye saw the image at the time
        "action": (torch.uint8, ()) if recipe.actions == "discrete" else (torch.float32, (recipe.action_size,)),
        "reward": (torch.float32, ()),
        "status": (torch.uint8, ()),
        # Labels that only a simulator can give:
        "keypoints": (torch.float32, (2 * keypoint_count(recipe) * has_images,)),
        "offset": (torch.float32, (3 * recipe.task_kind.point_count,)),
        "scores": (torch.float32, (recipe.action_size,)),  # `Task.oracle`
        **({"arm": (torch.float16, (body.SIZE,))} if recipe.image_only and recipe.has_eye else {}),  # `Body.features`
    }


def bytes_per_step(recipe: Recipe) -> int:
    return sum(dtype.itemsize * math.prod(shape) for dtype, shape in fields_of(recipe).values())


def _check_fits(what: str, needed: int, device: torch.device) -> None:
    """Linux would grant the memory, and kill the training without a word once it is used."""
    memory = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else memory_limit()
    if needed > 0.8 * memory:
        raise InputError(f"{what} needs {needed / 1e9:.1f} GB; this machine allows {memory / 1e9:.1f} GB")


def check_room(size: int, step_bytes: int, device: torch.device) -> None:
    _check_fits(f"replay_size {size}", size * step_bytes, device)


def check_batches(recipe: Recipe, device: torch.device) -> None:
    """A round's samples are drawn at once, and copied once. The networks need more besides."""
    images = recipe.has_eye * recipe.eye_batch * recipe.eye_updates
    _check_fits(f"eye_batch x eye_updates = {images:,}", 2 * images * SIZE**2, device)
    transitions = recipe.head_batch * recipe.head_updates
    state_bytes = 4 * input_size(recipe) + SIZE**2 * _head_sees_images(recipe)
    _check_fits(f"head_batch x head_updates = {transitions:,}", 2 * transitions * 2 * state_bytes, device)


def _head_sees_images(recipe: Recipe) -> bool:
    return recipe.network in ("thesis", "compact")


class Images(NamedTuple):
    image: Tensor
    labels: Tensor  # see `Eye.loss` for these two
    jitter: Tensor


class Transitions(NamedTuple):
    inputs: Tensor
    offset: Tensor
    scores: Tensor
    action: Tensor
    reward: Tensor  # discounted over up to n steps
    next_inputs: Tensor
    discount: Tensor  # of the next state's value: zero after a success
    valid: Tensor  # zero for an episode's last state, from which nothing follows
    image: Tensor  # without pixels, unless the head takes images; as is the next
    next_image: Tensor


class Replay:
    def __init__(self, size: int, streams: int, device: torch.device, recipe: Recipe) -> None:
        check_room(size, bytes_per_step(recipe), device)
        self.length, self.streams, self.device = size // streams, streams, device
        self.written = 0  # rows ever added to each stream
        self.columns = {
            name: torch.empty((self.length, streams, *shape), dtype=dtype, device=device)
            for name, (dtype, shape) in fields_of(recipe).items()
        }
        self._head_sees_images = _head_sees_images(recipe)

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
            column[torch.arange(start, stop) % self.length] = rows[name].to(self.device)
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
        first, last = indices[:, 0], indices.gather(1, steps)[:, 0]
        images = [self._take("image", at) if self._head_sees_images else status[:, :0] for at in (first, last)]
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
