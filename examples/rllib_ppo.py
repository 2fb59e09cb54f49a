"""RLlib's PPO in self-play, with one network in every seat. Needs: pip install "ray[rllib]"

It drives RLlib's env runner and learner in this process. `config.build_algo()` would start a Ray cluster, which
queries cloud metadata addresses even with the dashboard and usage statistics off.
"""

import os
from typing import Any

os.environ.update(RAY_ENABLE_AUTO_CONNECT="0", RAY_USAGE_STATS_ENABLED="0")  # Ray reads these at import

import torch
import tyro
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME
from ray.tune.registry import register_env
from torch import nn

import glt_env

BATCH = 2160


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    """Takes the observation dict as it is."""

    def setup(self) -> None:
        features = self.observation_space["observation"].shape[0]
        self.policy, self.value = (
            nn.Sequential(nn.Linear(features, 128), nn.Tanh(), nn.Linear(128, outputs))
            for outputs in (int(self.action_space.n), 1)
        )

    def logits(self, observation: dict[str, Any]) -> torch.Tensor:
        logits: torch.Tensor = self.policy(torch.as_tensor(observation["observation"]).float())
        return logits.masked_fill(torch.as_tensor(observation["action_mask"]) == 0, -1e9)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        return {Columns.ACTION_DIST_INPUTS: self.logits(batch[Columns.OBS])}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        return self.value(batch[Columns.OBS]["observation"].float()).squeeze(-1)


def main(steps: int = 50_000, games: int = 300, seed: int = 0) -> None:
    """Train, then play random players.

    Args:
        steps: moves to train on, rounded up to whole batches.
        games: one-hand games to score it on, each from every seat.
    """
    register_env("glt", lambda config: PettingZooEnv(glt_env.env(num_hands=1)))
    config = (
        PPOConfig()
        .environment("glt", disable_env_checking=True)  # RLlib's check ignores masks
        .env_runners(num_env_runners=0, num_envs_per_env_runner=16)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda agent, episode, **kwargs: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(lr=5e-4, gamma=1.0, lambda_=0.8, vf_clip_param=1000.0)
        .debugging(seed=seed)
    )
    runner = MultiAgentEnvRunner(config)
    learners = config.build_learner_group(spaces=runner.get_spaces())
    module = runner.module["shared"]
    runner.module.set_state(learners.get_weights())
    for done in range(0, steps, BATCH):
        learners.update(
            episodes=runner.sample(num_timesteps=BATCH),
            timesteps={NUM_ENV_STEPS_SAMPLED_LIFETIME: done + BATCH},
            num_epochs=3,
            minibatch_size=256,
            shuffle_batch_per_epoch=True,
        )
        runner.module.set_state(learners.get_weights())

    @torch.no_grad()
    def rllib_ppo(observation: dict[str, Any]) -> int:
        return int(module.logits(observation).argmax())

    print(glt_env.evaluate(rllib_ppo, against="random", games=games, seed=seed, num_hands=1))


if __name__ == "__main__":
    tyro.cli(main)
