"""The networks that PPO trains: the standard one, and the wrapper for a user's own."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import glt_env

from .inputs import Inputs

# oneDNN builds a kernel for every shape that it meets, so lists of varying length are padded to a multiple of this.
CARDS_A_BLOCK = 256


class Model(nn.Module, ABC):
    architecture: dict[str, Any]

    def encode(self, states: Tensor) -> Tensor:
        """What a rollout stores of each state. It is done once for each decision, however often that is replayed."""
        return states

    @abstractmethod
    def forward(self, encoded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [n, cards] from the observation alone, and values [n, players] from the mover on, clockwise."""

    def judge(self, encoded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities and values in float32. A finite floor keeps 0 x log 0 from being NaN."""
        logits, values = self(encoded, masks)
        return logits.float().masked_fill(masks == 0, -1e30).log_softmax(dim=1), values.float()

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype


class SuitNetwork(Model):
    """Shares its weights among suits and among cards, which is what makes it learn quickly.

    One layer reads each suit. Their sum, with the state of the trick, feeds a trunk. One layer then reads each legal
    card with its suit, and the trunk decides how that turns into a logit. The critic reads each suit again, hidden
    cards included, beside the trunk. `glt_env/agents/network.py` plays the policy in NumPy.
    """

    suit_of: Tensor
    suit_inputs: Tensor
    card_inputs: Tensor
    table_inputs: Tensor
    gathered: Tensor

    def __init__(self, env: glt_env.BatchEnv, width: int, depth: int) -> None:
        super().__init__()
        inputs, suit_width, card_width = Inputs(env), 3 * width // 4, width // 2
        sizes = {"width": width, "depth": depth, "suit_width": suit_width, "card_width": card_width}
        self.architecture = {"kind": "suit-network", **sizes}
        stored = {"suit_of": inputs.suit_of, "suit_inputs": inputs.suits}
        for name, indices in (stored | {"card_inputs": inputs.cards, "table_inputs": inputs.table}).items():
            self.register_buffer(name, torch.tensor(indices))
        rows = np.concatenate([inputs.suits, inputs.hidden], axis=1)
        parts = [rows.ravel(), inputs.cards.ravel(), inputs.table]
        self.register_buffer("gathered", torch.tensor(np.concatenate(parts)), persistent=False)
        self._part_sizes = [len(part) for part in parts]

        # A bias would cost a pass over the largest tensors, and a suit's row has constant ones anyway.
        self.suit = nn.Linear(inputs.suits.shape[1], suit_width, bias=False)
        trunk_inputs = [suit_width + len(inputs.table)] + [width] * (depth - 1)
        self.trunk = nn.ModuleList(nn.Linear(size, width) for size in trunk_inputs)
        self.context = nn.Linear(width, 2 * card_width)
        self.card = nn.Linear(inputs.cards.shape[1] + suit_width, card_width, bias=False)
        self.critic_suit = nn.Linear(rows.shape[1], card_width, bias=False)
        self.critic = nn.ModuleList([nn.Linear(width + card_width, width), nn.Linear(width, width)])
        self.value = nn.Linear(width, env.num_players)
        with torch.no_grad():  # start near a uniform policy and a value of zero
            self.context.weight *= 0.1
            self.value.weight *= 0.1

    def encode(self, states: Tensor) -> Tensor:
        return states.gather(1, self.gathered.expand(len(states), -1))

    def forward(self, encoded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        games, (num_suits, seen) = len(encoded), self.suit_inputs.shape
        rows, flags, table = encoded.split(self._part_sizes, dim=1)
        rows = rows.to(self.dtype).reshape(games * num_suits, -1)
        legal = masks.nonzero()
        game, card = functional.pad(legal, (0, 0, 0, -len(legal) % CARDS_A_BLOCK)).unbind(dim=1)

        summed, own_suit = _Pool.apply(self.suit(rows[:, :seen]), num_suits, game * num_suits + self.suit_of[card])
        hidden = torch.cat([summed, table.to(self.dtype)], dim=1)
        for layer in self.trunk:
            hidden = layer(hidden).relu_()

        flags = flags.unflatten(1, self.card_inputs.shape)[game, card].to(self.dtype)
        shift, readout = self.context(hidden).index_select(0, game).chunk(2, dim=1)
        cards = self.card(torch.cat([flags, own_suit], dim=1)).add_(shift).relu_()
        scores = (cards * readout).sum(dim=1)[: len(legal)]
        logits = scores.new_zeros(masks.shape).index_put_(legal.unbind(dim=1), scores)

        critic = torch.cat([hidden, _Pool.apply(self.critic_suit(rows), num_suits, game[:0])[0]], dim=1)
        for layer in self.critic:
            critic = layer(critic).relu_()
        return logits, self.value(critic)


class _Pool(torch.autograd.Function):
    """ReLU in place, then each game's sum over its suits, and some chosen rows.

    These are the network's largest tensors, and autograd's own backward makes twice as many passes over them.
    """

    @staticmethod
    def forward(context: Any, rows: Tensor, num_suits: int, chosen: Tensor) -> tuple[Tensor, Tensor]:
        by_game = rows.relu_().unflatten(0, (-1, num_suits))
        context.save_for_backward(by_game, chosen)
        return by_game.sum(dim=1), rows.index_select(0, chosen)

    @staticmethod
    def backward(context: Any, of_sums: Tensor, of_chosen: Tensor) -> tuple[Tensor, None, None]:
        by_game, chosen = context.saved_tensors
        gradient = of_sums[:, None].expand_as(by_game).contiguous().flatten(0, 1).index_add_(0, chosen, of_chosen)
        return torch.ops.aten.threshold_backward(gradient, by_game.flatten(0, 1), 0), None, None


class OwnNetwork(Model):
    """A user's module. Its `forward` gets observations only, so its policy cannot see a hidden card."""

    def __init__(self, env: glt_env.BatchEnv, module: Any) -> None:
        super().__init__()
        if not isinstance(module, nn.Module) or not callable(getattr(module, "value", None)):
            raise ValueError(
                "a network factory must return a torch module with forward(observations) and value(states)"
            )
        self.architecture = {"kind": "custom"}
        self.module: Any = module
        self._observed = max(field.slice.stop for field in env.observation_fields.values())
        self._players = env.num_players

    def forward(self, encoded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        states = encoded.to(self.dtype)
        logits, values = self.module(states[:, : self._observed]), self.module.value(states)
        for name, result, shape in (("forward", logits, masks.shape), ("value", values, (len(masks), self._players))):
            if getattr(result, "shape", None) != shape:
                found = tuple(result.shape) if isinstance(result, Tensor) else type(result).__name__
                raise ValueError(f"the network's {name} must return a tensor of shape {tuple(shape)}, not {found}")
        return logits, values
