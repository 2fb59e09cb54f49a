"""The runs in a plot: their logs, which of them share a line, and what it is called.

A run may be in progress, or from an earlier release.
"""

import os
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors
from numpy.typing import NDArray

from glt_env._checks import closest_name

from ..config.files import decoded
from ..run.reading import CONFIG, POLICY, Run

Values = NDArray[np.float64]
Row = dict[str, float | None]
Folder = str | os.PathLike[str]
Runs = Folder | Sequence[Folder] | Mapping[str, Sequence[Folder]]

LONGEST_LABEL = 60
# The seed, and the settings that change nothing about what a run learns.
_MAY_DIFFER = ("seed", "out", "save_every", "tensorboard", "rank_timeout", "eval_against")
_DERIVED_LABELS = ("parameters", "code", "agents", "greedy", "rules", "reward_scale")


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


class Group(NamedTuple):
    label: str
    runs: list[RunLog]


def read_groups(runs: Runs) -> list[Group]:
    """A mapping gives the groups and their labels. Otherwise, runs that differ only in their seed form a group."""
    if isinstance(runs, Mapping):
        if not runs:
            raise ValueError("name at least one run folder")
        return [Group(str(label), _read(folders, f"the group {label!r}")) for label, folders in runs.items()]
    groups = _seeds_together(_read(runs, "the list of runs"))
    return [Group(label, group) for label, group in zip(_labels(groups), groups, strict=True)]


def doubts(groups: Sequence[Group]) -> Iterator[str]:
    """A sentence for each reason why a line may not be the mean over independent seeds of one method."""
    groups = [Group(label if len(label) <= 20 else f"{label[:8]}...{label[-8:]}", runs) for label, runs in groups]
    for label, runs in groups:
        if len(runs) == 1:
            continue
        if differing := _differences([_method(run) for run in runs]):
            yield f"{label} pools runs that differ in {', '.join(differing)}."
        elif any(map(_code_is_unknown, runs)):
            yield f"{label} has runs whose code is not recorded, so we cannot tell whether it was the same."
        if not differing and not _seeds_differ(runs):
            yield f"{label} has runs with the same seed, or copies of one run, so its band is too narrow."
    for first, second in combinations(groups, 2):
        if {run.folder.resolve() for run in first.runs} & {run.folder.resolve() for run in second.runs}:
            yield f"{first.label} and {second.label} share a run."


def _read(folders: Folder | Sequence[Folder], what: str) -> list[RunLog]:
    """A folder that is named twice, as by overlapping wildcards, is still one run."""
    logs = [RunLog.read(folder) for folder in ([folders] if isinstance(folders, str | os.PathLike) else folders)]
    if not logs:
        raise ValueError(f"{what} is empty: name at least one run folder for it")
    return list({log.folder.resolve(): log for log in logs}.values())


def _seeds_together(runs: Sequence[RunLog]) -> list[list[RunLog]]:
    by_method: dict[str, list[RunLog]] = {}
    for run in runs:
        by_method.setdefault(repr((sorted(_method(run).items()), _own_network(run))), []).append(run)
    groups = []
    for alike in by_method.values():
        # Two runs with one seed are not two seeds. They differ in something that the config does not record.
        groups += [alike] if _seeds_differ(alike) else [[run] for run in alike]
    return groups


def _seeds_differ(runs: Sequence[RunLog]) -> bool:
    return len({repr(run.settings.get("seed")) for run in runs}) == len(runs)


def _code_is_unknown(run: RunLog) -> bool:
    """A user's code is labelled `module:name`. An older run has no digest of it, and the oldest not even a label."""
    labels = {name: str(value) for name, value in run.settings.items() if name.startswith("labels.")}
    opponents = [name if name.startswith("opponents.") else run.settings.get("against") for name in run.settings]
    has_own_opponent = any(re.search(r"\b(py|object):", str(opponent)) for opponent in opponents)
    if "unknown" in labels.values() or (has_own_opponent and "labels.agents" not in labels):
        return True
    if "labels.code" in labels:
        return False
    return any(":" in label for label in labels.values()) or (not labels and _own_network(run) is not None)


def _differences(methods: Sequence[Mapping[str, object]]) -> list[str]:
    """The settings and labels that tell the methods apart, without those that follow from the others."""
    short = list(map(_short_names, methods))
    names = dict.fromkeys(name for method in short for name in method)
    differing = [name for name in names if any(method.get(name) != short[0].get(name) for method in short)]
    return [name for name in differing if name not in _DERIVED_LABELS] or differing


def _method(run: RunLog) -> dict[str, object]:
    return {name: value for name, value in run.settings.items() if name not in _MAY_DIFFER}


def _own_network(run: RunLog) -> dict[str, list[int]] | None:
    """The shapes of a user's own network, which tell networks apart where a run has no labels or the same ones."""
    policy = run.folder / POLICY
    if "width" in run.settings or not policy.is_file():
        return None
    try:
        with safetensors.safe_open(policy, "numpy") as file:
            return {name: file.get_slice(name).get_shape() for name in sorted(file.keys())}
    except safetensors.SafetensorError as error:
        raise ValueError(f"{policy} is damaged ({error}). Use --group to plot this run without it.") from None


def _labels(groups: Sequence[Sequence[RunLog]]) -> list[str]:
    """The settings that tell the groups apart or, where those are too few or too many, the folders' names."""
    methods = [_short_names(_method(group[0])) for group in groups]
    differing = _differences(methods)
    labels = [_settings_label(method, differing) for method in methods]
    if differing and len(set(labels)) == len(groups) and max(map(len, labels)) <= LONGEST_LABEL:
        return labels
    return _folder_labels(groups)


def _settings_label(method: Mapping[str, object], names: Sequence[str]) -> str:
    own = [f"{name}={method[name]}" for name in names if name in method]
    return ", ".join(own or [f"{name} not set" for name in names])


def _short_names(method: Mapping[str, object]) -> dict[str, object]:
    return {name.removeprefix("labels."): value for name, value in method.items()}


def _folder_labels(groups: Sequence[Sequence[RunLog]]) -> list[str]:
    folders = [run.folder for group in groups for run in group]
    names_differ = len({folder.resolve().name for folder in folders}) == len(folders)
    labels = []
    for group in groups:
        names = [run.folder.resolve().name if names_differ else str(run.folder) for run in group]
        labels.append(", ".join(names if len(names) <= 2 else [names[0], "...", names[-1]]))
    return labels
