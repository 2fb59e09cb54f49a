"""Playing a policy file."""

import warnings
from collections.abc import Callable
from itertools import zip_longest

import numpy as np

from ..._checks import one_of
from ...engine.bits import Bits
from ...envs.base import EnvLike, table_of
from ...games.table import Table
from ...networks.file import PolicyFile
from ...networks.network import Logits, Network
from ...networks.shipped import same_layout
from ...networks.standard import StandardNetwork
from ...solvers.size import random_play
from ..base import Probabilities
from ..options import Option
from .policy import Policy
from .tabular import TabularNetwork
from .torch_network import NetworkFactory, TorchNetwork

NETWORKS: dict[str, Callable[[PolicyFile, Table], Network]] = {
    "suit-network": StandardNetwork,
    "history-network": StandardNetwork,
    "tabular": TabularNetwork,
}
"""The networks that play without torch, by the `kind` in a file's architecture."""
CUSTOM_KIND = "custom"


def _sample_unless_greedy(policy: "StoredPolicy", name: str, value: object) -> bool:
    """An algorithm such as dmc learns values and no probabilities, so it has nothing to sample from, in any command."""
    wanted = one_of(name, value, (False, True))
    if wanted and (policy.labels.get("greedy") == "true" or policy.labels.get("algorithm") == "dmc"):
        warnings.warn(
            f"the policy {policy._source} has values and no probabilities, so it does not sample", stacklevel=3
        )
        return False
    return wanted


class StoredPolicy(Policy):
    """A policy from a file."""

    sample = Option(_sample_unless_greedy)

    def __init__(
        self,
        env: EnvLike,
        seed: int | None,
        file: PolicyFile,
        sample: bool | None = None,
        transfer: bool = False,
        network: str | NetworkFactory | None = None,
    ) -> None:
        transfer = one_of("transfer", transfer, (False, True))
        self._own_table, self._source = (
            Table(game_version=file.game_version, **file.game_options),
            str(file.path or "in memory"),
        )
        self.labels, self._is_tabular = file.labels, file.architecture.get("kind") == "tabular"
        self._require_fit(table_of(env), transfer)
        self._network = self._open(file, network)
        super().__init__(env, seed, self._network.samples_by_default if sample is None else sample)
        self.name = str(file.path or "policy")
        self.sha256, self.policy_steps = file.sha256, file.steps
        self.thread_safe = self._network.thread_safe
        self.needs_features = self._network.needs_features

    def logits(self, observations: Bits, masks: Bits) -> Logits:
        return self._network.logits(*self._checked_arrays(observations, masks))

    # Search calls a network thousands of times a move, so these two skip the checks that only a subclass needs.

    def _logits_of_choices(self, observations: Bits, masks: Bits) -> Logits:
        if type(self).logits is StoredPolicy.logits:
            return self._network.logits_of_choices(observations, masks)
        return super()._logits_of_choices(observations, masks)

    def _checked_probabilities(self, observations: Bits, masks: Bits) -> Probabilities:
        if type(self).probabilities is Policy.probabilities:
            return self._softmax(self._in_own_layout(observations), masks)
        return super()._checked_probabilities(observations, masks)

    def transferred(self, env: EnvLike, seed: int | None) -> "StoredPolicy":
        """A copy that plays under the rules of `env`."""
        self._require_fit(table_of(env), transfer=True)
        twin = self._with_seed(seed)
        twin.game_table = table_of(env)
        return twin

    def _require_fit(self, table: Table, transfer: bool) -> None:
        own = self._own_table
        if own.identity == table.identity:
            return
        if self._is_tabular and same_layout(own, table) and not _same_moves(own, table):
            advice = (
                " It has a row for each choice under its own rules, and these allow other moves. Solve them instead."
            )
        elif same_layout(own, table):
            if transfer or own.plays_like(table):
                return
            advice = " To try it under these rules anyway, add the option transfer=true."
        else:
            advice = " The two have different observation layouts, so it cannot be transferred." if transfer else ""
        raise self._refusal(f"it is for {own}, not for {table}.{advice}")

    def _open(self, file: PolicyFile, factory: str | NetworkFactory | None) -> Network:
        kind = file.architecture.get("kind")
        if kind == CUSTOM_KIND and factory is not None:
            return TorchNetwork(file, factory)
        if kind == CUSTOM_KIND:
            label = f" (its label says {file.labels['network']!r})" if "network" in file.labels else ""
            raise self._refusal(
                f"it was trained with a network of your own{label}. Name the network's factory in the spec, as "
                "PATH:network=py:module:name, or load it with training.load_policy(path, network=factory)."
            )
        if not isinstance(kind, str) or kind not in NETWORKS:
            raise self._refusal(f"its architecture is {kind!r}, and this release plays {', '.join(NETWORKS)}")
        if factory is not None:
            raise self._refusal(f"it has the standard network {kind!r}, so leave out the option network")
        try:
            return NETWORKS[kind](file, self._own_table)
        except ValueError as error:
            raise self._refusal(str(error)) from None

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(f"cannot play the policy {self._source}: {reason}")


def _same_moves(first: Table, second: Table) -> bool:
    """Whether some thousands of random hands have the same legal moves under both rules."""
    if not set(second.setup.pass_cycle) <= set(first.setup.pass_cycle):
        return False
    return all(np.array_equal(*masks) for masks in zip_longest(random_play(first), random_play(second)))
