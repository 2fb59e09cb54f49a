"""What a plot needs from a run folder. The run may be in progress, or from an earlier release."""

import os
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..config.files import decoded
from ..run.reading import CONFIG, Run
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
        run = Run(folder)
        if not run.exists:
            raise ValueError(f"{run.path} is not a run folder: it has no {CONFIG}. Name a folder that glt train made.")
        try:
            # The settings are only compared, so any will do, whether or not this release could train with them.
            settings = _flat(tomllib.loads(decoded((run.path / CONFIG).read_bytes())))
        except ValueError as error:
            raise ValueError(f"{run.path / CONFIG} is not valid TOML: {error}") from None
        rows = [{key: _finite(value) for key, value in row.items()} for row in run.metrics()]
        return cls(run.path, settings, _with_total_decisions(rows))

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
