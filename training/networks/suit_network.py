"""The standard network in torch. `glt_env/networks` has the same arithmetic, compiled."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

import glt_env

from ..config.defaults import SUIT_NETWORK
from ..config.games import reads_totals
from .model import Model

# oneDNN builds a kernel for every shape that it meets, so lists of varying length are padded to a multiple of this.
CARDS_A_BLOCK = 256


class Features(NamedTuple):
    """What the policy's and the critic's last layers read."""

    trunk: Tensor
    """[games, width]"""
    suit_rows: Tensor
    """[games x suits, inputs], with the hidden cards last."""
    card_inputs: Tensor
    """[legal actions, inputs], padded: each one's own flags, and its suit's features."""
    game_of_card: Tensor
    legal: Tensor
    """[legal actions, 2]: the game and the action."""


class SuitModel(Model):
    """Shares its weights among suits and among cards, which is what makes it learn quickly.

    One layer reads each suit. Their sum, with the state of the trick, feeds a trunk. One layer then reads each legal
    card with its suit, and the trunk decides how that turns into a logit. The critic reads each suit again, hidden
    cards included, beside the trunk. A bid is scored as a card is, but without a suit. The `kind` decides only which
    entries of the state the layers read. The names of the layers and buffers are part of the policy file's format.

    In float32 on the CPU, `forward` hands the arithmetic to `glt_env.CompiledNetwork`, which skips the zeros.
    """

    suit_of: Tensor
    suit_inputs: Tensor
    card_inputs: Tensor
    table_inputs: Tensor
    gathered: Tensor

    def __init__(self, env: glt_env.BatchEnv, width: int, depth: int, kind: str = SUIT_NETWORK) -> None:
        super().__init__()
        suit_width, card_width = 3 * width // 4, width // 2
        sizes = {"width": width, "depth": depth, "suit_width": suit_width, "card_width": card_width}
        self.architecture = {"kind": kind, **sizes}
        self.compiled = glt_env.CompiledNetwork(env, self.architecture)
        self._state_size = env.state_space.shape[0]
        inputs = self.compiled.inputs(env, reads_totals(env.options), kind)
        hidden_inputs = torch.tensor(inputs.pop("hidden_inputs"))
        for name, indices in inputs.items():
            self.register_buffer(name, torch.tensor(indices))
        suit_rows = torch.cat([self.suit_inputs, hidden_inputs], dim=1)
        parts = [suit_rows.flatten(), self.card_inputs.flatten(), self.table_inputs]
        self.register_buffer("gathered", torch.cat(parts), persistent=False)
        self._part_sizes = [len(part) for part in parts]

        # A bias would cost a pass over the largest tensors, and a suit's row has constant ones anyway.
        self.suit = nn.Linear(self.suit_inputs.shape[1], suit_width, bias=False)
        trunk_inputs = [suit_width + len(self.table_inputs)] + [width] * (depth - 1)
        self.trunk = nn.ModuleList(nn.Linear(size, width) for size in trunk_inputs)
        self.context = nn.Linear(width, 2 * card_width)
        self.card = nn.Linear(self.card_inputs.shape[1] + suit_width, card_width, bias=False)
        self.critic_suit = nn.Linear(suit_rows.shape[1], card_width, bias=False)
        self.critic = nn.ModuleList([nn.Linear(width + card_width, width), nn.Linear(width, width)])
        self.value = nn.Linear(width, env.num_players)
        with torch.no_grad():  # start near a uniform policy and a value of zero
            self.context.weight *= 0.1
            self.value.weight *= 0.1
        # Where each entry of `state_dict` lies, which would otherwise be searched for at every turn.
        paths = {name: name.rpartition(".") for name in self.state_dict()}
        self._slots = [(name, self.get_submodule(layer), key) for name, (layer, _, key) in paths.items()]

    def encode(self, states: Tensor) -> Tensor:
        """A bit for each flag, where the network is so quick that storing and fetching a byte for each would show."""
        return (
            torch.from_numpy(np.packbits(states.numpy(), axis=1, bitorder="little")) if self.is_compiled() else states
        )

    def forward(self, encoded: Tensor, masks: Tensor) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
        if not self.is_compiled():
            return *self.in_torch(encoded, masks), ()
        state = {name: getattr(layer, key) for name, layer, key in self._slots}
        if torch.is_grad_enabled():
            logits, values = CompiledPass.apply(self, encoded, masks, list(state), *state.values())
        else:
            weights = {name: tensor.numpy() for name, tensor in state.items()}
            logits, values = map(torch.from_numpy, self.compiled.outputs(weights, encoded.numpy(), masks.numpy()))
        return logits, values, ()

    def warm_up(self) -> None:
        if self.is_compiled():
            weights = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
            no_games = np.zeros((0, self._state_size), np.int8), np.zeros((0, len(self.card_inputs)), np.int8)
            self.compiled.gradients(weights, *no_games, *self.compiled.outputs(weights, *no_games))

    def is_compiled(self) -> bool:
        weight = self.suit.weight
        return weight.is_cpu and weight.dtype == torch.float32

    def in_torch(self, states: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the values, on any device and in any precision."""
        features = self.features(states, masks)
        return self.logits(features), self.values(features)

    def features(self, states: Tensor, masks: Tensor) -> Features:
        num_suits, observed = self.suit_inputs.shape
        gathered = states.gather(1, self.gathered.expand(len(states), -1))
        suit_rows, card_flags, progress = gathered.split(self._part_sizes, dim=1)
        suit_rows = suit_rows.to(self.dtype).reshape(len(states) * num_suits, -1)
        legal = masks.nonzero()
        game, card = functional.pad(legal, (0, 0, 0, -len(legal) % CARDS_A_BLOCK)).unbind(dim=1)

        suits = self.suit(suit_rows[:, :observed])
        is_card = card < len(self.suit_of)  # a bid has no suit
        summed, own_suit = PoolSuits.apply(suits, num_suits, game * num_suits + self.suit_of[card * is_card])
        trunk = torch.cat([summed, progress.to(self.dtype)], dim=1)
        for layer in self.trunk:
            trunk = layer(trunk).relu_()

        card_flags = card_flags.unflatten(1, self.card_inputs.shape)[game, card].to(self.dtype)
        return Features(trunk, suit_rows, torch.cat([card_flags, own_suit * is_card[:, None]], dim=1), game, legal)

    def logits(self, features: Features) -> Tensor:
        shift, readout = self.context(features.trunk).index_select(0, features.game_of_card).chunk(2, dim=1)
        cards = self.card(features.card_inputs).add_(shift).relu_()
        scores: Tensor = (cards * readout).sum(dim=1)[: len(features.legal)]
        logits = scores.new_zeros(len(features.trunk), len(self.card_inputs))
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


