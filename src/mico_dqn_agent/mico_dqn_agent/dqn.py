"""The DQN learner: its losses, its updates and its target network."""

import copy
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from mico_dqn_agent.cuda_graph import Replayed
from mico_dqn_agent.networks import ADVANTAGE_SCALE, OFFSET_SCALE, QNetwork
from mico_dqn_agent.optimizer import Optimizer
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.replay import Images, Transitions

Batch = TypeVar("Batch", Images, Transitions)
EYE_METRICS = ("eye_loss",)
HEAD_METRICS = ("td_loss", "teacher_loss", "position_error", "mean_q")


def _mean_over_batches(update: Callable[[Batch], Tensor], samples: Batch, count: int) -> Tensor:
    batches = (type(samples)(*(column[index::count] for column in samples)) for index in range(count))
    return torch.stack([update(batch) for batch in batches]).mean(0)


class Dqn:
    """`target` is a running average of `online`. It is the smoother of the two, so it is also the saved policy."""

    def __init__(self, recipe: Recipe, seed: int, device: torch.device) -> None:
        torch.manual_seed(seed)
        self.online = QNetwork(recipe).to(device)
        self.target = copy.deepcopy(self.online).requires_grad_(False)
        self._recipe = recipe
        self._eye_optimizer = Optimizer(self.online.eye)
        self._head_optimizer = Optimizer(self.online.head)
        # A round's updates, from the fields of its samples. They return `EYE_METRICS` and `HEAD_METRICS`.
        self.train_eye, self.train_head = Replayed(self._train_eye), Replayed(self._train_head)

    def schedule(self, steps: int) -> None:
        share = self._recipe.decayed(1.0, self._recipe.final_rate, steps)
        self._eye_optimizer.rate.fill_(share * self._recipe.eye_rate)
        self._head_optimizer.rate.fill_(share * self._recipe.head_rate)

    def _train_eye(self, *images: Tensor) -> Tensor:
        return _mean_over_batches(self._update_eye, Images(*images), self._recipe.eye_updates)

    def _train_head(self, *transitions: Tensor) -> Tensor:
        return _mean_over_batches(self._update_head, Transitions(*transitions), self._recipe.head_updates)

    def _update_eye(self, batch: Images) -> Tensor:
        loss = self.online.eye.loss(*batch)
        self._eye_optimizer.descend(loss)
        return loss.detach()[None]

    @torch.no_grad()
    def td_targets(self, batch: Transitions) -> Tensor:
        values = self.target.head(batch.next_inputs)[0]
        chooser = self.online.head(batch.next_inputs)[0] if self._recipe.double else values
        best: Tensor = values.gather(1, chooser.argmax(1, keepdim=True))[:, 0]
        return batch.reward + batch.discount * best

    def _update_head(self, batch: Transitions) -> Tensor:
        recipe = self._recipe
        q, offset = self.online.head(batch.inputs)
        chosen = q.gather(1, batch.action[:, None])[:, 0]
        errors = functional.huber_loss(chosen, self.td_targets(batch), reduction="none", delta=recipe.td_huber)
        td = (batch.valid * errors).mean()
        ranking = (recipe.teacher_sharpness * batch.scores).softmax(1)
        teacher = functional.cross_entropy(q / ADVANTAGE_SCALE, ranking) if recipe.uses_oracle else q.new_zeros(())
        position = functional.l1_loss(offset, batch.offset)
        loss = (
            recipe.td_weight * td + recipe.teacher_weight * teacher + recipe.position_weight / OFFSET_SCALE * position
        )
        self._head_optimizer.descend(loss)
        return torch.stack((td, teacher, position, chosen.mean())).detach()

    @torch.no_grad()
    def update_target(self) -> None:
        for average, latest in zip(self.target.parameters(), self.online.parameters(), strict=True):
            average.lerp_(latest, self._recipe.averaging)

    def tensors(self) -> dict[str, Tensor]:
        """The live tensors that make up the learner's state: copy from them to save it, into them to restore it."""
        return {
            **self.online.state_dict(prefix="online."),
            **self.target.state_dict(prefix="target."),
            **self._eye_optimizer.tensors("eye_optimizer."),
            **self._head_optimizer.tensors("head_optimizer."),
        }
