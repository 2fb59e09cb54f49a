"""TorchRL's PPO in self-play, with one network in every seat. Needs: pip install torchrl"""

import math
from typing import Any

import torch
import tyro
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, PettingZooWrapper, RewardScaling
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

import glt_env

# TorchRL stacks the players under the key "player".
FEATURES, MASK = ("player", "observation", "observation"), ("player", "action_mask")
LOGITS, VALUE = ("player", "logits"), ("player", "value")
DONE, TERMINATED = ("player", "done"), ("player", "terminated")
BATCH, MINIBATCH, EPOCHS = 1080, 270, 4


def main(steps: int = 30_000, games: int = 300, seed: int = 0) -> None:
    """Train, then play random players.

    Args:
        steps: moves to train on, rounded up to whole batches.
        games: one-hand games to score it on, each from every seat.
    """
    torch.manual_seed(seed)
    # A waiting player's padded mask leaves one action, so it adds nothing to the policy's gradient.
    env = PettingZooWrapper(glt_env.parallel_env(num_hands=1, pad_masks=True), use_mask=True)
    env.set_seed(seed)
    env = env.append_transform(DTypeCastTransform(torch.int8, torch.float32, in_keys=[FEATURES]))
    env = env.append_transform(RewardScaling(loc=0.0, scale=0.1, in_keys=[env.reward_key]))
    features, cards = env.observation_spec[FEATURES].shape[-1], env.observation_spec[MASK].shape[-1]

    network = MLP(features, cards, num_cells=[128, 128])
    actor = ProbabilisticActor(
        TensorDictModule(network, [FEATURES], [LOGITS]),
        in_keys={"logits": LOGITS, "mask": MASK},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(MLP(features, 1, num_cells=[128, 128]), [FEATURES], [VALUE])
    ppo = ClipPPOLoss(actor, critic)
    ppo.set_keys(action=env.action_key, reward=env.reward_key, value=VALUE, done=DONE, terminated=TERMINATED)
    ppo.make_value_estimator(ValueEstimators.GAE, gamma=1.0, lmbda=0.9)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=3e-4)

    frames = math.ceil(steps / BATCH) * BATCH
    collector = Collector(env, actor, frames_per_batch=BATCH, total_frames=frames, auto_register_policy_transforms=True)
    for batch in collector:
        with torch.no_grad():
            ppo.value_estimator(batch, params=ppo.critic_network_params)
        for _ in range(EPOCHS):
            for indices in torch.randperm(BATCH).split(MINIBATCH):
                losses = ppo(batch[indices])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                optimizer.step()
    collector.shutdown()

    @torch.no_grad()
    def torchrl_ppo(observation: dict[str, Any]) -> int:
        logits = network(torch.as_tensor(observation["observation"]).float())
        return int(logits.masked_fill(torch.as_tensor(observation["action_mask"]) == 0, -torch.inf).argmax())

    print(glt_env.evaluate(torchrl_ppo, against="random", games=games, seed=seed, num_hands=1))


if __name__ == "__main__":
    tyro.cli(main)
