"""sb3-contrib's MaskablePPO, set up to do our trainer's job.

It trains our own network on the same inputs, with the same minibatch size and epochs, on single hands. It plays 256
`GymEnv`s in a `DummyVecEnv`, sb3's default. Its opponents are `random`, the
cheapest, and their moves count as its steps too, although it neither chooses them nor learns from them.
"""

from functools import partial
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv

import glt_env
from training import Config
from training.config.games import rollout_options
from training.networks.suit_network import SuitModel

from .timing import Work

ENVS, TURNS_AN_UPDATE = 256, 32


class StateAndMask(gymnasium.ObservationWrapper[Any, Any, Any]):
    """The critic needs the state, and the card layer needs the mask."""

    env: glt_env.GymEnv

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__(glt_env.GymEnv(opponent="random", **options))
        size = self.env.state_space.shape[0] + len(self.env.card_names)
        self.observation_space = gymnasium.spaces.Box(0, 1, (size,), np.int8)

    def observation(self, observation: Any) -> Any:
        return np.concatenate([self.env.state(), observation["action_mask"]])

    def action_masks(self) -> Any:
        return self.env.action_masks()


class OurNetwork(BaseFeaturesExtractor):
    """Its features are the logits and the mover's value, so MaskablePPO's own two heads stay tiny."""

    def __init__(self, space: gymnasium.spaces.Box, config: Config) -> None:
        env = glt_env.batch_env(1, **rollout_options(config))
        super().__init__(space, len(env.card_names) + 1)
        self.network, self.cards = SuitModel(env, config.width or 0, config.depth or 0), len(env.card_names)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        logits, values = self.network.in_torch(inputs, inputs[:, -self.cards :])
        return torch.cat([logits, values[:, :1]], dim=1)


def learn(config: Config, threads: int) -> Work:
    torch.set_num_threads(threads)
    model = MaskablePPO(
        "MlpPolicy",
        DummyVecEnv([partial(StateAndMask, rollout_options(config))] * ENVS),
        n_steps=TURNS_AN_UPDATE,
        batch_size=config.minibatch_size,
        n_epochs=config.epochs,
        policy_kwargs={
            "features_extractor_class": OurNetwork,
            "features_extractor_kwargs": {"config": config},
            "net_arch": [],
        },
        seed=0,
        device="cpu",
    )
    while True:
        model.learn(ENVS * TURNS_AN_UPDATE, reset_num_timesteps=False)
        yield ENVS * TURNS_AN_UPDATE * (config.num_players or 0)
