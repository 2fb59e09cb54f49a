"""From a name, a path or a user's object to an agent."""

import inspect
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .._checks import did_you_mean
from ..envs.base import table_of
from ..games.table import Table
from .base import Agent
from .custom import custom_agent, imported
from .policies.file import PolicyFile
from .policies.policy import StoredPolicy
from .scripted import HeuristicAgent, RandomAgent
from .search.expert import Expert
from .search.monte_carlo import Ismcts, Pimc


def make_agent(spec: Any, env: Any, seed: int | None = None, **options: Any) -> Agent:
    """An agent for the table of `env`, which may be an AEC or a batch environment and is used for its options only.

    Args:
        spec: "random", "heuristic", "pimc", "ismcts", "ppo" or "expert"; "py:module:name"; the path of a policy or a
            run folder; a `PolicyFile`; or a function or object that maps an observation to a card.
        seed: for the agent's own random choices.
        **options: the agent's options, which may also follow a colon in the spec: "pimc:worlds=256".
    """
    if isinstance(spec, Agent):
        if options:
            raise ValueError(f"{spec.name} is made already, so it takes no options, but got {', '.join(options)}")
        if spec._table.identity != table_of(env).identity:
            raise ValueError(f"{spec.name} was made for {spec._table}, not for {table_of(env)}")
        return spec if seed is None else spec._twin(seed)
    if isinstance(spec, PolicyFile):
        return _call("a policy", partial(StoredPolicy, file=spec), env, seed, options)
    if not isinstance(spec, str | os.PathLike):
        return custom_agent(spec, env, seed, options)
    name, written = _split(spec)
    for reserved in written.keys() & {"spec", "env", "seed"}:
        raise ValueError(f"{reserved} is no option of an agent, in {spec!r}; it comes from the command or the caller")
    options = written | options
    if name in _NAMED:
        agent = _call(name, _NAMED[name], env, seed, options)
    elif isinstance(name, str) and name.startswith("py:"):
        agent = make_agent(_not_text(imported(name), name), env, seed, **options)
    else:
        agent = make_agent(_stored(name), env, seed, **options)
    agent.name = os.fspath(spec)
    return agent


def game_options(*agents: Any, **options: Any) -> dict[str, Any]:
    """Every game option, checked and with its default filled in. An option of None counts as not given.

    The game, table size and variant default to those of the first of `agents` that is made for one table.
    """
    given = {name: value for name, value in options.items() if value is not None}
    own = next((found for found in map(_own_options, agents) if found), {})
    if given.get("game", own.get("game")) != own.get("game"):
        own = {}  # its table size and variant mean nothing in another game
    return Table(**own | given).options


def _own_options(spec: Any) -> dict[str, Any]:
    if isinstance(spec, Agent):
        return spec._table.identity
    if isinstance(spec, PolicyFile):
        return Table(**spec.game_options).identity
    if not isinstance(spec, str | os.PathLike):
        return {}
    name, options = _split(spec)
    if name in _NAMED or str(name).startswith("py:"):
        return _own_options(options.get("policy")) if name == "expert" else {}
    return _own_options(_stored(name))


def _ppo(env: Any, seed: int | None, sample: bool = False) -> Agent:
    return StoredPolicy(env, seed, PolicyFile.shipped(**table_of(env).identity), sample)


def _expert(env: Any, seed: int | None, policy: Any = "ppo", opponents: Any = None, worlds: int = 64) -> Agent:
    guide = make_agent(policy, env, seed)
    return Expert(env, seed, guide, guide if opponents is None else make_agent(opponents, env, seed), worlds)


_NAMED: dict[Any, Callable[..., Agent]] = {
    "random": RandomAgent,
    "heuristic": HeuristicAgent,
    "pimc": Pimc,
    "ismcts": Ismcts,
    "ppo": _ppo,
    "expert": _expert,
}
AGENT_NAMES: tuple[str, ...] = tuple(_NAMED)


def _call(name: Any, make: Callable[..., Agent], env: Any, seed: int | None, options: dict[str, Any]) -> Agent:
    allowed = [option for option in inspect.signature(make).parameters if option not in ("env", "seed", "file")]
    for option in options.keys() - set(allowed):
        known = f"its options are {', '.join(allowed)}" if allowed else "it has none"
        raise ValueError(f"{name} has no option {option!r}; {known}.{did_you_mean(option, allowed)}")
    return make(env, seed, **options)


def _split(spec: str | os.PathLike[str]) -> tuple[str | Path, dict[str, Any]]:
    """The name or path, and the options that follow it."""
    if not isinstance(spec, str):
        return Path(spec), {}
    colons = [found.start() for found in re.finditer(r":[\w-]+=", spec)]
    # A path may look like options itself, as `sweep:rate=0.1` does.
    paths = [end for end in [*colons, len(spec)] if os.path.exists(os.path.expanduser(spec[:end]))]
    end = colons[0] if colons and (spec[: colons[0]] in _NAMED or not paths) else max(paths, default=len(spec))
    name, first_word = spec[:end], spec.partition(":")[0]
    if first_word in _NAMED and name != first_word and not paths:
        raise ValueError(f"options are written as {first_word}:option=value,option=value, not as {spec!r}")
    pairs = (entry.partition("=") for entry in re.split(r",\s*(?=[\w-]+=)", spec[end + 1 :]) if entry)
    return name, {key.replace("-", "_"): _value(text) for key, _, text in pairs}


def _value(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def _stored(name: str | Path) -> PolicyFile:
    if not name or not os.path.exists(os.path.expanduser(name)):
        raise ValueError(
            f"{os.fspath(name)!r} is no agent's name and no file. An agent is one of {', '.join(_NAMED)}, "
            f"py:module:name, a policy file or a run folder.{did_you_mean(str(name), _NAMED)}"
        )
    return PolicyFile.load(name)


def _not_text(found: Any, spec: str) -> Any:
    if isinstance(found, str):
        raise ValueError(f"{spec} is a string, not a function or an object with act()")
    return found
