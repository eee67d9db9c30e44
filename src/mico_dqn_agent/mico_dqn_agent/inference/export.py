"""A policy as one ONNX graph, from the camera's frame and the joint angles to the Q-values."""

import logging
import warnings
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mico_dqn_agent.networks.arm_features import ArmFeatures
from mico_dqn_agent.networks.settings import NetworkRecipe
from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.runs.weights import load_weights
from mico_env.cell import Camera
from mico_env.settings import InputError
from mico_env.vision import observation

OPSET = 18  # the oldest that torch writes
INPUTS = ("rgb", "joints", "gripper_closed")

log = logging.getLogger(__name__)


def _observe(frame: Tensor, camera: Camera, width: int, height: int) -> Tensor:
    """`observation.observe`, whose compiled code cannot be exported, from the same tables of pixels."""
    size = camera.image.size
    if camera.k1 != 0:
        indices = torch.tensor(observation.lens_samples(camera, width, height).astype(np.int32))
        means = frame.view(-1, 3).index_select(0, indices.flatten()).view(size, size, -1, 3).double().mean(2)
    else:
        edges = observation.box_edges(camera, width, height)
        rows, columns = (
            torch.tensor((np.arange(side) >= ends[:-1, None]) & (np.arange(side) < ends[1:, None])).float()
            for side, ends in zip((height, width), edges, strict=True)
        )
        sums = columns @ (rows @ frame.float().flatten(1)).view(size, width, 3)
        means = sums.double() / torch.tensor(np.outer(*map(np.diff, edges))[..., None])
    return (
        ((means * torch.tensor(observation.LUMA, dtype=torch.double)).sum(2, keepdim=True) + 0.5).floor()[None].float()
    )


class _TensorFeatures(ArmFeatures):
    def _constant(self, values: Any) -> Tensor:
        return torch.tensor(np.array(values), dtype=torch.float32)

    def _join(self, *columns: Tensor) -> Tensor:
        return torch.cat([column.float() for column in columns], 1)

    def _locate(self, joints: Tensor) -> Tensor:
        weights = torch.stack((torch.ones_like(joints[0]), joints[0].cos(), joints[0].sin()), 1)
        links = (weights[..., None, None] * self._constant(self._arm.link_terms)).sum(1)
        bodies = [torch.eye(4), *accumulate(links, torch.matmul)]
        poses = torch.stack([bodies[body] for body in self._anchors.bodies])
        return (poses @ self._constant(self._anchors.coordinates)[..., None])[None, :, :3, 0]


class _Whole(nn.Module):
    def __init__(self, run: Run, width: int, height: int) -> None:
        super().__init__()
        recipe = run.recipe
        if not isinstance(recipe, NetworkRecipe) or not recipe.action_spec.is_discrete or recipe.network == "state":
            raise InputError("export needs a policy that gives Q-values for the camera's frame or the joints")
        self.network = load_weights(run)
        self._observe = partial(_observe, camera=run.cell.camera, width=width, height=height)
        self._features = _TensorFeatures(run.cell, recipe.is_told_landmarks)

    def forward(self, rgb: Tensor, joints: Tensor, closed: Tensor) -> Tensor:
        q_values: Tensor = self.network(self._observe(rgb), self._features(joints[None], closed))[0]
        return q_values[0]


def to_onnx(run: Run, width: int, height: int) -> bytes:
    """It has only the inputs that the policy uses."""
    example = (
        torch.zeros(height, width, 3, dtype=torch.uint8),
        torch.zeros(run.cell.arm.joint_count),
        torch.tensor(False),
    )
    whole = _Whole(run, width, height).eval()
    whole(*example)  # refuses a size that is too small; the exporter would wrap that in a page of advice
    log.info("Tracing the network ...")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # that torchvision is missing
    with warnings.catch_warnings(action="ignore"):  # of torch's own deprecations
        program = torch.onnx.export(
            whole, example, input_names=INPUTS, output_names=["q_values"], opset_version=OPSET, verbose=False
        )
    assert program is not None
    graph = program.model.graph
    for unused in [value for value in graph.inputs if not value.uses()]:
        graph.inputs.remove(unused)
    for node in graph:
        node.metadata_props.clear()  # stack traces, with this machine's paths
    return bytes(program.model_proto.SerializeToString())
