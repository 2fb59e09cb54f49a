"""The standard network for trainers: the policy, the critic and their gradients, on NumPy arrays."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import flag_array, kernel_array, plain_array
from ..engine.bits import Bits
from ..envs.base import TableEnv, table_of
from ..games.table import Table
from . import gradient_kernels, suit_kernels
from .gradient_kernels import Backward
from .sparse_kernels import Float32s, Indices
from .suit_inputs import suit_inputs
from .suit_kernels import Layers
from .suit_network import ROWS_A_CALL
from .suit_scratch import Room, backward_work_for, work_for
from .suit_weights import (
    Layer,
    Sizes,
    Weights,
    aligned_zeros,
    checked_places,
    critic_layers,
    packed,
    policy_layers,
    transposed,
    unpack_into,
)


class CompiledNetwork:
    """The standard network, with its critic and its gradients, in float32 and without torch.

    It skips the inputs and activations that are zero, which most are, so it is faster than torch on a CPU. The trainer
    uses it there. Its methods take the weights as a policy file holds them, and any thread may call them.

    Args:
        env: an environment of the table that it is for.
        architecture: the network's sizes, as in `PolicyFile.architecture`.
    """

    def __init__(self, env: TableEnv, architecture: Mapping[str, object]) -> None:
        self._table, self._sizes = table_of(env), Sizes.of(architecture)
        self._hidden = suit_inputs(env, totals=False)["hidden_inputs"].astype(np.uint32)
        self._latest: _Prepared | None = None

    @staticmethod
    def inputs(env: TableEnv, totals: bool = False) -> dict[str, NDArray[np.int64]]:
        """The index arrays of a new network: `suit_of`, and the entries of `state()` that each layer reads.

        A policy file holds them among its weights, apart from the critic's `hidden_inputs`.

        Args:
            env: an environment of the table that it is for.
            totals: whether the network should read how the whole game stands.
        """
        return suit_inputs(env, totals)

    def outputs(self, weights: Weights, states: ArrayLike, masks: ArrayLike) -> tuple[Float32s, Float32s]:
        """The logits [n, cards], with zero for illegal cards, and the values [n, players], from the player on turn."""
        prepared, (states, masks) = self._prepared(weights), self._checked(states, masks)
        logits = np.zeros(masks.shape, np.float32)
        values = np.empty((len(masks), self._table.num_players), np.float32)
        network = prepared.places, prepared.layers, work_for(prepared.room)
        for rows in _slices(len(masks)):
            suit_kernels.policy_and_critic(states[rows], masks[rows], *network, logits[rows], values[rows])
        return logits, values

    def gradients(
        self, weights: Weights, states: ArrayLike, masks: ArrayLike, of_logits: ArrayLike, of_values: ArrayLike
    ) -> dict[str, Float32s]:
        """The gradient of a loss for each float array in `weights`, given its gradients for the two `outputs`."""
        prepared, (states, masks) = self._prepared(weights), self._checked(states, masks)
        of_logits = _floats("of_logits", of_logits, masks.shape)
        of_values = _floats("of_values", of_values, (len(masks), self._table.num_players))
        summed = Layers(aligned_zeros(len(prepared.layers.numbers)), prepared.layers.shapes)
        back = Backward(prepared.transposed, summed, *backward_work_for(prepared.room))
        network = prepared.places, prepared.layers, work_for(prepared.room), back
        for rows in _slices(len(masks)):
            gradient_kernels.add_gradients(states[rows], masks[rows], of_logits[rows], of_values[rows], *network)
        gradients = {name: np.zeros(array.shape, np.float32) for name, array in prepared.floats.items()}
        unpack_into(prepared.layers_of(gradients), summed)
        return gradients

    def _checked(self, states: ArrayLike, masks: ArrayLike) -> tuple[Bits, Bits]:
        states = flag_array("states", states, self._table.state.size)
        masks = flag_array("masks", masks, self._table.setup.cards)
        if len(states) != len(masks):
            raise ValueError(f"there are {len(states)} states but {len(masks)} masks; give one mask for each")
        return states, masks

    def _prepared(self, weights: Weights) -> "_Prepared":
        """Comparing the weights with the last call's takes far less time than laying them out again."""
        prepared = self._latest
        if prepared is None or not prepared.is_of(weights):
            try:
                self._latest = prepared = _Prepared(weights, self._sizes, self._table, self._hidden)
            except ValueError as error:
                raise ValueError(f"the weights do not fit this network: {error}") from None
        return prepared


class _Prepared:
    """A copy of some weights, checked and laid out."""

    def __init__(self, weights: Weights, sizes: Sizes, table: Table, hidden: Indices) -> None:
        self._weights = {name: np.array(plain_array(name, array)) for name, array in weights.items()}
        self._sizes, self._players = sizes, table.num_players
        self.floats = {name: array for name, array in self._weights.items() if array.dtype.kind == "f"}
        self.places = checked_places(self._weights, sizes, table, hidden)
        self.layers = packed(self.layers_of(self._weights))
        self.room = Room.of(self.places, self.layers)

    def is_of(self, weights: Weights) -> bool:
        own = self._weights
        return own.keys() == weights.keys() and all(np.array_equal(own[name], weights[name]) for name in own)

    def layers_of(self, weights: Weights) -> dict[int, Layer]:
        policy = policy_layers(weights, self._sizes, self.places)
        return policy | critic_layers(weights, self._sizes, self.places, self._players)

    @cached_property
    def transposed(self) -> Layers:
        return packed(transposed(self.layers_of(self._weights), self._sizes))


def _slices(rows: int) -> Iterator[slice]:
    """At least one, so that a call without rows compiles the kernels."""
    return (slice(start, start + ROWS_A_CALL) for start in range(0, max(rows, 1), ROWS_A_CALL))


def _floats(name: str, values: ArrayLike, shape: tuple[Any, ...]) -> Float32s:
    array = plain_array(name, values)
    if array.shape != shape or array.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be numbers with shape {shape}, not {array.dtype} with shape {array.shape}")
    return kernel_array(array, np.float32)
