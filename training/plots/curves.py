"""Learning curves from run folders: a mean line and a band for each group, on one panel for each metric."""

import math
import os
import textwrap
import warnings
from collections.abc import Sequence
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, StrMethodFormatter
from scipy.special import stdtrit

from ..terminal import printable
from .pictures import check_picture, literal, new_figure, save_picture
from .runs import Curve, Group, Runs, Values, doubts, read_groups

X_KEYS = {"steps": "steps", "decisions": "total_decisions", "time": "seconds", "seconds": "seconds"}
# Okabe and Ito's palette, which colour-blind readers can tell apart, without its yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
DASHES = ("-", "--", ":", "-.")
MOST_MARKED_POINTS = 3
MOST_PANELS_IN_A_ROW = 3
FAINT_WIDTH = 0.8
SHORTEST_FAINT_LINE = 0.03
"""As a share of the mean's x. Equal runs end at slightly different times, and such stubs would be only clutter."""
LONE_PANEL, PANEL = (7.5, 4.0), (4.4, 3.5)  # inches
LETTERS_IN_A_LEGEND_LINE, LETTERS_IN_AN_AXIS_LINE = 45, 40
MOST_DOUBTS_SHOWN, LETTERS_IN_A_NOTE = 3, 80
BAND_NOTES = {
    "ci": "Lines are means over the runs, and bands are 95% confidence intervals.",
    "range": "Lines are means over the runs, and bands reach from the lowest run to the highest.",
    "none": "Lines are means over the runs.",
}


def plot_runs(
    runs: Runs,
    out: str | os.PathLike[str] | None = None,
    x: str = "steps",
    metric: str | Sequence[str] | None = None,
    band: str = "ci",
) -> Figure:
    """Draw learning curves, with a panel for each metric and the legend below them, and return the figure.

    Args:
        runs: a dict from each line's label to its run folders, one for each seed. Or a list of run folders, in which
            runs that differ only in their seed share a line. If a line pools runs that differ in more, or may do so, or
            counts one twice, a warning and a note in the figure say so.
        out: a .png, .svg or .pdf file to write the figure to.
        x: "steps", "decisions" (those that the learner made and learnt from) or "time".
        metric: one or more keys of `metrics.jsonl`. By default, every measure of strength that all the runs logged.
        band: "ci" for the 95% confidence interval of the mean over the runs, "range" for the lowest to the highest
            run, or "none".
    """
    path = None if out is None else check_picture(out)
    groups = _checked_groups(runs, x, band)
    named = [metric] if isinstance(metric, str) else list(dict.fromkeys(() if metric is None else metric))
    metrics = named or _measures_of_strength(groups)
    figure = _curves_figure(groups, X_KEYS[x], metrics, band)
    if path is not None:
        save_picture(figure, path)
    return figure


def draw_curves(axes: Axes, runs: Runs, metric: str, x: str = "steps", band: str = "ci") -> list[Line2D]:
    """Draw one metric's learning curves on Matplotlib axes of your own, and return a labelled line for each group.

    The arguments are those of `plot_runs`. A group's colour depends only on its position, so several panels match.
    No legend is drawn: call `figure.legend(handles=lines)` where you want one.
    """
    return _draw_panel(axes, _checked_groups(runs, x, band), X_KEYS[x], metric, band)


def _checked_groups(runs: Runs, x: str, band: str) -> list[Group]:
    if x not in X_KEYS:
        raise ValueError(f"x must be steps, decisions or time, not {x!r}")
    if band not in BAND_NOTES:
        raise ValueError(f"band must be ci, range or none, not {band!r}")
    groups = read_groups(runs)
    for doubt in doubts(groups):
        warnings.warn(doubt, stacklevel=3)
    return groups


