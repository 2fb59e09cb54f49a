"""`exploit.json`: the measures that are finished, so that an interrupted `exploit` can be continued."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import glt_env
from glt_env.engine.digest import digest

from ..outputs import write

NAME, FORMAT, VERSION = "exploit.json", "glt-env exploit", 2
TRIAL_GAMES = 4

Measured = TypeVar("Measured", "glt_env.NashConv", "glt_env.EndgameGain", "glt_env.Summary")


class Journal:
    """The results in a folder, which must come from the same settings. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None, settings: Mapping[str, object], identity: Mapping[str, str | None]) -> None:
        self._path = None if folder is None else folder / NAME
        self._settings: dict[str, object] = json.loads(json.dumps(settings, default=_plain))
        self._identity = identity
        self._results: dict[str, dict[str, object]] = {}
        self.in_doubt = False
        """Whether the folder may be of another agent, or of other rules. Its measures are then taken again."""
        if self._path is not None and self._path.exists():
            self._read(self._path)

    def __len__(self) -> int:
        return len(self._results)

    def measure(self, name: str, kind: type[Measured], take: Callable[[], Measured]) -> Measured:
        """The stored result with this name. If there is none, take the measure and store it."""
        name = name.strip()
        if name in self._results:
            try:
                return kind(**_with_tuples(self._results[name]))  # type: ignore[arg-type]
            except (TypeError, AttributeError):
                raise self._damaged() from None
        result = take()
        self._results[name] = asdict(result)
        self.save()
        return result

    def save(self) -> None:
        if self._path is not None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            contents = {"settings": self._settings, "identity": self._identity, "results": self._results}
            write(self._path, json.dumps({"format": FORMAT, "version": VERSION, **contents}, indent=2).encode() + b"\n")

    def _read(self, path: Path) -> None:
        try:
            contents = json.loads(path.read_bytes())
            kind, version = contents["format"], contents["version"]
            settings, results = dict(contents["settings"]), dict(contents["results"])
            identity = dict(contents.get("identity", {}))  # version 1 had none
        except (ValueError, TypeError, KeyError):
            raise self._damaged() from None
        if kind != FORMAT or type(version) is not int:
            raise self._damaged()
        if not 1 <= version <= VERSION:
            raise ValueError(f"{path} has version {version}, and this release reads versions up to {VERSION}")
        require_same(path.parent, {"game_version": 1} | settings, self._settings)
        if identity.get("rules") not in (None, self._identity.get("rules")):
            raise ValueError(
                f"{path.parent} holds an attack under other rules of {settings['game']}, which have been edited since. "
                "Restore them, or choose a new folder."
            )
        moves = {identity.get("moves"), self._identity.get("moves")}
        if len(moves - {None}) > 1:
            raise ValueError(
                f"{path.parent} holds an attack on another agent called {settings['agent']}, which plays differently. "
                "Choose a new folder."
            )
        self.in_doubt = identity != self._identity or identity.get("code", "") is None
        self._results = {} if self.in_doubt else results

    def _damaged(self) -> ValueError:
        return ValueError(f"{self._path} is damaged, or was not written by exploit. Delete it, or choose a new folder.")


def identity_of(given: "glt_env.AgentLike", agent: "glt_env.Agent", game: dict[str, Any]) -> dict[str, str | None]:
    """What tells an agent from another of the same name and checksum. None stands for what cannot be told.

    Neither digest is enough alone: the same code may load other weights, and other code may differ only in rare moves.
    """
    spec = glt_env.AgentSpec.parse(given) if isinstance(given, str | os.PathLike | glt_env.AgentSpec) else None
    if spec and "py:" not in str(spec) and "opponents" not in spec.options:
        return {}
    code = digest(given) if spec is None else digest(spec.load()) if spec.kind == "python" else None
    table: list[glt_env.AgentLike] = [agent, *["random"] * (game["num_players"] - 1)]
    first, second = (glt_env.match(table, TRIAL_GAMES, 0, **game | {"num_hands": 1}).moves.tolist() for _ in range(2))
    moves = hashlib.sha256(repr(first).encode()).hexdigest()[:12] if first == second else None
    return {"code": code, "moves": moves}


def require_same(folder: Path, saved: Mapping[str, object], wanted: Mapping[str, object]) -> None:
    for name, value in wanted.items():
        if saved.get(name) != value:
            raise ValueError(
                f"{folder} holds an attack with {name} = {saved.get(name)!r}, not {value!r}."
                " To continue it, give the same settings. To start another, choose a new folder."
            )


def _plain(value: object) -> int | str:
    """A NumPy integer or a path."""
    return int(value) if isinstance(value, Integral) else str(value)


def _with_tuples(fields: Mapping[str, object]) -> dict[str, object]:
    """JSON turns tuples into lists."""
    return {
        name: tuple(value) if isinstance(value, list) else _with_tuples(value) if isinstance(value, dict) else value
        for name, value in fields.items()
    }
