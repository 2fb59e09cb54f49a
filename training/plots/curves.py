"""Learning curves from run folders. Matplotlib is imported only when something is drawn."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .pictures import check_picture, save_picture
from .runs import Group, Runs, read_groups

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

X_KEYS = {"steps": "steps", "decisions": "total_decisions", "time": "seconds", "seconds": "seconds"}
BANDS = ("ci", "range", "none")


def plot_runs(
    runs: Runs,
    out: str | os.PathLike[str] | None = None,
    x: str = "steps",
    metric: str | Sequence[str] | None = None,
    band: str = "ci",
) -> "Figure":
    """Draw learning curves, with a panel for each metric and the legend below them, and return the figure.

    Args:
        runs: a dict from each line's label to its run folders, one for each seed. Or a list of run folders, in which
            runs that differ only in their seed share a line.
        out: a .png, .svg or .pdf file to write the figure to.
        x: "steps", "decisions" (those that the learner made and learnt from) or "time".
        metric: one or more keys of `metrics.jsonl`. By default, every margin and NashConv that all the runs logged.
        band: "ci" for the 95% confidence interval of the mean over the runs, "range" for the lowest to the highest
            run, or "none".
    """
    from .panels import curves_figure

    _check_choices(x, band)
    path = None if out is None else check_picture(out)
    groups = read_groups(runs)
    metrics = [metric] if isinstance(metric, str) else list(dict.fromkeys(metric or _measures_of_strength(groups)))
    figure = curves_figure(groups, X_KEYS[x], metrics, band)
    if path is not None:
        save_picture(figure, path)
    return figure


def draw_curves(axes: "Axes", runs: Runs, metric: str, x: str = "steps", band: str = "ci") -> "list[Line2D]":
    """Draw one metric's learning curves on Matplotlib axes of your own, and return a labelled line for each group.

    The arguments are those of `plot_runs`. A group's colour depends only on its position, so several panels match.
    No legend is drawn: call `figure.legend(handles=lines)` where you want one.
    """
    from .panels import draw_panel

    _check_choices(x, band)
    return draw_panel(axes, read_groups(runs), X_KEYS[x], metric, band)


def _check_choices(x: str, band: str) -> None:
    if x not in X_KEYS:
        raise ValueError(f"x must be steps, decisions or time, not {x!r}")
    if band not in BANDS:
        raise ValueError(f"band must be ci, range or none, not {band!r}")


def _measures_of_strength(groups: Sequence[Group]) -> list[str]:
    logged = [run.keys for group in groups for run in group.runs if run.rows]
    if not logged:
        return ["margin_vs_heuristic"]
    shared = [key for key in logged[0] if all(key in keys for keys in logged)]
    measures = [key for key in shared if key.startswith("margin_vs_") or key == "nash_conv"]
    if not measures:
        raise ValueError(f"no margin was logged by every run. Choose a metric from {', '.join(shared)}.")
    return measures
