"""A population of agents as one policy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._checks import as_real, is_list
from ..._seeds import derive_seed
from ...engine.arrays import Floats
from ...engine.bits import Bits
from ...envs.base import EnvLike, TableEnv
from ...games.table import Table
from ...games.views import Detail
from ...networks.network import Logits
from ...solvers.endgame import RandomisedAgentError
from ...worlds.listing import Worlds
from ...worlds.weighing import OpponentModel, weigh
from ..base import Agent, Probabilities, checked_positions
from ..draws import Watched, random_turns
from ..factory import AgentLike, make_agent, table_of_agents
from ..options import Option
from ..search.base import SearchAgent
from ..stateful import StatefulAgent
from .policy import Policy
from .tabular import logits_of

HANDS_TO_TRY = 8


def mixture(
    agents: Sequence[AgentLike], weights: ArrayLike | None = None, *, seed: int | None = None, **game_options: Any
) -> Policy:
    """The policy of a player who draws one of `agents` at the start of each hand, and plays the whole hand as it does.

    It needs no memory of the draw. By Kuhn's theorem (1953), it is the same to weigh each member at every move by how
    likely that member was to make the player's own earlier moves. A plain average of their probabilities is another
    strategy. A mixture always samples. To use one in a command, name it in a `py:` spec.

    Args:
        agents: anything that `make_agent` takes, as it plays, so a greedy policy is certain of its move. An agent that
            remembers, or that draws at random without giving its probabilities, as search does, is refused.
        weights: the members' shares, in proportion. They are equal by default.
        seed: for the mixture's sampling when it plays.
        **game_options: as for `env`. They default to those of the first member that has its own.
    """
    if not is_list(agents) or not len(agents):
        raise ValueError(f"a mixture needs a list of one or more agents, not {agents!r}")
    given = [1] * len(agents) if weights is None else weights
    shares = np.array([as_real(weight) for weight in given] if is_list(given) else [], np.float64)
    # A linear program's zero can lie just below zero.
    if len(shares) != len(agents) or not (shares.min() > -1e-9 and 0 < shares.sum() < np.inf):
        raise ValueError(f"weights must be {len(agents)} numbers, none negative and not all zero, not {weights!r}")
    env = TableEnv(table_of_agents(agents, game_options))
    members = [make_agent(agent, env) for agent in agents]
    for member in members:
        if isinstance(member, StatefulAgent):
            member._refuse("be a member of a mixture")
        if isinstance(member, SearchAgent):
            raise RandomisedAgentError(f"{member.name} searches at random, so it has no probabilities to be mixed")
    drawn = np.flatnonzero(shares > 0)
    mixed = Mixture(env, seed, [members[index] for index in drawn], shares[drawn] / shares[drawn].sum())
    for member in mixed.members:
        if not member._repeatable:
            _strategy_of(member)(*random_turns(mixed.game_table, HANDS_TO_TRY))
    return mixed


def _strategy_of(member: Agent) -> Watched:
    """A member is asked again about its earlier moves, so a single draw of its choices cannot stand for it."""
    return Watched(
        member,
        f"{member.name} gave two different answers to one observation, so it has no probabilities to be mixed. If it"
        " is your own, subclass glt_env.Policy, or give its odds in action_probabilities.",
    )


def _always(policy: object, name: str, value: object) -> bool:
    if value not in (True,):
        raise ValueError(f"a mixture always samples, so {name} cannot be {value!r}")
    return True


class Mixture(Policy):
    sample = Option(_always)
    _repeatable = True  # it refuses a member that is not

    def __init__(self, env: EnvLike, seed: int | None, members: list[Agent], weights: Floats) -> None:
        self.members, self.weights = members, weights
        super().__init__(env, seed, sample=True)
        self.name = "mixture"
        self.thread_safe = all(member.thread_safe for member in members)
        self._can_transfer = all(member._can_transfer for member in members)
        self.needs_features = any(member._detail == Detail.FULL for member in members)

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        self.members = [agent._with_seed(derive_seed(seed, "member", at)) for at, agent in enumerate(self.members)]

    def _sit_at(self, table: Table) -> None:
        super()._sit_at(table)
        for member in self.members:  # `reseed` has given each copy of a mixture its own
            member._sit_at(table)

    def probabilities(self, observations: ArrayLike, masks: ArrayLike) -> Probabilities:
        arrays, flags = self._checked_turns(observations, masks)
        positions = checked_positions(self.game_table, arrays, flags)
        models = [OpponentModel(_strategy_of(member)) for member in self.members]
        reach = weigh(Worlds.seen(self.game_table, positions), models, players=[0])  # [games, members]
        reach[~reach.any(axis=1)] = 1  # no member would have come this way, so the moves tell nothing
        shares = reach * self.weights
        mixed = np.zeros(flags.shape)
        for model, share in zip(models, (shares / shares.sum(axis=1, keepdims=True)).T, strict=True):
            rows = np.flatnonzero(share)
            if rows.size:
                mixed[rows] += share[rows, None] * model.strategy(arrays[rows], flags[rows])
        return mixed.astype(np.float32)

    def logits(self, observations: Bits, masks: Bits) -> Logits:
        return logits_of(self.probabilities(observations, masks))
