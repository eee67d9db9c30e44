"""Our networks are so small that a GPU spends its time waiting for kernel launches. A CUDA graph is one launch."""

from collections.abc import Callable

import torch
from torch import Tensor


class Replayed:
    """Stands in for a function of tensors whose shapes never change. On the CPU it just calls it."""

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function, self._warm = function, False
        self._recording: tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor] | None = None

    def __call__(self, *tensors: Tensor) -> Tensor:
        if (
            not tensors[0].is_cuda or not self._warm
        ):  # the first call sets up cuDNN and cuBLAS, which a recording cannot
            self._warm = True
            return self._function(*tensors)
        if self._recording is None:
            graph, inputs = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in tensors]
            with torch.cuda.graph(graph):
                self._recording = graph, inputs, self._function(*inputs)
        graph, inputs, output = self._recording
        for recorded, tensor in zip(inputs, tensors, strict=True):
            recorded.copy_(tensor)
        graph.replay()
        return output.clone()
