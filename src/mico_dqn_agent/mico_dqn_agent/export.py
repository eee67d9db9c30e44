"""A policy as one ONNX graph, from the camera's frame and the joint angles to the Q-values.

Compiled code cannot be exported, so `observe` and `Body.features` stand here again as tensor operations.
"""

import logging
import math
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from mico_description import arm
from mico_dqn_agent.body import Body
from mico_dqn_agent.run import Run
from mico_dqn_agent.weights import load_weights
from mico_env import keypoints, observation
from mico_env.camera import observation_pinhole
from mico_env.cell import Camera
from mico_env.lift import GRASP_DEPTH
from mico_env.observation import SIZE

OPSET = 18  # the oldest that torch writes
INPUTS = ("rgb", "joints", "gripper_closed")

log = logging.getLogger(__name__)


def _observe(frame: Tensor, camera: Camera, width: int, height: int) -> Tensor:
    if camera.k1 != 0:
        indices = torch.tensor(observation.lens_samples(camera, width, height).astype(np.int32))
        means = frame.view(-1, 3).index_select(0, indices.flatten()).view(SIZE, SIZE, -1, 3).double().mean(2)
    else:
        edges = observation.box_edges(camera, width, height)
        rows, columns = (
            torch.tensor((np.arange(side) >= ends[:-1, None]) & (np.arange(side) < ends[1:, None])).float()
            for side, ends in zip((height, width), edges, strict=True)
        )
        sums = columns @ (rows @ frame.float().flatten(1)).view(SIZE, width, 3)
        means = sums.double() / torch.tensor(np.outer(*map(np.diff, edges))[..., None])
    return ((means * torch.tensor(observation.LUMA, dtype=torch.double)).sum(2) + 0.5).floor()[None].float()


def _body_poses(joints: Tensor) -> list[Tensor]:
    """4x4 each: the base and the six links."""
    level, across = torch.zeros(2, 4, 4)
    level[0, 0], level[1, 1], across[1, 0], across[0, 1] = 1, 1, 1, -1
    poses = [torch.eye(4)]
    for joint in range(6):
        origin = torch.tensor(np.vstack((arm.JOINT_ORIGIN[joint], (0, 0, 0, 1)))).float()
        turn = torch.eye(4) + (joints[joint].cos() - 1) * level + joints[joint].sin() * across
        poses.append(poses[-1] @ origin @ turn)
    return poses


def _features(run: Run, joints: Tensor, closed: Tensor) -> Tensor:
    away = joints - torch.tensor(np.radians(run.cell.start.joints_deg)).float()
    away = away - math.tau * (away / math.tau).round() * torch.tensor(np.isinf(arm.JOINT_HIGH[:6])).float()
    bodies = _body_poses(joints)
    hand = bodies[arm.HAND][:3] @ torch.tensor(np.vstack((arm.END_EFFECTOR, (0, 0, 0, 1)))).float()
    grasp, palm, tips = (
        hand[:, 3] + depth * hand[:, 2] for depth in (GRASP_DEPTH, keypoints.PALM_DEPTH, keypoints.FINGERTIP_DEPTH)
    )
    landmarks = palm, tips, bodies[4][:3, 3], bodies[2][:3, 3], torch.tensor([0, 0, keypoints.COLUMN_HEIGHT])
    pose, focal, *center = observation_pinhole(run.cell.camera)
    rays = (torch.stack(landmarks) - torch.tensor(pose[:, 3]).float()) @ torch.tensor(pose[:, :3]).float()
    pixels = torch.tensor(center) + focal * rays[:, :2] / rays[:, 2:].clamp(min=1e-3)
    columns = away, grasp - torch.tensor(run.cell.area_center), hand[:, 2], hand[:, 0], closed.float().view(1)
    return torch.cat((*columns, pixels.flatten()))[None, : Body(run.cell, run.recipe).size]


class _Whole(nn.Module):
    def __init__(self, run: Run, width: int, height: int) -> None:
        super().__init__()
        self.network, self._run, self._size = load_weights(run), run, (width, height)

    def forward(self, rgb: Tensor, joints: Tensor, closed: Tensor) -> Tensor:
        images = _observe(rgb, self._run.cell.camera, *self._size)
        q_values: Tensor = self.network(images, _features(self._run, joints, closed))[0]
        return q_values[0]


def to_onnx(run: Run, width: int, height: int) -> bytes:
    """It has only the inputs that the policy uses."""
    example = torch.zeros(height, width, 3, dtype=torch.uint8), torch.zeros(6), torch.tensor(False)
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