class CompiledPass(torch.autograd.Function):
    """What `SuitModel.in_torch` computes, from encoded states. `names` and `tensors` are the model's whole state."""

    @staticmethod
    def forward(
        context: Any, model: SuitModel, states: Tensor, masks: Tensor, names: list[str], *tensors: Tensor
    ) -> tuple[Tensor, Tensor]:
        context.model, context.names = model, names
        context.weights = {name: tensor.numpy() for name, tensor in zip(names, tensors, strict=True)}
        context.save_for_backward(states, masks, *tensors)
        logits, values = model.compiled.outputs(context.weights, states.numpy(), masks.numpy(), keep=True)
        return torch.from_numpy(logits), torch.from_numpy(values)

    @staticmethod
    def backward(context: Any, of_logits: Tensor, of_values: Tensor) -> tuple[Tensor | None, ...]:
        model, (states, masks, *tensors) = context.model, context.saved_tensors
        trained = {name: tensor for name, tensor in zip(context.names, tensors, strict=True) if tensor.requires_grad}
        if torch.is_grad_enabled():  # someone wants a second derivative, which only torch can give
            flags = torch.from_numpy(np.unpackbits(states.numpy(), axis=1, bitorder="little"))
            outputs, of_outputs = model.in_torch(flags, masks), (of_logits, of_values)
            found = torch.autograd.grad(outputs, list(trained.values()), of_outputs, create_graph=True)
            gradients = dict(zip(trained, found, strict=True))
        else:
            arguments = (tensor.numpy() for tensor in (states, masks, of_logits, of_values))
            arrays = model.compiled.gradients(context.weights, *arguments)
            gradients = {name: torch.from_numpy(arrays[name]) for name in trained}
        return None, None, None, None, *map(gradients.get, context.names)


class PoolSuits(torch.autograd.Function):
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
