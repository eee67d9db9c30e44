"""What Q-learning methods share: the updates of the eye and the head, and the target network."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mico_description.vectors import Array
from mico_dqn_agent.data.replay import Images, Transitions
from mico_dqn_agent.learning.optimizer import Optimizer
from mico_dqn_agent.learning.settings import QRecipe
from mico_dqn_agent.networks.cuda_graph import CudaGraphed
from mico_dqn_agent.networks.head_inputs import OFFSET_SCALE
from mico_dqn_agent.networks.q_network import QNetwork

EYE_METRICS: tuple[str, ...] = ("eye_loss",)
HEAD_METRICS: tuple[str, ...] = ("td_loss", "teacher_loss", "position_error", "mean_q")


def _mean_over_batches[Batch: (Images, Transitions)](
    update: Callable[[Batch], Tensor], samples: Batch, count: int
) -> Tensor:
    batches = (type(samples)(*(column[index::count] for column in samples)) for index in range(count))
    return torch.stack([update(batch) for batch in batches]).mean(0)


class QMethod[Recipe: QRecipe]:
    """`target` is a running average of `online`. It is the smoother of the two, so it is also the saved policy."""

    def __init__(self, recipe: Recipe, network: QNetwork, device: torch.device) -> None:
        self.online = network.to(device)
        self.target = copy.deepcopy(self.online).requires_grad_(False)
        self._recipe = recipe
        self._optimizers = {
            name: Optimizer(part, recipe.optimizer == "muon") for name, part in self.online.named_children()
        }
        # A round's updates, from the fields of its samples. They return `EYE_METRICS` and `HEAD_METRICS`.
        self.train_eye = CudaGraphed(self._train_eye)
        self.train_head = CudaGraphed(self._train_head)

    def best_actions(self, outputs: Tensor) -> Tensor:
        """From the head's outputs."""
        raise NotImplementedError

    def oracle_actions(self, scores: Tensor) -> Tensor:
        """From what `Task.oracle` gives."""
        raise NotImplementedError

    def explore(self, actions: Array, epsilon: float, rng: np.random.Generator) -> None:
        """Changes them in place."""
        raise NotImplementedError

    def taken_values(self, outputs: Tensor, batch: Transitions) -> Tensor:
        raise NotImplementedError

    def next_values(self, batch: Transitions) -> Tensor:
        raise NotImplementedError

    def teacher_loss(self, outputs: Tensor, scores: Tensor) -> Tensor:
        raise NotImplementedError

    def schedule(self, steps: int) -> None:
        share = self._recipe.rate_share(steps)
        for name, optimizer in self._optimizers.items():
            optimizer.rate.fill_(share * getattr(self._recipe, f"{name}_rate"))

    def _train_eye(self, *images: Tensor) -> Tensor:
        return _mean_over_batches(self._update_eye, Images(*images), self._recipe.eye_updates)

    def _train_head(self, *transitions: Tensor) -> Tensor:
        return _mean_over_batches(self._update_head, Transitions(*transitions), self._recipe.head_updates)

    def _update_eye(self, batch: Images) -> Tensor:
        assert self.online.eye is not None
        loss = self.online.eye.loss(*batch)
        self._optimizers["eye"].descend(loss)
        return loss.detach()[None]

    @torch.no_grad()
    def td_targets(self, batch: Transitions) -> Tensor:
        return batch.reward + batch.discount * self.next_values(batch)

    def _update_head(self, batch: Transitions) -> Tensor:
        recipe = self._recipe
        outputs, offset = self.online.head(batch.inputs, batch.image)
        chosen = self.taken_values(outputs, batch)
        teacher = self.teacher_loss(outputs, batch.scores) if recipe.teacher_weight else outputs.new_zeros(())
        errors = functional.huber_loss(chosen, self.td_targets(batch), reduction="none", delta=recipe.td_huber)
        td = (batch.valid * errors).mean()
        position = td.new_zeros(()) if offset is None else functional.l1_loss(offset, batch.offset)
        loss = (
            recipe.td_weight * td + recipe.teacher_weight * teacher + recipe.position_weight / OFFSET_SCALE * position
        )
        self._optimizers["head"].descend(loss)
        return torch.stack((td, teacher, position, chosen.mean())).detach()

    @torch.no_grad()
    def update_target(self) -> None:
        for average, latest in zip(self.target.parameters(), self.online.parameters(), strict=True):
            average.lerp_(latest, self._recipe.averaging)

    def tensors(self) -> dict[str, Tensor]:
        """The live tensors that make up the learner's state: copy from them to save it, into them to restore it."""
        tensors = {**self.online.state_dict(prefix="online."), **self.target.state_dict(prefix="target.")}
        for name, optimizer in self._optimizers.items():
            tensors |= optimizer.tensors(f"{name}_optimizer.")
        return tensors
