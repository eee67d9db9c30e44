"""Muon for the hidden layers' weights and Adam for the rest.

torch.optim's Muon takes no convolutions and computes in bfloat16, which most laptop processors only emulate.
"""

import math

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
SQUARES_DECAY = 0.99  # of Adam beside Muon
ADAM_SQUARES_DECAY = 0.999  # of Adam alone
MUON_GAIN = 8.0  # of its learning rate over Adam's
WEIGHT_DECAY = 0.01
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # coefficients by Keller Jordan et al., 2024


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T * math.sqrt(len(matrix) / matrix.shape[1])
    a, b, c = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Optimizer:
    """All its state, `rate` included, is in tensors that change in place, so a CUDA graph can replay a step."""

    def __init__(self, module: nn.Module, use_muon: bool = True) -> None:
        self._decay = SQUARES_DECAY if use_muon else ADAM_SQUARES_DECAY
        hidden = [p for p in module.parameters() if use_muon and p.ndim > 1 and p.shape[2:] != (1, 1)]
        self._matrices = [p for p in hidden if min(len(p), p[0].numel()) >= 16]  # neither outputs nor vectors
        self._others = [p for p in module.parameters() if not any(p is matrix for matrix in self._matrices)]
        self._sizes = [other.numel() for other in self._others]
        self._momenta = [torch.zeros_like(matrix) for matrix in self._matrices]
        self._adam = self._others[0].new_zeros(2, sum(self._sizes))  # running means of the gradient and its square
        self._count = self._adam.new_zeros(())
        self.rate = self._adam.new_zeros(())

    def descend(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self._matrices + self._others)
        with torch.no_grad():
            self._muon_step(gradients[: len(self._matrices)])
            self._adam_step(torch.cat([gradient.flatten() for gradient in gradients[len(self._matrices) :]]))

    def _muon_step(self, gradients: tuple[Tensor, ...]) -> None:
        rate = MUON_GAIN * self.rate
        for matrix, momentum, gradient in zip(self._matrices, self._momenta, gradients, strict=True):
            momentum.lerp_(gradient, 1 - MOMENTUM)
            direction = _orthogonalised(gradient.lerp(momentum, MOMENTUM).flatten(1)).reshape(matrix.shape)
            matrix.addcmul_(direction.add(matrix, alpha=WEIGHT_DECAY), rate, value=-1)

    def _adam_step(self, gradient: Tensor) -> None:
        self._count += 1
        mean = self._adam[0].lerp_(gradient, 1 - MOMENTUM) / (1 - (self._count * math.log(MOMENTUM)).exp())
        square = self._adam[1].lerp_(gradient * gradient, 1 - self._decay) / (
            1 - (self._count * math.log(self._decay)).exp()
        )
        for other, step in zip(
            self._others, (self.rate * mean / (square.sqrt() + 1e-8)).split(self._sizes), strict=True
        ):
            other.sub_(step.view(other.shape))

    def tensors(self, prefix: str) -> dict[str, Tensor]:
        momenta = {f"{prefix}momentum.{index}": momentum for index, momentum in enumerate(self._momenta)}
        return {**momenta, f"{prefix}adam": self._adam, f"{prefix}count": self._count}
