"""Our learner and Stable-Baselines3's DQN, on the same environment and network.

Both step 64 Robox worlds through the same vector environment, act with the same `QNetwork`, keep as many steps, and
average the target network once a round of 512 steps. The peer takes its batch and its number of updates from the
recipe's Q-learning updates. It trains the whole network by the TD loss, so each sample passes the convolutions
twice forward and once back. Ours trains the head on the eye's stored output, and the eye apart, on true positions.
So "the same batch and updates" has two readings, and `RECIPES` has one for each.
"""

import time
from collections.abc import Callable

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.dqn.policies import DQNPolicy

from mico_dqn_agent import learners
from mico_dqn_agent.learners.dqn import Recipe
from mico_dqn_agent.networks.arm_features import ArmFeatures
from mico_env.cell import Cell
from mico_env.environment import Environment

RECIPES = {
    # The default as it is, with its oracle and its updates of the eye. Those see a third of the peer's images.
    "equal Q-learning updates": Recipe(),
    # Every layer gets 4 updates of 128 samples a round on both sides, and ours drops what the peer lacks.
    "equal updates of every layer": Recipe(
        eye_batch=128,
        head_batch=128,
        eye_updates=4,
        head_updates=4,
        n_step=1,
        double=False,
        oracle_steps=0,
        teacher_weight=0,
        look_steps=0,
        knock_rate=0,
    ),
}
WARM_UP_ROUNDS = 2


class PeerEnv(VecEnv):
    """The native vector environment, so that the peer pays for no loop over single worlds."""

    render_mode = None

    def __init__(self, worlds: int) -> None:
        self._env, self._features = Environment(worlds), ArmFeatures(Cell())
        seen = spaces.Dict(
            image=spaces.Box(0, 255, Cell().camera.image.shape[:2], np.uint8),
            features=spaces.Box(-np.inf, np.inf, (self._features.size,)),
        )
        super().__init__(worlds, seen, self._env.single_action_space)

    def _seen(self, observation):
        features = self._features(observation["joints"], observation["gripper_closed"][:, 0] > 0)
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
        return [getattr(self, name)] * self.num_envs

    def _unused(self, *_, **__):
        raise NotImplementedError

    close = set_attr = env_method = env_is_wrapped = _unused


class PeerNetwork(BaseFeaturesExtractor):
    def __init__(self, space: spaces.Dict, recipe: Recipe) -> None:
        super().__init__(space, recipe.action_spec.size)
        self.network = learners.network_of(recipe)

    def forward(self, seen):
        return self.network(seen["image"][..., None], seen["features"])[0]


class PeerPolicy(DQNPolicy):
    def make_q_net(self):
        network = super().make_q_net()
        network.q_net = torch.nn.Identity()  # the extractor already gives Q-values
        return network


def _round(recipe: Recipe) -> int:
    return recipe.worlds * recipe.round_steps


def _rate(train: Callable[[int], object], recipe: Recipe, rounds: int) -> float:
    train(WARM_UP_ROUNDS)
    started = time.perf_counter()
    train(rounds)
    return rounds * _round(recipe) / (time.perf_counter() - started)


def our_rate(recipe: Recipe, rounds: int) -> float:
    trainer = learners.start(recipe, 0, torch.device("cpu"))
    rate = _rate(lambda count: [trainer.advance() for _ in range(count)], recipe, rounds)
    assert trainer.steps == (WARM_UP_ROUNDS + rounds) * _round(recipe)
    return rate


def peer_rate(recipe: Recipe, rounds: int, threads: int) -> float:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # as on our learner's threads
    model = DQN(
        PeerPolicy,
        PeerEnv(recipe.worlds),
        buffer_size=recipe.replay_size,
        learning_starts=0,
        batch_size=recipe.head_batch,
        tau=recipe.averaging,
        gamma=recipe.discount,
        train_freq=recipe.round_steps,
        gradient_steps=recipe.head_updates,
        target_update_interval=_round(recipe),
        exploration_initial_eps=0,  # exploring would let the peer skip the network, which ours never does
        exploration_final_eps=0,
        policy_kwargs={
            "features_extractor_class": PeerNetwork,
            "features_extractor_kwargs": {"recipe": recipe},
            "normalize_images": False,
        },
        seed=0,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    rate = _rate(lambda count: model.learn(count * _round(recipe), reset_num_timesteps=False), recipe, rounds)
    assert model._n_updates == (WARM_UP_ROUNDS + rounds) * recipe.head_updates
    assert all(weights.grad is not None for weights in model.q_net.parameters() if weights.ndim == 4)
    return rate
