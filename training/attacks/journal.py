"""`exploit.json`: the measures that are finished, so that an interrupted `exploit` can be continued."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import glt_env

NAME, FORMAT, VERSION = "exploit.json", "glt-env exploit", 1

Measured = TypeVar("Measured", "glt_env.NashConv", "glt_env.EndgameGain", "glt_env.Summary")


class Journal:
    """The results in a folder, which must come from the same settings. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None, settings: Mapping[str, object]) -> None:
        self._path = None if folder is None else folder / NAME
        self._settings: dict[str, object] = json.loads(json.dumps(settings, default=str))
        self._results: dict[str, dict[str, object]] = {}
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
        if self._path is not None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            contents = {"format": FORMAT, "version": VERSION, "settings": self._settings, "results": self._results}
            with glt_env.atomic_write(self._path) as file:
                file.write(json.dumps(contents, indent=2).encode() + b"\n")
        return result

    def _read(self, path: Path) -> None:
        try:
            contents = json.loads(path.read_bytes())
            kind, version = contents["format"], contents["version"]
            settings, self._results = dict(contents["settings"]), dict(contents["results"])
        except (ValueError, TypeError, KeyError):
            raise self._damaged() from None
        if kind != FORMAT or type(version) is not int:
            raise self._damaged()
        if version != VERSION:
            raise ValueError(f"{path} has version {version}, and this release reads version {VERSION}")
        require_same(path.parent, settings, self._settings)

    def _damaged(self) -> ValueError:
        return ValueError(f"{self._path} is damaged, or was not written by exploit. Delete it, or choose a new folder.")


def require_same(folder: Path, saved: Mapping[str, object], wanted: Mapping[str, object]) -> None:
    for name, value in wanted.items():
        if saved.get(name) != value:
            raise ValueError(
                f"{folder} holds an attack with {name} = {saved.get(name)!r}, not {value!r}."
                " To continue it, give the same settings. To start another, choose a new folder."
            )


def _with_tuples(fields: Mapping[str, object]) -> dict[str, object]:
    """JSON turns tuples into lists."""
    return {
        name: tuple(value) if isinstance(value, list) else _with_tuples(value) if isinstance(value, dict) else value
        for name, value in fields.items()
    }
