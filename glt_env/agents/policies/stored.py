"""Playing a policy file."""

import warnings
from collections.abc import Callable
from typing import Self

from ..._checks import one_of
from ...engine.bits import Bits
from ...envs.base import EnvLike, table_of
from ...games.table import Table
from ...networks.file import TRY_A_TRANSFER, PolicyFile, change_of_rules
from ...networks.network import Logits, Network
from ...networks.shipped import layout_digest
from ...networks.standard import StandardNetwork
from ..base import OTHER_LAYOUT, Probabilities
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
    _repeatable = True

    def __init__(
        self,
        env: EnvLike,
        seed: int | None,
        file: PolicyFile,
        sample: bool | None = None,
        transfer: bool = False,
        network: str | NetworkFactory | None = None,
    ) -> None:
        table, self._source, self.labels = table_of(env), str(file.path or "in memory"), file.labels
        at_home = self._require_fit(file, table, one_of("transfer", transfer, (False, True)))
        self._network = self._open(file, table, network)
        if not at_home:
            self._move_network(table)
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

    def transferred(self, env: EnvLike, seed: int | None) -> Self:
        """A copy that plays under the rules of `env`."""
        return self._moved_to(table_of(env), seed)

    def _sit_at(self, table: Table) -> None:
        super()._sit_at(table)
        self._move_network(table)

    def _move_network(self, table: Table) -> None:
        if isinstance(self._network, TabularNetwork):
            self._network = self._network.at(table)
            if not self._network.has_every_choice():
                raise self._refusal(
                    f"it has a row for each choice under its own rules, and those of {table} allow other moves. "
                    "Solve them instead."
                )

    def _require_fit(self, file: PolicyFile, table: Table, transfer: bool) -> bool:
        """Returns whether the table has the very rules and options that the file was made under."""
        options = dict(file.game_options)
        game = options.pop("game", None)
        # The environment may be older than its game's latest registration.
        own = table.replace(**dict.fromkeys(table.variant) | options) if game == table.game else Table(game, **options)
        change = change_of_rules(file, own)
        reason = change or f"it is for {own}, not for {table}."
        if (file.layout_digest or layout_digest(own)) != layout_digest(table):
            raise self._refusal(f"{reason} {OTHER_LAYOUT}")
        if not transfer and (change or not own.plays_like(table)):
            raise self._refusal(reason + TRY_A_TRANSFER)
        return not change and own.identity == table.identity

    def _open(self, file: PolicyFile, table: Table, factory: str | NetworkFactory | None) -> Network:
        kind = file.architecture.get("kind")
        if kind == CUSTOM_KIND and factory is not None:
            return TorchNetwork(file, table, factory)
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
            return NETWORKS[kind](file, table)
        except ValueError as error:
            raise self._refusal(str(error)) from None

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(f"cannot play the policy {self._source}: {reason}")
