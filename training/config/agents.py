"""The agents that a config names. A file holds only text, so an agent that is a Python object gets a name there."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import glt_env

from .settings import PAST, SELF, AgentObject, Config

OBJECT_PREFIX = "object:"

AgentObjects = Mapping[str, Any]
"""The agents that are Python objects, by the names that stand for them in the config."""


def with_named_objects(config: Config) -> tuple[Config, AgentObjects]:
    """The config with text in place of every agent, and the objects that were taken out."""
    objects: dict[str, AgentObject] = {}

    def text_for(agent: AgentObject) -> str:
        if isinstance(agent, str | os.PathLike | glt_env.AgentSpec):
            return str(agent) if isinstance(agent, str) else str(glt_env.AgentSpec.parse(agent))
        for name, known in objects.items():
            if known is agent:
                return name
        name = OBJECT_PREFIX + str(getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__))
        name += f"#{len(objects) + 1}" if name in objects else ""
        objects[name] = agent
        return name

    return _with_agents(config, text_for), objects


def with_absolute_paths(config: Config) -> Config:
    """The same run from any working folder."""

    def absolute(agent: AgentObject) -> str:
        text = str(agent)
        if text in (SELF, PAST) or text.startswith(OBJECT_PREFIX):
            return text
        spec = glt_env.AgentSpec.parse(text)
        return text if spec.absolute() == spec else str(spec.absolute())

    return replace(_with_agents(config, absolute), init=config.init and absolute(config.init))


def names_a_shipped_policy(spec: "glt_env.AgentSpec") -> bool:
    return spec.kind == "name" and spec.target.partition("-")[0] == "ppo"


def opponent_shares(config: Config) -> dict[str, float]:
    """The pool that each game draws from, however the config gives it."""
    if config.opponents is not None:
        return {name: share for name, share in config.opponents.items() if share}
    return {SELF if config.against is None else str(config.against): 1.0}


def opponent_agents(config: Config) -> list[str]:
    return [name for name in opponent_shares(config) if name not in (SELF, PAST)]


def own_opponents(config: Config, objects: AgentObjects) -> dict[str, object]:
    """The opponents that are users' own code, of which a name does not say how they play."""
    names = [name for name in opponent_agents(config) if name in objects or name.startswith("py:")]
    return {name: objects[name] if name in objects else glt_env.AgentSpec.parse(name).load() for name in names}


def object_names(config: Config) -> list[str]:
    """The names that stand for Python objects, in the order of the settings."""
    names = map(str, [config.against, *(config.opponents or ()), *(config.eval_against or ())])
    return list(dict.fromkeys(name for name in names if name.startswith(OBJECT_PREFIX)))


def agent_source(name: str, objects: AgentObjects) -> Any:
    """What to give `make_agent` for a name in the config."""
    if name.startswith(OBJECT_PREFIX) and name not in objects:
        raise ValueError(f"{name} stands for a Python object, so give that agent in its place, from Python")
    return objects.get(name, name)


def _with_agents(config: Config, change: Callable[[AgentObject], str]) -> Config:
    """Anything of the wrong type is left for the checks to refuse."""
    changes: dict[str, Any] = {}
    if config.against is not None:
        changes["against"] = change(config.against)
    if isinstance(config.opponents, Mapping):
        changes["opponents"] = {change(agent): share for agent, share in config.opponents.items()}
        if len(changes["opponents"]) < len(config.opponents):
            raise ValueError("opponents names the same agent twice; give it once, with the sum of its shares")
    yardsticks = getattr(config.eval_against, "tolist", lambda: config.eval_against)()
    if isinstance(yardsticks, Sequence) and not isinstance(yardsticks, str | bytes):
        changes["eval_against"] = tuple(dict.fromkeys(map(change, yardsticks)))
    return replace(config, **changes)
