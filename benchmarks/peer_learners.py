"""Our learner and Stable-Baselines3's DQN, set to do the same amount of learning.

Both step the same 64 Robox worlds through the same vector environment, act with the same `QNetwork`, and follow
every 8 steps of each world with 4 updates on 128 samples, in which every layer is trained. Both use 1-step targets
without Double, a target network averaged once a round, and the same epsilon and replay size. Neither has the oracle.

What differs is the design under test. The peer trains the whole network by the TD loss with Adam, so it also runs
the convolutions on each next image, and it steps and learns in turn. Ours trains the eye on true positions and the
head on the eye's stored output, with Muon, on a thread each beside the simulator.
"""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.dqn.policies import DQNPolicy

from mico_dqn_agent import body
from mico_dqn_agent.networks import QNetwork
from mico_dqn_agent.recipe import Recipe
from mico_dqn_agent.run import Run
from mico_dqn_agent.trainer import Trainer
from mico_env import actions
from mico_env.cell import Cell
from mico_env.lift_env import LiftVectorEnv
from mico_env.observation import SIZE

BATCH, UPDATES, EPSILON = 128, 4, 0.1
RECIPE = Recipe(
    worlds=64,
    round_steps=8,
    eye_batch=BATCH,
    head_batch=BATCH,
    eye_updates=UPDATES,
    head_updates=UPDATES,
    epsilon_start=EPSILON,
    epsilon_end=EPSILON,
    n_step=1,
    double=False,
    oracle_steps=0,
    teacher_weight=0,
    look_steps=0,
    knock_rate=0,
)
ROUND = RECIPE.worlds * RECIPE.round_steps
WARM_UP_ROUNDS = 5


class PeerEnv(VecEnv):
    """The native vector environment, so that the peer pays for no loop over single worlds."""

    render_mode = None

    def __init__(self) -> None:
        self._env, self._body = LiftVectorEnv(RECIPE.worlds), body.Body(Cell())
        seen = spaces.Dict(
            image=spaces.Box(0, 255, (SIZE, SIZE), np.uint8), features=spaces.Box(-np.inf, np.inf, (body.SIZE,))
        )
        super().__init__(RECIPE.worlds, seen, self._env.single_action_space)

    def _seen(self, observation):
        features = self._body.features(observation["joints"], observation["gripper_closed"][:, 0] > 0)
        return {"image": observation["image"][..., 0], "features": features}

    def reset(self):
        return self._seen(self._env.reset(seed=0)[0])

    def step_async(self, chosen):
        self._chosen = chosen

    def step_wait(self):
        observation, rewards, succeeded, timed_out, _ = self._env.step(self._chosen)
        infos = [{"TimeLimit.truncated": truncated} for truncated in timed_out.tolist()]
        return self._seen(observation), rewards, succeeded | timed_out, infos

    def get_attr(self, name, indices=None):
        return [getattr(self, name)] * RECIPE.worlds

    def _unused(self, *_, **__):
        raise NotImplementedError

    close = set_attr = env_method = env_is_wrapped = _unused


class PeerNetwork(BaseFeaturesExtractor):
    def __init__(self, space: spaces.Dict) -> None:
        super().__init__(space, actions.COUNT)
        self.network = QNetwork(RECIPE)

    def forward(self, seen):
        return self.network(seen["image"], seen["features"])[0]


class PeerPolicy(DQNPolicy):
    def make_q_net(self):
        network = super().make_q_net()
        network.q_net = torch.nn.Identity()  # the extractor already gives Q-values
        return network


def _rate(train: Callable[[int], object], rounds: int) -> float:
    train(WARM_UP_ROUNDS)
    started = time.perf_counter()
    train(rounds)
    return rounds * ROUND / (time.perf_counter() - started)


def our_rate(rounds: int) -> float:
    trainer = Trainer(Run(Path("never-saved"), RECIPE, Cell(), 0), torch.device("cpu"))
    rate = _rate(lambda count: [trainer.round() for _ in range(count)], rounds)
    assert trainer.steps == (WARM_UP_ROUNDS + rounds) * ROUND
    return rate


def peer_rate(rounds: int, threads: int) -> float:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # as on our learner's threads
    model = DQN(
        PeerPolicy,
        PeerEnv(),
        buffer_size=RECIPE.replay_size,
        learning_starts=0,
        batch_size=BATCH,
        tau=RECIPE.averaging,
        gamma=RECIPE.discount,
        train_freq=RECIPE.round_steps,
        gradient_steps=UPDATES,
        target_update_interval=ROUND,
        exploration_initial_eps=EPSILON,
        exploration_final_eps=EPSILON,
        policy_kwargs={"features_extractor_class": PeerNetwork, "normalize_images": False},
        seed=0,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    rate = _rate(lambda count: model.learn(count * ROUND, reset_num_timesteps=False), rounds)
    assert model._n_updates == (WARM_UP_ROUNDS + rounds) * UPDATES
    assert all(weights.grad is not None for weights in model.q_net.parameters() if weights.ndim == 4)
    return rate
