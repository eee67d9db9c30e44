"""On one image the network spends half its time in Python. A trace runs the same operations without it."""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from mico_dqn_agent.networks import QNetwork


class Traced:
    """Stands in for a network whose inputs' shapes never change. It shares the network's weights."""

    def __init__(self, network: QNetwork) -> None:
        self._network = network
        self._trace: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None

    def __call__(self, images: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        if self._trace is None:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # that the shapes become constants, and that tracing is deprecated
                self._trace = torch.jit.trace(self._network, (images, features), check_trace=False)
        # Optimising would stall the second step of a moving arm.
        with torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            return self._trace(images, features)
