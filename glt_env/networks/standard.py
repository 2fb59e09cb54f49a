"""The standard network without torch: its policy for playing, and its critic and gradients for trainers."""

import threading
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import flag_array, kernel_array, one_of, plain_array
from ..engine.bits import Bits
from ..envs.base import TableEnv, table_of
from ..games.table import Table
from . import layer_kernels
from .file import PolicyFile
from .inputs import INPUTS
from .layer_kernels import Work
from .layers import PackedNetwork, Sizes, Weights
from .network import Logits, Network
from .sparse_kernels import Float32s, Packed

ROWS_A_CALL = 4096
"""Python can act on Ctrl-C only between compiled calls."""


class _KeptPass(threading.local):
    """The activations of the last forward pass that this thread kept, and what they were made from."""

    work: Work | None = None
    made_from: tuple[PackedNetwork, bytes, bytes] | None = None


_kept = _KeptPass()
_packing = threading.Lock()
"""A trainer's threads all meet new weights at once. One lays them out, and the others share the result."""


class StandardNetwork(Network):
    def __init__(self, file: PolicyFile, table: Table) -> None:
        self._packed = PackedNetwork(file.weights, Sizes.of(file.architecture), table)

    def logits(self, observations: Bits, masks: Bits) -> Logits:
        return _forward(self._packed, self._packed.work(), _packed_flags(observations), masks, least_legal=1)[0]

    def logits_of_choices(self, observations: Bits, masks: Bits) -> Logits:
        return _forward(self._packed, self._packed.work(), _packed_flags(observations), masks, least_legal=2)[0]


class CompiledNetwork:
    """The standard network, with its critic and its gradients, in float32 and without torch.

    It skips the inputs and activations that are zero, which most are, so it is faster than torch on a CPU. The trainer
    uses it there. Its methods take the weights as a policy file holds them, and any thread may call them. States
    may also be given as `np.packbits(states, axis=1, bitorder="little")`.

    Args:
        env: an environment of the table that it is for.
        architecture: the network's kind and sizes, as in `PolicyFile.architecture`.
    """

    def __init__(self, env: TableEnv, architecture: Mapping[str, object]) -> None:
        self._table, self._sizes = table_of(env), Sizes.of(architecture)
        self._hidden = self.inputs(env, kind=str(architecture.get("kind", "suit-network")))["hidden_inputs"].astype(
            np.uint32
        )
        self._latest: tuple[object, PackedNetwork] | None = None

    @staticmethod
    def inputs(env: TableEnv, totals: bool = False, kind: str = "suit-network") -> dict[str, NDArray[np.int64]]:
        """The index arrays of a new network: `suit_of`, and the entries of `state()` that each layer reads.

        A policy file holds them among its weights, apart from the critic's `hidden_inputs`.

        Args:
            env: an environment of the table that it is for.
            totals: whether the network should read how the whole game stands.
            kind: "suit-network" reads the position as it stands. "history-network" reads the hand's whole history.
        """
        return INPUTS[one_of("kind", kind, list(INPUTS))](env, totals)

    def outputs(
        self, weights: Weights, states: ArrayLike, masks: ArrayLike, *, keep: bool = False
    ) -> tuple[Float32s, Float32s]:
        """The logits [n, actions], with zero for illegal ones, and the values [n, players], from the player on turn.

        With `keep`, this thread's next `gradients` of the same arrays need not repeat the forward pass.
        """
        packed, (states, masks) = self._packed(weights), self._checked(states, masks)
        if keep and len(masks) <= ROWS_A_CALL:
            return self._kept_forward(packed, states, masks)
        return _forward(packed, packed.work(), states, masks, players=self._table.num_players)

    def gradients(
        self, weights: Weights, states: ArrayLike, masks: ArrayLike, of_logits: ArrayLike, of_values: ArrayLike
    ) -> dict[str, Float32s]:
        """The gradient of a loss for each float array in `weights`, given its gradients for the two `outputs`."""
        packed, (states, masks) = self._packed(weights), self._checked(states, masks)
        of_logits = _floats("of_logits", of_logits, masks.shape)
        of_values = _floats("of_values", of_values, (len(masks), self._table.num_players))
        gradients = packed.zeros()
        for rows in _slices(len(masks)):
            if _kept.made_from != (packed, states[rows].tobytes(), masks[rows].tobytes()):
                self._kept_forward(packed, states[rows], masks[rows])
            assert _kept.work is not None
            network = packed.layers, packed.transposed, _kept.work, packed.work()
            layer_kernels.backward(masks[rows], of_logits[rows], of_values[rows], *network, gradients)
        return packed.unpacked(gradients)

    def _kept_forward(self, packed: PackedNetwork, states: Packed, masks: Bits) -> tuple[Float32s, Float32s]:
        _kept.made_from, _kept.work = None, packed.work_that_keeps(masks, _kept.work)
        outputs = _forward(packed, _kept.work, states, masks, players=self._table.num_players)
        _kept.made_from = packed, states.tobytes(), masks.tobytes()
        return outputs

    def _checked(self, states: ArrayLike, masks: ArrayLike) -> tuple[Packed, Bits]:
        states, size = plain_array("states", states), self._table.state.size
        is_packed = states.dtype == np.uint8 and states.shape[1:] == (-(-size // 8),)
        states = kernel_array(states, np.uint8) if is_packed else _packed_flags(flag_array("states", states, size))
        masks = flag_array("masks", masks, self._table.setup.actions)
        if len(states) != len(masks):
            raise ValueError(f"there are {len(states)} states but {len(masks)} masks; give one mask for each")
        return states, masks

    def _packed(self, weights: Weights) -> PackedNetwork:
        """Comparing the weights with the last call's takes far less time than laying them out again."""
        arrays = {name: plain_array(name, array) for name, array in weights.items()}
        contents = {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}
        with _packing:
            if self._latest is None or self._latest[0] != contents:
                self._latest = contents, self._laid_out({name: array.copy() for name, array in arrays.items()})
            return self._latest[1]

    def _laid_out(self, weights: Weights) -> PackedNetwork:
        try:
            return PackedNetwork(weights, self._sizes, self._table, self._hidden)
        except ValueError as error:
            raise ValueError(f"the weights do not fit this network: {error}") from None


def _forward(
    packed: PackedNetwork, work: Work, states: Packed, masks: Bits, least_legal: int = 0, players: int = 0
) -> tuple[Float32s, Float32s]:
    logits, values = np.zeros(masks.shape, np.float32), np.empty((len(masks), players), np.float32)
    for rows in _slices(len(masks)):
        layer_kernels.forward(states[rows], masks[rows], least_legal, packed.layers, work, logits[rows], values[rows])
    return logits, values


def _packed_flags(flags: Bits) -> Packed:
    return np.packbits(flags, axis=1, bitorder="little")


def _slices(rows: int) -> Iterator[slice]:
    """At least one, so that a call without rows compiles the kernels."""
    return (slice(start, start + ROWS_A_CALL) for start in range(0, max(rows, 1), ROWS_A_CALL))


def _floats(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Float32s:
    array = plain_array(name, values)
    if array.shape != shape or array.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be numbers with shape {shape}, not {array.dtype} with shape {array.shape}")
    return kernel_array(array, np.float32)
