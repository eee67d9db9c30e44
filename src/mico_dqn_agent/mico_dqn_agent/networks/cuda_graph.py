"""Our networks are so small that a GPU spends its time waiting for kernel launches. A CUDA graph is one launch."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class CudaGraphed:
    """Stands in for a function of tensors whose shapes never change. On the CPU it just calls it."""

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function = function
        self._warm = False
        self._recording: _Recording | None = None

    def __call__(self, *tensors: Tensor) -> Tensor:
        # The first call sets up cuDNN and cuBLAS, which a recording cannot.
        if not tensors[0].is_cuda or not self._warm:
            self._warm = True
            return self._function(*tensors)
        if self._recording is None:
            graph = torch.cuda.CUDAGraph()
            inputs = [tensor.clone() for tensor in tensors]
            with torch.cuda.graph(graph):
                self._recording = _Recording(graph, inputs, self._function(*inputs))
        graph, inputs, output = self._recording
        for recorded, tensor in zip(inputs, tensors, strict=True):
            recorded.copy_(tensor)
        graph.replay()
        return output.clone()