def _measures_of_strength(groups: Sequence[Group]) -> list[str]:
    logged = [run.keys for group in groups for run in group.runs if run.rows]
    if not logged:
        return ["margin_vs_heuristic"]
    shared = [key for key in logged[0] if all(key in keys for keys in logged)]
    measures = [key for key in shared if key.startswith("margin_vs_") or key in ("nash_conv", "agreement")]
    if not measures:
        raise ValueError(f"no margin was logged by every run. Choose a metric from {', '.join(shared)}.")
    return measures


def _curves_figure(groups: Sequence[Group], x_key: str, metrics: Sequence[str], band: str) -> Figure:
    rows = math.ceil(len(metrics) / MOST_PANELS_IN_A_ROW)
    columns = math.ceil(len(metrics) / rows)
    width, height = LONE_PANEL if len(metrics) == 1 else PANEL
    figure = new_figure(columns * width, rows * height)
    figure.set_layout_engine("constrained", wspace=0.06)
    for number, metric in enumerate(metrics, 1):
        lines = _draw_panel(figure.add_subplot(rows, columns, number), groups, x_key, metric, band)
    notes = [BAND_NOTES[band]] if any(len(group.runs) > 1 for group in groups) else []
    if any(line.get_linewidth() == FAINT_WIDTH for axes in figure.axes for line in axes.lines):
        notes.append("A faint line is a single run, where not all of its group's runs have values.")
    shown_doubts = islice(doubts(groups), MOST_DOUBTS_SHOWN)
    notes += [literal(textwrap.fill(doubt, LETTERS_IN_A_NOTE)) for doubt in shown_doubts]
    _add_legend(figure, lines, [_legend_label(group) for group in groups], notes)
    return figure


