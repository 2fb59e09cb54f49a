"""What a plot needs from a run folder. The run may be in progress, or from an earlier release."""

import json
import os
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..suggestions import closest_name

Values = NDArray[np.float64]
Row = dict[str, float | None]


class Curve(NamedTuple):
    x: Values
    y: Values


@dataclass(frozen=True)
class RunLog:
    folder: Path
    settings: dict[str, object]
    """The run's config, flat: `network` in the table `labels` becomes "labels.network"."""
    rows: list[Row]
    """One for each update. None stands for any value that is not a finite number."""

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> "RunLog":
        path = Path(folder).expanduser()
        config, metrics = path / "config.toml", path / "metrics.jsonl"
        if not config.is_file():
            raise ValueError(f"{path} is not a run folder: it has no {config.name}. Name a folder that glt train made.")
        try:
            settings = _flat(tomllib.loads(config.read_text(encoding="utf-8-sig")))
        except ValueError as error:
            raise ValueError(f"{config} is not valid TOML: {error}") from None
        return cls(path, settings, _with_total_decisions(_rows(metrics)) if metrics.exists() else [])

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for row in self.rows for key in row))

    def curve(self, x_key: str, y_key: str) -> Curve:
        """The rows that have both values, in order of x."""
        logged = self.keys
        for key in (x_key, y_key):
            if logged and key not in logged:
                meant = closest_name(key, logged)
                advice = f"Did you mean {meant}?" if meant else f"It logged {', '.join(logged)}."
                raise ValueError(f"the run in {self.folder} did not log {key!r}. {advice}")
        pairs = ((row.get(x_key), row.get(y_key)) for row in self.rows)
        points = {x: y for x, y in pairs if x is not None and y is not None}
        return Curve(*np.array(sorted(points.items()), np.float64).reshape(-1, 2).T)


def _rows(metrics: Path) -> list[Row]:
    rows = []
    lines = metrics.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    for number, line in enumerate(lines, 1):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict):
            rows.append({key: _finite(value) for key, value in row.items()})
        elif line.strip() and number < len(lines):  # a run in progress may be halfway through its last line
            raise ValueError(f"{metrics}, line {number}, is not a JSON object. Mend or delete that line.")
    return rows


def _finite(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) <= sys.float_info.max else None


def _with_total_decisions(rows: list[Row]) -> list[Row]:
    """Version 0.1 logged only each update's own decisions, so their total is added up here."""
    total = 0.0
    for row in rows:
        if (decisions := row.get("decisions")) is not None:
            total = row.get("total_decisions") or total + decisions
            row["total_decisions"] = total
    return rows


def _flat(config: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in config.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
