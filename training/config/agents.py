"""The agents that a config names. A file holds only text, so an agent that is a Python object gets a name there."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import glt_env

from .settings import PAST, SELF, AgentObject, Config

OBJECT_PREFIX = "object:"
RECORD_SUFFIXES = (".jsonl", ".json", ".pbn", ".lin", ".sgf", ".gz")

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


def _of_records(source: object) -> Path | None:
    """The path, if it is that of anything but a policy or a run."""
    if not isinstance(source, str | os.PathLike) or source in glt_env.AGENT_NAMES:
        return None
    path = Path(source).expanduser()
    is_a_policy = path.suffix == ".safetensors" or os.path.exists(path / "policy.safetensors")
    return path if not is_a_policy and (os.path.exists(path) or path.suffix.lower() in RECORD_SUFFIXES) else None


def record_files(config: Config) -> list[Path]:
    """Those that the run imitates. A folder stands for the files of records in it."""
    files = []
    for path in filter(None, map(_of_records, config.imitate or ())):
        inside = [file for file in sorted(path.glob("*")) if file.suffix.lower() in RECORD_SUFFIXES]
        if path.is_dir() and not inside:
            raise ValueError(f"the folder {path} has no policy, and no file that ends in {', '.join(RECORD_SUFFIXES)}")
        files += inside or [path]
    return files


def teacher(config: Config) -> str | None:
    """The agent that the run imitates."""
    agents = [str(source) for source in config.imitate or () if not _of_records(source)]
    if agents and len(config.imitate or ()) > 1:
        raise ValueError(f"imitate takes files of records, or else one agent, and {agents[0]} is not such a file")
    return agents[0] if agents else None


def opponent_shares(config: Config) -> dict[str, float]:
    """The pool that each game draws from, however the config gives it."""
    if config.opponents is not None:
        return {name: share for name, share in config.opponents.items() if share}
    return {SELF if config.against is None else str(config.against): 1.0}


def opponent_agents(config: Config) -> list[str]:
    """The agents that move in the run's games."""
    return [name for name in (*opponent_shares(config), teacher(config)) if name and name not in (SELF, PAST)]


def own_opponents(config: Config, objects: AgentObjects) -> dict[str, object]:
    """The opponents that are users' own code, of which a name does not say how they play."""
    names = [name for name in opponent_agents(config) if name in objects or name.startswith("py:")]
    return {name: objects[name] if name in objects else glt_env.AgentSpec.parse(name).load() for name in names}


def object_names(config: Config) -> list[str]:
    """The names that stand for Python objects, in the order of the settings."""
    names = map(str, [*(config.imitate or ()), config.against, *(config.opponents or ()), *(config.eval_against or ())])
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
    if config.imitate is not None:
        is_several = isinstance(config.imitate, Iterable) and not isinstance(config.imitate, str)
        teachers = list(config.imitate) if is_several else [config.imitate]
        changes["imitate"] = tuple(
            os.path.abspath(path) if (path := _of_records(one)) else change(one) for one in teachers
        )
    yardsticks = getattr(config.eval_against, "tolist", lambda: config.eval_against)()
    if isinstance(yardsticks, Sequence) and not isinstance(yardsticks, str | bytes):
        changes["eval_against"] = tuple(dict.fromkeys(map(change, yardsticks)))
    return replace(config, **changes)
