"""Train a network of your own with our PPO, load it again, and score it."""

import tempfile

import torch
import tyro
from torch import Tensor, nn

import glt_env
import training


def two_layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, outputs))


class PlainNetwork(nn.Module):
    """The class is its own factory: the trainer calls it with a batch environment."""

    def __init__(self, env: glt_env.BatchEnv) -> None:
        super().__init__()
        fields = env.observation_fields
        self.seen = slice(fields["hand"].slice.start, fields["hands_to_go"].slice.start)  # without the totals
        self.known = slice(env.state_fields["other_hands"].slice.start, env.state_space.shape[0])
        seen, known = (part.stop - part.start for part in (self.seen, self.known))
        self.actor = two_layers(seen, len(env.action_names))
        self.critic = two_layers(seen + known, env.num_players)

    def forward(self, observations: Tensor) -> Tensor:
        logits: Tensor = self.actor(observations[:, self.seen])
        return logits

    def value(self, states: Tensor) -> Tensor:
        values: Tensor = self.critic(torch.cat([states[:, self.seen], states[:, self.known]], dim=1))
        return values


def main(steps: int = 1_000_000, games: int = 500) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = training.train(training.Config(steps=steps, out=folder), network=PlainNetwork)
        policy = training.load_policy(run, network=PlainNetwork)
    print("Against random:", glt_env.evaluate(policy, "random", games=games))


if __name__ == "__main__":
    tyro.cli(main)
