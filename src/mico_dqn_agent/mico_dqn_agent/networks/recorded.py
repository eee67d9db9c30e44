"""What a CUDA graph does, on the CPU: on one image, a network spends most of its time in Python and on allocating.

A first pass records torch's calls, and keeps every tensor. Later passes repeat the calls into those same tensors, so
slices and other views stay valid and need no repeating.
"""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

type Call = Callable[[], Any]
type Network = Callable[..., tuple[Tensor, ...]]

ARITHMETIC = {"add", "sub", "mul", "div"}
TAKE_OUT = ARITHMETIC | {"cat", "stack", "clamp", "exp", "tanh", "round", "gather", "argmax", "amax", "mean", "sum"}


def _tensors(value: Any) -> list[Tensor]:
    return [part for part in (value if isinstance(value, tuple | list) else [value]) if isinstance(part, Tensor)]


def _is_view(part: Tensor, whole: Any) -> bool:
    return isinstance(whole, Tensor) and part.untyped_storage().data_ptr() == whole.untyped_storage().data_ptr()


def _copy_results(call: Call, targets: list[Tensor]) -> None:
    for target, result in zip(targets, _tensors(call()), strict=True):
        target.copy_(result)


def _writing_into(result: Any, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    """The call, with `out=` where that saves a copy."""
    if function.__name__ in ARITHMETIC:  # or torch makes a tensor of a number at each call
        args = tuple(arg if isinstance(arg, Tensor) else result.new_tensor(arg) for arg in args)
    if function.__name__ in TAKE_OUT:
        return partial(getattr(torch, function.__name__), *args, **kwargs, out=result)
    return partial(_copy_results, partial(function, *args, **kwargs), _tensors(result))


class _Recorder(TorchFunctionMode):
    def __init__(self) -> None:
        self.calls: list[Call] = []

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        first = args[0] if args else None
        result = function(*args, **kwargs)
        if result is None or result is first:  # in place
            self.calls.append(partial(function, *args, **kwargs))
        elif not all(_is_view(part, first) for part in _tensors(result)):
            self.calls.append(_writing_into(result, function, args, kwargs))
        return result


class Recorded:
    """Stands in for a network on inputs of one shape, and follows changes made to its weights in place.

    The network must not read a tensor's values into Python, as by `if` or `item`, nor let a shape depend on them.
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        self._lock = Lock()
        self._calls: list[Call] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy records anew."""
        return Recorded, (self._network,)

    @torch.inference_mode()
    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        with self._lock:
            if not self._calls:
                self._inputs = [given.clone() for given in inputs]
                with _Recorder() as recorder:
                    self._outputs = self._network(*self._inputs)
                self._calls = recorder.calls
            for kept, given in zip(self._inputs, inputs, strict=True):
                kept.copy_(given)
            for call in self._calls:
                call()
            return tuple(output.clone() for output in self._outputs)
