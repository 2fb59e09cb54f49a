"""The standard network. `glt_env/agents/policies/suit_network.py` plays its policy without torch."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import glt_env

from .model import Model
from .pooling import PoolSuits
from .suit_inputs import Indices, SuitInputs

# oneDNN builds a kernel for every shape that it meets, so lists of varying length are padded to a multiple of this.
CARDS_A_BLOCK = 256


class Features(NamedTuple):
    """What the policy's and the critic's last layers read."""

    trunk: Tensor
    """[games, width]"""
    suit_rows: Tensor
    """[games x suits, inputs], with the hidden cards last."""
    card_inputs: Tensor
    """[legal cards, inputs], padded: each card's own flags, and its suit's features."""
    game_of_card: Tensor
    legal: Tensor
    """[legal cards, 2]: the game and the card."""


class SuitModel(Model):
    """Shares its weights among suits and among cards, which is what makes it learn quickly.

    One layer reads each suit. Their sum, with the state of the trick, feeds a trunk. One layer then reads each legal
    card with its suit, and the trunk decides how that turns into a logit. The critic reads each suit again, hidden
    cards included, beside the trunk. The names of the layers and buffers are part of the policy file's format.
    """

    KIND = "suit-network"

    suit_of: Tensor
    suit_inputs: Tensor
    card_inputs: Tensor
    table_inputs: Tensor
    gathered: Tensor

    def __init__(self, env: glt_env.BatchEnv, width: int, depth: int) -> None:
        super().__init__()
        inputs, suit_width, card_width = SuitInputs(env), 3 * width // 4, width // 2
        sizes = {"width": width, "depth": depth, "suit_width": suit_width, "card_width": card_width}
        self.architecture = {"kind": self.KIND, **sizes}
        self.register_buffer("suit_of", _indices(inputs.suit_of))
        self.register_buffer("suit_inputs", _indices(inputs.suits))
        self.register_buffer("card_inputs", _indices(inputs.cards))
        self.register_buffer("table_inputs", _indices(inputs.table))
        suit_rows = np.concatenate([inputs.suits, inputs.hidden], axis=1)
        parts = [suit_rows.ravel(), inputs.cards.ravel(), inputs.table]
        self.register_buffer("gathered", _indices(np.concatenate(parts)), persistent=False)
        self._part_sizes = [len(part) for part in parts]

        # A bias would cost a pass over the largest tensors, and a suit's row has constant ones anyway.
        self.suit = nn.Linear(inputs.suits.shape[1], suit_width, bias=False)
        trunk_inputs = [suit_width + len(inputs.table)] + [width] * (depth - 1)
        self.trunk = nn.ModuleList(nn.Linear(size, width) for size in trunk_inputs)
        self.context = nn.Linear(width, 2 * card_width)
        self.card = nn.Linear(inputs.cards.shape[1] + suit_width, card_width, bias=False)
        self.critic_suit = nn.Linear(suit_rows.shape[1], card_width, bias=False)
        self.critic = nn.ModuleList([nn.Linear(width + card_width, width), nn.Linear(width, width)])
        self.value = nn.Linear(width, env.num_players)
        with torch.no_grad():  # start near a uniform policy and a value of zero
            self.context.weight *= 0.1
            self.value.weight *= 0.1

    def encode(self, states: Tensor) -> Tensor:
        return states.gather(1, self.gathered.expand(len(states), -1))

    def forward(self, encoded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
        features = self.features(encoded, masks)
        return self.logits(features), self.values(features), ()

    def features(self, encoded: Tensor, masks: Tensor) -> Features:
        num_suits, observed = self.suit_inputs.shape
        suit_rows, card_flags, progress = encoded.split(self._part_sizes, dim=1)
        suit_rows = suit_rows.to(self.dtype).reshape(len(encoded) * num_suits, -1)
        legal = masks.nonzero()
        game, card = functional.pad(legal, (0, 0, 0, -len(legal) % CARDS_A_BLOCK)).unbind(dim=1)

        suits = self.suit(suit_rows[:, :observed])
        summed, own_suit = PoolSuits.apply(suits, num_suits, game * num_suits + self.suit_of[card])
        trunk = torch.cat([summed, progress.to(self.dtype)], dim=1)
        for layer in self.trunk:
            trunk = layer(trunk).relu_()

        card_flags = card_flags.unflatten(1, self.card_inputs.shape)[game, card].to(self.dtype)
        return Features(trunk, suit_rows, torch.cat([card_flags, own_suit], dim=1), game, legal)

    def logits(self, features: Features) -> Tensor:
        shift, readout = self.context(features.trunk).index_select(0, features.game_of_card).chunk(2, dim=1)
        cards = self.card(features.card_inputs).add_(shift).relu_()
        scores: Tensor = (cards * readout).sum(dim=1)[: len(features.legal)]
        logits = scores.new_zeros(len(features.trunk), len(self.suit_of))
        return logits.index_put_(features.legal.unbind(dim=1), scores)

    def values(self, features: Features) -> Tensor:
        no_rows = features.game_of_card[:0]
        summed, _ = PoolSuits.apply(self.critic_suit(features.suit_rows), len(self.suit_inputs), no_rows)
        critic = torch.cat([features.trunk, summed], dim=1)
        for layer in self.critic:
            critic = layer(critic).relu_()
        values: Tensor = self.value(critic)
        return values

    def adapted(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """Inputs that the policy lacked, which are the totals under the reward `win`, start with weights of zero."""
        if not {"table_inputs", "trunk.0.weight"} <= weights.keys():
            return weights
        gained = self.table_inputs[len(weights["table_inputs"]) :]
        return weights | {
            "table_inputs": torch.cat([weights["table_inputs"], gained]),
            "trunk.0.weight": functional.pad(weights["trunk.0.weight"], (0, len(gained))),
        }


def _indices(array: Indices) -> Tensor:
    """Always 64 bits: on Windows NumPy 1 gives 32, which `gather` refuses."""
    return torch.tensor(array, dtype=torch.int64)