def _draw_panel(axes: Axes, groups: Sequence[Group], x_key: str, metric: str, band: str) -> list[Line2D]:
    curves = [[run.curve(x_key, metric) for run in group.runs] for group in groups]
    every_x = np.concatenate([curve.x for group in curves for curve in group])
    every_y = np.concatenate([curve.y for group in curves for curve in group])
    x_label, x_unit = _x_label_and_unit(x_key, every_x.max(initial=0))
    # NashConv falls by orders of magnitude.
    if metric == "nash_conv" and every_y.size and 0 < 4 * every_y.min() < every_y.max():
        _use_log_scale(axes)
    lines = []
    for index, group in enumerate(groups):
        colour, dashes = COLOURS[index % len(COLOURS)], DASHES[index // len(COLOURS) % len(DASHES)]
        measured = [Curve(curve.x / x_unit, curve.y) for curve in curves[index] if curve.x.size]
        lines.append(_draw_group(axes, measured, colour, dashes, band))
        lines[-1].set_label(literal(group.label))

    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e4e4e4")
    axes.set_axisbelow(True)
    axes.set(xlabel=x_label, ylabel=literal(_y_label(metric)))
    if not every_x.size:
        axes.set(xticks=[], yticks=[])
        return lines
    if x_key != "seconds":
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if metric.startswith("margin_vs_"):
        axes.axhline(0, color="#777777", linewidth=1, zorder=1)
    axes.update_datalim([(0, every_y[0])])
    axes.autoscale_view()
    axes.set_xlim(left=0)
    return lines


def _draw_group(axes: Axes, curves: Sequence[Curve], colour: str, dashes: str, band: str) -> Line2D:
    """The mean and its band cover only the stretch that every run reached. Beyond it, each run is a faint line."""
    start = max((curve.x[0] for curve in curves), default=0)
    end = min((curve.x[-1] for curve in curves), default=0)
    x = np.unique(np.concatenate([[], *(curve.x for curve in curves)]))
    x = x[(start <= x) & (x <= end)]
    for curve in curves:
        if not x.size:
            axes.plot(*curve, color=colour, linewidth=FAINT_WIDTH, alpha=0.5, marker=".")
            continue
        for outside in (_between(curve, -math.inf, start), _between(curve, end, math.inf)):
            if np.ptp(outside.x) > SHORTEST_FAINT_LINE * end:
                axes.plot(*outside, color=colour, linewidth=FAINT_WIDTH, alpha=0.5)
    y = np.array([np.interp(x, curve.x, curve.y) for curve in curves] or [x])  # [runs, points]
    if len(curves) > 1 and band != "none" and x.size:
        _draw_band(axes, x, y, colour, band)
    marker = "o" if len(x) <= MOST_MARKED_POINTS else ""
    return axes.plot(x, y.mean(axis=0), dashes, color=colour, linewidth=1.8, marker=marker, markersize=4)[0]


def _between(curve: Curve, start: float, end: float) -> Curve:
    x = np.unique(np.clip(curve.x, start, end))
    return Curve(x, np.interp(x, curve.x, curve.y))


def _draw_band(axes: Axes, x: Values, y: Values, colour: str, band: str) -> None:
    low, high = y.min(axis=0), y.max(axis=0)
    in_view = [low, high]
    if band == "ci":
        mean, half_width = y.mean(axis=0), stdtrit(len(y) - 1, 0.975) * y.std(axis=0, ddof=1) / math.sqrt(len(y))
        if (tied := low == high).all():  # runs may agree by chance, so that is no sign of certainty
            return
        half_width[tied] = half_width[~tied].mean()
        low, high = mean - half_width, mean + half_width
        # The view leaves out the band's widest spikes, which with few seeds would flatten every curve.
        usual = np.minimum(half_width, np.quantile(half_width, 0.75))
        in_view += [mean + usual] if axes.get_yscale() == "log" else [mean - usual, mean + usual]
    axes.update_datalim([(x[0], np.min(in_view)), (x[-1], np.max(in_view))])
    outline = np.concatenate([np.stack([x, low], axis=1), np.stack([x, high], axis=1)[::-1]])
    edge = 6 if len(x) == 1 else 0  # a band at one point has no area, so it is drawn as a bar
    axes.add_collection(PolyCollection([outline], color=colour, alpha=0.18, linewidth=edge), autolim=False)


def _use_log_scale(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _x_label_and_unit(x_key: str, largest: float) -> tuple[str, int]:
    if x_key != "seconds":
        return "Steps" if x_key == "steps" else "Decisions by the learner", 1
    for name, seconds in (("hours", 3600), ("minutes", 60)):
        if largest >= 3 * seconds:
            return f"Training time ({name})", seconds
    return "Training time (seconds)", 1


def _y_label(metric: str) -> str:
    if metric.startswith("margin_vs_"):
        metric = f"Margin over {metric.removeprefix('margin_vs_')} (points/hand)"
    elif metric == "agreement":
        metric = "Agreement with the teacher"
    elif metric == "nash_conv":
        metric = "NashConv (points/hand)"
    return textwrap.fill(metric, LETTERS_IN_AN_AXIS_LINE)


def _legend_label(group: Group) -> str:
    started = sum(bool(run.rows) for run in group.runs)
    count = {0: " (no values yet)", 1: ""}.get(started, f" ({started} runs)")
    return textwrap.fill(group.label + count, LETTERS_IN_A_LEGEND_LINE)


def _add_legend(figure: Figure, lines: Sequence[Line2D], labels: Sequence[str], notes: Sequence[str]) -> None:
    """The legend has its own strip below the panels, and the figure grows to make room for it."""
    for rows in range(1, len(lines) + 1):
        legend = figure.legend(
            lines,
            [" "] * len(lines),
            loc="outside lower center",
            ncols=math.ceil(len(lines) / rows),
            frameon=False,
            title="\n".join(notes) or None,
            title_fontsize="small",
        )
        # The labels are set afterwards, because Matplotlib hides one that starts with "_".
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=printable(label), parse_math=False)
        size = legend.get_window_extent()
        if size.width < 0.95 * figure.bbox.width or rows == len(lines):
            break
        legend.remove()
    figure.set_figheight(figure.get_figheight() + size.height / figure.dpi)
