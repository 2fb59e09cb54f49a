"""From a name, a path or a user's object to an agent."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from .._checks import did_you_mean
from ..envs.base import EnvLike, TableEnv, table_of
from ..games.table import Table
from ..networks.file import TRY_A_TRANSFER, PolicyFile
from ..networks.shipped import VERSIONS, NoPolicyError, layout_digest, newest_policy, shipped_path
from .base import Agent
from .custom import CustomAgent, call_factory, is_factory
from .options import parameters_of, typed_options
from .policies.policy import Policy
from .policies.resolve import Resolve
from .policies.stored import StoredPolicy
from .policies.tabular_cfr import cfr
from .scripted import HeuristicAgent, RandomAgent
from .search.base import Beliefs, is_an_oracle, refuse_an_oracle
from .search.expert import Expert
from .search.monte_carlo import Ismcts, Pimc
from .spec import AGENT_NAMES, AgentSpec, spec_of
from .stateful import StatefulAgent
from .user_code import name_of


class _Acts(Protocol):
    def act(self, observation: Any, /) -> object: ...


class _ActsInBatches(Protocol):
    def act_batch(self, observations: Any, masks: Any, /) -> ArrayLike: ...


AgentLike: TypeAlias = (
    str | os.PathLike[str] | AgentSpec | PolicyFile | Agent | _Acts | _ActsInBatches | Callable[..., object]
)
"""The type of anything that `make_agent` takes."""


def make_agent(spec: AgentLike, env: EnvLike, seed: int | None = None, **options: Any) -> Agent:
    """Make an agent for the game options of `env`.

    Args:
        spec: one of `AGENT_NAMES`; "py:module:name"; the path of a policy file or a run folder; an `AgentSpec`, a
            `PolicyFile` or an `Agent`; a function from an observation to an action; an object with `act` or
            `act_batch`; or a class or a factory function that makes any of those.
        env: any of our environments. It is used only for its game options.
        seed: for the agent's own random choices. Given an `Agent` and a seed, the result is a reseeded copy.
        **options: the agent's options, which may also follow a colon in the spec, as in "pimc:worlds=256". A policy
            takes `sample`; `transfer=True`, to play under other rules or in another game with the same layout; and
            `network`, the factory of the torch module that it was trained with, if that was your own.

    Raises:
        NoPolicyError: if the agent needs a shipped policy, and there is none for these game options.
        ValueError: if the spec or an option is wrong, or the policy is for other game options.
    """
    if isinstance(spec, Agent):
        return _existing(spec, env, seed, options)
    if isinstance(spec, PolicyFile):
        return _built_in("a policy", partial(StoredPolicy, file=spec), env, seed, {}, options)
    if isinstance(spec, str | os.PathLike | AgentSpec):
        agent = _from_spec(AgentSpec.parse(spec), env, seed, options)
        agent.name = os.fspath(spec) if isinstance(spec, os.PathLike) else str(spec)
        if is_an_oracle(agent) and "peek=" not in agent.name:  # so that every report shows it
            agent.name += f"{',' if ':' in agent.name else ':'}peek=true"
        return agent
    return _users_own(spec, env, seed, options)


def game_options(*agents: AgentLike, **options: Any) -> dict[str, Any]:
    """Every game option, checked and with its default filled in. An option of None counts as not given.

    The game, the number of players and the rules default to those of the first of `agents` that has its own.
    """
    return table_of_agents(agents, options).options


def agent_at(table: Table, spec: AgentLike, seed: int | None = None, **options: Any) -> Agent:
    """`make_agent`, where there is no environment."""
    return make_agent(spec, TableEnv(table), seed, **options)


def table_of_agents(agents: Iterable[AgentLike | None], options: Mapping[str, Any]) -> Table:
    given = {name: value for name, value in options.items() if value is not None}
    own = next((found for found in map(_own_options, agents) if found), {})
    if given.get("game", own.get("game")) != own.get("game"):
        own = {}  # its number of players and its rules mean nothing in another game
    return Table(**own | given)


def _own_options(agent: AgentLike | None) -> dict[str, Any]:
    if isinstance(agent, Agent):
        return _table_of_agent(agent).identity
    if isinstance(agent, PolicyFile):
        return Table(**agent.game_options).identity
    spec = spec_of(agent)
    if spec and spec.kind == "path":
        return _own_options(_load_policy(spec.target))
    if spec and spec.kind == "name" and "policy" in spec.options:
        return _own_options(spec.options["policy"])
    return {}


def _existing(agent: Agent, env: EnvLike, seed: int | None, options: Mapping[str, object]) -> Agent:
    own, table = _table_of_agent(agent), table_of(env)
    if assigned := sorted(vars(agent).keys() & {"act", "act_batch", "logits", "probabilities"}):
        raise ValueError(f"{agent.name} has had {assigned[0]} assigned to it. Override it in a subclass instead.")
    transfer = options == {"transfer": True} and agent._can_transfer
    if options and not transfer:
        raise ValueError(
            f"{agent.name} is already an Agent, so it cannot be given {', '.join(options)}. "
            "Give the options where the agent is first made."
        )
    if not transfer and agent._layout_digest == layout_digest(table):
        _require_same_rules(agent, table)
        if own.identity == table.identity:
            if seed is not None:
                agent = agent._with_seed(seed)
                agent.game_table = table  # for its length, reward and forfeits
            return agent
    return agent._moved_to(table, seed)


def _require_same_rules(agent: Agent, table: Table) -> None:
    own = agent.game_table
    if own.identity == table.identity:
        as_it_is_now = table
    elif own.plays_like(table):
        as_it_is_now = table.replace(**own.variant)
    else:
        raise ValueError(f"{agent.name} was made for {own}, not for {table}.{TRY_A_TRANSFER * agent._can_transfer}")
    if agent._made_under != (as_it_is_now.version, as_it_is_now.rules_digest):
        raise agent._refusal_of_new_rules()


def _table_of_agent(agent: Agent) -> Table:
    if not hasattr(agent, "game_table"):
        raise ValueError(f"{type(agent).__name__}.__init__ must call super().__init__(env, seed)")
    return agent.game_table


def _from_spec(spec: AgentSpec, env: EnvLike, seed: int | None, options: dict[str, Any]) -> Agent:
    if reserved := sorted(spec.options.keys() & {"spec", "env", "seed"}):
        raise ValueError(
            f"{reserved[0]} is not an option of an agent, in {str(spec)!r}. Give it to the command or the function."
        )
    if spec.kind == "name":
        return _built_in(spec.target, _BUILT_IN[spec.target], env, seed, spec.options, options)
    if spec.kind == "path":
        stored = partial(StoredPolicy, file=_load_policy(spec.target))
        return _built_in("a policy", stored, env, seed, spec.options, options)
    found: Any = spec.load()
    if isinstance(found, str):
        raise ValueError(f"{spec.target} is a string, not a function or an object with act()")
    if isinstance(found, Agent) and seed is None:
        found = found._with_seed(None)  # the module's own agent keeps its name
    return make_agent(found, env, seed, **typed_options(spec.options, found) | options)


def _users_own(player: Any, env: EnvLike, seed: int | None, options: Mapping[str, object]) -> Agent:
    if not is_factory(player):
        if options:
            raise ValueError(
                f"{name_of(player)} was given {', '.join(options)}, but only a class or a factory takes options"
            )
        return CustomAgent(env, seed, player, name_of(player))
    made = call_factory(player, env, seed, options)
    if isinstance(made, Agent):
        return _existing(made, env, None, {})
    if isinstance(made, str | os.PathLike | AgentSpec | PolicyFile):
        return make_agent(made, env, seed)
    return CustomAgent(env, seed, made, name_of(player))


def _built_in(
    name: str,
    make: Callable[..., Agent],
    env: EnvLike,
    seed: int | None,
    written: Mapping[str, str],
    given: Mapping[str, object],
) -> Agent:
    """Call `make` with the options written in a spec and those given as arguments, which take precedence."""
    allowed = [option for option in parameters_of(make) if option not in ("env", "seed", "file")]
    if unknown := [option for option in (*written, *given) if option not in allowed]:
        known = f"its options are {', '.join(allowed)}" if allowed else "it has none"
        raise ValueError(f"{name} has no option {unknown[0]!r}; {known}.{did_you_mean(unknown[0], allowed)}")
    return make(env, seed, **typed_options(written, make) | dict(given))


def _load_policy(path: str) -> PolicyFile:
    if not path or not os.path.exists(os.path.expanduser(path)):
        raise ValueError(
            f"{path!r} is neither the name of an agent nor a file. An agent is one of {', '.join(AGENT_NAMES)}, "
            f"py:module:name, a policy file or a run folder.{did_you_mean(path, AGENT_NAMES)}"
        )
    return PolicyFile.load(path, transfer=True)  # its rules are checked against those that it is to play under


def _shipped(version: int, env: EnvLike, seed: int | None, sample: bool = False, transfer: bool = False) -> Agent:
    return StoredPolicy(env, seed, PolicyFile.load(shipped_path(table_of(env), version, transfer)), sample, transfer)


def _base_policy(searcher: str, spec: "AgentLike | None", env: EnvLike, seed: int | None, transfer: bool) -> Policy:
    """The policy that an agent searches with: by default, the newest one that is shipped."""
    try:
        spec = newest_policy(env, transfer=transfer) if spec is None else spec
    except NoPolicyError as error:
        raise NoPolicyError(f"{error.reason} So {searcher} needs the option policy=.", *error.args[1:]) from None
    policy = make_agent(spec, env, seed, transfer=transfer) if transfer else make_agent(spec, env, seed)
    if not isinstance(policy, Policy):
        raise ValueError(
            f"{searcher} needs a policy, and {policy.name} is not one. It searches on top of a policy, "
            "such as ppo, a run folder, a policy file or a subclass of glt_env.Policy."
        )
    return policy


def _expert(
    env: EnvLike,
    seed: int | None,
    policy: "AgentLike | None" = None,
    opponents: "AgentLike | None" = None,
    worlds: int | None = None,
    transfer: bool = False,
    beliefs: "Beliefs | str | None" = None,
    peek: bool = False,
) -> Agent:
    known = _inside_a_search(opponents, env, seed)
    return Expert(env, seed, _base_policy("expert", policy, env, seed, transfer), known, worlds, _loaded(beliefs), peek)


def _pimc(
    env: EnvLike,
    seed: int | None,
    worlds: int = 64,
    beliefs: "Beliefs | str | None" = None,
    playouts: "AgentLike | None" = None,
    exact: bool = False,
    peek: bool = False,
) -> Agent:
    return Pimc(env, seed, worlds, _loaded(beliefs), _inside_a_search(playouts, env, seed), exact, peek)


def _ismcts(
    env: EnvLike,
    seed: int | None,
    simulations: int = 1000,
    beliefs: "Beliefs | str | None" = None,
    playouts: "AgentLike | None" = None,
    peek: bool = False,
) -> Agent:
    return Ismcts(env, seed, simulations, _loaded(beliefs), _inside_a_search(playouts, env, seed), peek)


def _inside_a_search(spec: "AgentLike | None", env: EnvLike, seed: int | None) -> Agent | None:
    agent = None if spec is None else make_agent(spec, env, seed)
    if isinstance(agent, StatefulAgent):
        agent._refuse("be the model of a player in a search")
    if agent:
        refuse_an_oracle(agent)
    return agent


def _loaded(beliefs: "Beliefs | str | None") -> Any:
    if isinstance(beliefs, str) and not beliefs.startswith("py:"):
        raise ValueError(f"beliefs is a function, or py:module:name, and not {beliefs!r}")
    return AgentSpec.parse(beliefs).load() if isinstance(beliefs, str) else beliefs


def _resolve(
    env: EnvLike,
    seed: int | None,
    policy: "AgentLike | None" = None,
    tricks: int | None = None,
    iterations: int | None = None,
    sample: bool | None = None,
    transfer: bool = False,
) -> Agent:
    return Resolve(env, seed, _base_policy("resolve", policy, env, seed, transfer), tricks, iterations, sample)


_BUILT_IN: dict[str, Callable[..., Agent]] = {
    "random": RandomAgent,
    "heuristic": HeuristicAgent,
    "pimc": _pimc,
    "ismcts": _ismcts,
    "expert": _expert,
    "resolve": _resolve,
    "cfr": cfr,
    **{name: partial(_shipped, version) for name, version in VERSIONS.items()},
}
