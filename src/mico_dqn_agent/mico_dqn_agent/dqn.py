"""The DQN learner: its losses, its updates and its target network."""

import copy
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from mico_dqn_agent import learners
from mico_dqn_agent.cuda_graph import Replayed
from mico_dqn_agent.networks import ADVANTAGE_SCALE, QNetwork
from mico_dqn_agent.optimizer import Optimizer
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.replay import Images, Transitions
from mico_dqn_agent.sights import OFFSET_SCALE

Batch = TypeVar("Batch", Images, Transitions)
EYE_METRICS = ("eye_loss",)
HEAD_METRICS = ("td_loss", "teacher_loss", "position_error", "mean_q")


def _mean_over_batches[Batch: (Images, Transitions)](
    update: Callable[[Batch], Tensor], samples: Batch, count: int
) -> Tensor:
    batches = (type(samples)(*(column[index::count] for column in samples)) for index in range(count))
    return torch.stack([update(batch) for batch in batches]).mean(0)


class Dqn:
    """`target` is a running average of `online`. It is the smoother of the two, so it is also the saved policy."""

    def __init__(self, recipe: Recipe, seed: int, device: torch.device) -> None:
        torch.manual_seed(seed)
        self.online: QNetwork = learners.named(recipe.learner).network(recipe).to(device)
        self.target = copy.deepcopy(self.online).requires_grad_(False)
        self._recipe = recipe
        self._optimizers = {
            name: Optimizer(part, recipe.optimizer == "muon") for name, part in self.online.named_children()
        }
        # A round's updates, from the fields of its samples. They return `EYE_METRICS` and `HEAD_METRICS`.
        self.train_eye, self.train_head = Replayed(self._train_eye), Replayed(self._train_head)

    def schedule(self, steps: int) -> None:
        share = self._recipe.decayed(1.0, self._recipe.final_rate, steps)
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
        values = self.target.head(batch.next_inputs, batch.next_image)[0]
        chooser = self.online.head(batch.next_inputs, batch.next_image)[0] if self._recipe.double else values
        best: Tensor = values.gather(1, chooser.argmax(1, keepdim=True))[:, 0]
        return batch.reward + batch.discount * best

    def _judge(self, q: Tensor, batch: Transitions) -> tuple[Tensor, Tensor]:
        """From the head's outputs: the value of each action that was taken, and the teacher's loss."""
        ranking = (self._recipe.teacher_sharpness * batch.scores).softmax(1)
        teacher = (
            functional.cross_entropy(q / ADVANTAGE_SCALE, ranking) if self._recipe.teacher_weight else q.new_zeros(())
        )
        return q.gather(1, batch.action[:, None].long())[:, 0], teacher

    def _update_head(self, batch: Transitions) -> Tensor:
        recipe = self._recipe
        outputs, offset = self.online.head(batch.inputs, batch.image)
        chosen, teacher = self._judge(outputs, batch)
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
