"""Train the network that tells `expert` where the unseen cards lie, and write it to checkpoints/opponent-models/."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
import tyro
from numpy.typing import NDArray
from torch import Tensor, nn

import glt_env
from glt_env.envs.base import simulator_of, table_of
from glt_env.networks.beliefs import KIND

FOLDER = Path(__file__).parents[1] / "checkpoints" / "opponent-models"
GAMES, KEPT, BATCH = 3072, 768, 512
"""The games that are played at once, how many of their positions are kept at each move, and a gradient's positions."""
BALANCING_ROUNDS = 2
PULL_TO_EVEN = 0.001
"""It keeps a weight near 1 unless the moves say something about that card and that holder."""


class Network(nn.Module):
    """From observations to logits [n, holders, cards]. The holders are the other seats, and then nobody."""

    suit_inputs: Tensor
    table_inputs: Tensor
    places: Tensor

    def __init__(self, env: glt_env.BatchEnv, width: int) -> None:
        super().__init__()
        inputs = glt_env.CompiledNetwork.inputs(env, kind="history-network")
        suit_of, holders = inputs["suit_of"], np.arange(env.num_players)[:, None]
        rank_of = np.arange(len(suit_of)) - np.searchsorted(suit_of, suit_of)
        ranks, (suits, by_suit) = int(rank_of.max()) + 1, inputs["suit_inputs"].shape
        inputs["places"] = (suit_of * len(holders) + holders) * ranks + rank_of
        for name in ("suit_inputs", "table_inputs", "places"):
            self.register_buffer(name, torch.tensor(inputs[name], dtype=torch.int32))
        self.suit, self.table = nn.Linear(by_suit, width), nn.Linear(len(self.table_inputs), suits * width)
        self.own, self.others = nn.Linear(width, width), nn.Linear(width, width)
        self.holders = nn.Linear(width, len(holders) * ranks)

    def forward(self, observations: Tensor) -> Tensor:
        from_table = self.table(observations[:, self.table_inputs].float()).unflatten(1, (len(self.suit_inputs), -1))
        suits = (self.suit(observations[:, self.suit_inputs].float()) + from_table).relu()
        mixed = (self.own(suits) + self.others(suits.mean(dim=1, keepdim=True))).relu()
        logits: Tensor = self.holders(mixed).flatten(1).index_select(1, self.places.flatten())
        return logits.view(-1, *self.places.shape)


def positions(env: glt_env.BatchEnv, players: list[str]) -> Iterator[NDArray[np.uint8]]:
    """Packed flags: who really has each unseen card, and who might, as [holders, cards]; then the observation."""
    agents, cards = [glt_env.make_agent(name, env, seed=0, sample=True) for name in players], len(env.card_names)
    step, random = env.reset(seed=glt_env.derive_seed(0, "beliefs")), np.random.default_rng(0)
    while True:
        parts = zip(
            agents, np.split(step.observation, len(agents)), np.split(step.action_mask, len(agents)), strict=True
        )
        step = env.step(np.concatenate([agent.act_batch(seen, masks) for agent, seen, masks in parts]))
        kept = random.choice(len(env), KEPT, replace=False)
        rows, seen = simulator_of(env).rows.take(kept), step.observation[kept]
        seats = (rows["turn"][:, None] + np.arange(env.num_players)) % env.num_players
        held, lacks, passed = (
            np.take_along_axis(rows[name], seats, axis=1)[..., None] >> np.arange(cards) & 1 == 1
            for name in ("hands", "lacks", "passed")
        )
        unseen = (seen[:, None, env.observation_fields["unseen"].slice] == 1) & ~passed[:, :1]
        real = np.hstack([held[:, 1:], ~held.any(axis=1, keepdims=True)]) & unseen
        possible = np.hstack([~lacks[:, 1:], unseen]) & unseen & real.any(axis=2, keepdims=True)
        yield np.packbits(np.hstack([real.reshape(KEPT, -1), possible.reshape(KEPT, -1), seen]), axis=1)


def log_chances(logits: Tensor, real: Tensor, possible: Tensor) -> Tensor:
    """Of each holder for each card, scaled so that every holder expects as many cards as it has (Sinkhorn, 1964).

    Redealing knows the voids and the hands' sizes already, so the network is left to learn only the rest.
    """
    logits, rooms = logits - 30 * (1 - possible), real.sum(dim=2, keepdim=True)
    for _ in range(BALANCING_ROUNDS):
        expected = (logits.softmax(dim=1) * possible).sum(dim=2, keepdim=True)
        logits = logits + ((rooms + 1e-3) / (expected + 1e-3)).log()
    return logits.log_softmax(dim=1)


def main(game: str, /, num_players: int | None = None, examples: int = 1_000_000, width: int = 64) -> None:
    """Learn from the games of a table's newest policy, and of its two models of strangers."""
    torch.manual_seed(0)
    env = glt_env.batch_env(GAMES, game, num_players=num_players)
    name = f"{table_of(env).game}-{env.num_players}p"
    players = [glt_env.newest_policy(env), *(f"{FOLDER}/{name}-{level}.safetensors" for level in ("novice", "skilled"))]
    data = np.concatenate(list(islice(positions(env, players), examples // KEPT)))
    network = Network(env, width)
    batches = np.array_split(np.random.default_rng(0).permutation(len(data)), len(data) // BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.004, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(batches))
    labels, gains = 2 * network.places.numel(), []
    for batch in batches:
        flags = torch.from_numpy(np.unpackbits(data[batch], axis=1))
        real, possible = flags[:, :labels].float().unflatten(1, (2, *network.places.shape)).unbind(1)
        logits = network(flags[:, labels:])
        gain = (real * (log_chances(logits, real, possible) - log_chances(0 * real, real, possible))).sum()
        optimiser.zero_grad()
        ((PULL_TO_EVEN * logits.square().sum() - gain) / len(batch)).backward()
        optimiser.step()
        schedule.step()
        gains.append(gain.item() / len(batch))
    print(f"{name}: it gains {np.mean(gains[-100:]):.2f} nats a position over the rules alone.")
    weights = {key: array.numpy() for key, array in network.half().state_dict().items()}
    glt_env.PolicyFile(weights, env.options, {"kind": KIND}, len(data)).save(FOLDER / f"{name}-{KIND}.safetensors")


if __name__ == "__main__":
    tyro.cli(main)
