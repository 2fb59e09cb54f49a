"""Learning curves, from run folders."""

import json
import sys
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from .pictures import picture_format, save_picture

Values = NDArray[np.float64]

X_KEYS = {"steps": "steps", "time": "seconds", "seconds": "seconds"}
MARGIN = "margin_vs_heuristic"
COLOURS = ("#1f66cc", "#cc6a00", "#23863f", "#c8202b", "#8551bd", "#3a4150", "#d9489a")
DASHES = ("-", "--", ":", "-.")
MOST_MARKED_POINTS = 12
LONGEST_LABEL = 60


class Run(NamedTuple):
    folder: Path
    settings: dict[str, Any]
    """Its config, flat, without what may differ within a band."""
    x: Values
    y: Values


def plot_runs(runs: Sequence[Path], out: Path, x: str = "steps", metric: str = MARGIN) -> None:
    """Draw a metric against "steps" or "time". Runs whose configs differ only in seed and folder form one band."""
    picture_format(out)
    save_picture(curves_figure(runs, x, metric), out)


def curves_figure(folders: Sequence[Path], x: str, metric: str) -> Figure:
    if x not in X_KEYS:
        raise ValueError(f"x must be steps or time, not {x!r}")
    if not folders:
        raise ValueError("name at least one run folder")
    distinct = {Path(folder).resolve(): Path(folder) for folder in folders}
    groups = _grouped([_read_run(folder, X_KEYS[x], metric) for folder in distinct.values()])
    last = max(run.x.max(initial=0) for group in groups for run in group)
    unit, scale = ("steps", 1) if x == "steps" else _time_unit(last)

    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    lines = [_draw(axes, group, scale, index) for index, group in enumerate(groups)]
    legend = axes.legend(lines, [" "] * len(lines), frameon=False)
    for text, label in zip(legend.get_texts(), _labels(groups), strict=True):
        text.set(text=label, parse_math=False)  # Matplotlib reads "$" and a leading "_" as markup
    _decorate(axes, unit, metric, empty=not any(len(run.x) for group in groups for run in group))
    return figure


def _read_run(folder: Path, x_key: str, metric: str) -> Run:
    config, metrics = folder / "config.toml", folder / "metrics.jsonl"
    for file in (config, metrics):
        if not file.is_file():
            raise ValueError(f"{folder} is not a run folder: it has no {file.name}")
    try:
        settings = _flat(tomllib.loads(config.read_text(encoding="utf-8-sig")))
    except ValueError as error:
        raise ValueError(f"{config}: {error}") from None
    rows = _rows(metrics)
    keys = {key: None for row in rows for key in row}
    for key in (x_key, metric):
        if rows and key not in keys:
            raise ValueError(f"{metrics} has no {key!r}; it has {', '.join(keys)}")
    points = {row[x_key]: row[metric] for row in rows if _is_number(row.get(x_key)) and _is_number(row.get(metric))}
    x, y = np.array(sorted(points.items()), np.float64).reshape(-1, 2).T
    return Run(folder, {name: value for name, value in settings.items() if name not in ("seed", "out")}, x, y)


def _rows(metrics: Path) -> list[dict[str, Any]]:
    rows = []
    lines = metrics.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    for number, line in enumerate(lines, 1):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict):
            rows.append(row)
        elif line.strip() and number < len(lines):  # a live run may be halfway through its last line
            raise ValueError(f"{metrics}, line {number}: this is not a JSON object")
    return rows


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) <= sys.float_info.max


def _flat(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in config.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _grouped(runs: Sequence[Run]) -> list[list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(repr(sorted(run.settings.items())), []).append(run)
    return list(groups.values())


def _labels(groups: Sequence[Sequence[Run]]) -> list[str]:
    """The settings that tell the groups apart or, where those are none or too many, the folders' names."""
    configs = [group[0].settings for group in groups]
    names = dict.fromkeys(name for config in configs for name in config)
    differing = [name for name in names if any(config.get(name) != configs[0].get(name) for config in configs)]
    labels = [", ".join(f"{name}={config.get(name, 'unset')}" for name in differing) for config in configs]
    if not differing or max(map(len, labels)) > LONGEST_LABEL:
        labels = [_folder_label(group) for group in groups]
    labels = ["".join(letter if letter.isprintable() else "?" for letter in label) for label in labels]
    return [label + _about(group) for label, group in zip(labels, groups, strict=True)]


def _folder_label(group: Sequence[Run]) -> str:
    names = [run.folder.resolve().name for run in group]
    return ", ".join(names if len(names) <= 2 else [names[0], "...", names[-1]])


def _about(group: Sequence[Run]) -> str:
    measured = sum(len(run.x) > 0 for run in group)
    return {0: " (no values yet)", 1: ""}.get(measured, f" (mean and range of {measured} runs)")


def _draw(axes: Axes, group: Sequence[Run], scale: int, index: int) -> Line2D:
    """The mean and the range, each over the runs that span that point, so that no run is extrapolated."""
    runs = [run for run in group if len(run.x)]
    x = np.unique(np.concatenate([run.x for run in group]))
    y = np.ma.masked_invalid([np.interp(x, run.x, run.y, left=np.nan, right=np.nan) for run in runs] or [x])
    colour, dashes = COLOURS[index % len(COLOURS)], DASHES[index // len(COLOURS) % len(DASHES)]
    if len(runs) > 1:
        axes.fill_between(x / scale, y.min(axis=0), y.max(axis=0), color=colour, alpha=0.18, linewidth=0)
    marker = "o" if len(x) <= MOST_MARKED_POINTS else ""
    return axes.plot(x / scale, y.mean(axis=0), dashes, color=colour, linewidth=2, marker=marker, markersize=4)[0]


def _time_unit(seconds: float) -> tuple[str, int]:
    return next(
        ((unit, size) for unit, size in (("hours", 3600), ("minutes", 60)) if seconds >= 3 * size), ("seconds", 1)
    )


def _decorate(axes: Axes, unit: str, metric: str, empty: bool) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e4e4e4")
    axes.set_axisbelow(True)
    axes.set_xlim(0, 1 if empty else None)
    axes.set_xlabel("Steps" if unit == "steps" else f"Training time ({unit})")
    axes.set_ylabel("Margin over the heuristic (points a hand)" if metric == MARGIN else metric, parse_math=False)
    if empty:
        axes.set(xticks=[], yticks=[])
    elif unit == "steps":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if metric == MARGIN and not empty:
        axes.axhline(0, color="#777777", linewidth=1, zorder=1)
