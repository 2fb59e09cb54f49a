"""The results as a figure."""

import math
from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

import glt_env

from .report import figures, processor
from .results import STEPS_A_SECOND, Reading, Result

OURS, PEER = "#0072b2", "#8c8c8c"
STYLE = {"font.size": 8.5, "axes.titlesize": 9, "axes.spines.top": False, "axes.spines.right": False}
CAPTION = (
    "glt-env plays three-player Good Little Tricks; in (a), each peer plays its nearest game. Steps in (a) and (b)"
    " include the observation, the mask and a\nrandom legal action. Medians, with lines from the lowest round to the"
    " highest. In (c), both train the same network. {}."
)


def draw(results: Mapping[str, Result], path: Path) -> None:
    """A panel whose benchmarks were not run stays empty."""
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(9, 3.7), layout="constrained")
        panels = figure.subplot_mosaic("ab;ac", width_ratios=[1.5, 1], height_ratios=[1.5, 1])
        _rates(panels["a"], "(a) Environment speed, one core", _readings(results, "aec", "batch"))
        _costs(panels["b"], results["scaling"].by_batch_size if "scaling" in results else {})
        _rates(panels["c"], "(c) PPO training, two cores", _readings(results, "training"))
        figure.supxlabel(CAPTION.format(processor()), x=0.01, ha="left", fontsize=7.5, color="0.3")
        with glt_env.atomic_write(path) as file:
            figure.savefig(file, format="png", dpi=200)


def _readings(results: Mapping[str, Result], *names: str) -> list[Reading]:
    rows = [row for name in names if name in results for row in results[name].comparisons]
    rows = [row for row in rows if row.ours.unit == STEPS_A_SECOND]
    unique = {reading.label: reading for row in rows for reading in (row.ours, row.other)}
    return sorted(unique.values(), key=lambda reading: reading.median)


def _rates(axes: Axes, title: str, readings: list[Reading]) -> None:
    """Dots, because a bar's length means nothing on a logarithmic axis."""
    axes.set_title(title, loc="left", fontweight="bold")
    if not readings:
        axes.set_axis_off()
        return
    for place, reading in enumerate(readings):
        colour = OURS if reading.label.startswith("glt-env") else PEER
        axes.plot([min(reading.values), max(reading.values)], [place, place], color="0.1", linewidth=1, zorder=3)
        axes.plot(reading.median, place, "o", color=colour, markersize=7)
        axes.annotate(
            figures(reading.median),
            (max(reading.values), place),
            (7, 0),
            textcoords="offset points",
            va="center_baseline",
        )
    axes.set_yticks(range(len(readings)), [_short(reading.label) for reading in readings])
    axes.set(xscale="log", xlabel="Steps a second (log scale)", ylim=(-0.6, len(readings) - 0.4))
    axes.set_xlim(10 ** math.floor(math.log10(readings[0].median)) / 1.5, readings[-1].median * 7)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="0.9")


def _short(label: str) -> str:
    return label.partition(", threads")[0].replace(", features", ",\nfeatures")


def _costs(axes: Axes, costs: Mapping[int, Reading]) -> None:
    axes.set_title("(b) Cost of a step, one core", loc="left", fontweight="bold")
    if not costs:
        axes.set_axis_off()
        return
    highest = [max(cost.values) for cost in costs.values()]
    axes.plot(list(costs), [cost.median for cost in costs.values()], "o-", color=OURS, markersize=5)
    axes.vlines(list(costs), [min(cost.values) for cost in costs.values()], highest, "0.1", linewidth=1, zorder=3)
    axes.set(xscale="log", xlabel="Games in the batch", ylabel="ns for each game", ylim=(0, 1.25 * max(highest)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(axis="y", color="0.9")
