"""`glt plot`: learning curves."""

import os
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated

from ..plots.curves import plot_runs
from ..run.reading import Run
from ..terminal import printable
from .common import FileOptions, named_groups
from .flags import Placeholder, Positional, parse


@dataclass(kw_only=True, frozen=True)
class Options(FileOptions):
    """Draw learning curves. Each line is the mean of a group of runs, with a 95% confidence band."""

    runs: Positional[tuple[Path, ...]] = ()
    """Run folders. Those that differ only in their seed share a line."""
    group: Annotated[tuple[tuple[str, ...], ...], Placeholder("NAME RUN")] = ()
    """A line's label and then its run folders, one for each seed. Repeat it for each line, in place of RUNS."""
    x: Annotated[str, Placeholder("steps|decisions|time")] = "steps"
    """What goes along the x axis. Decisions are the choices that the learner made and learnt from."""
    metric: Annotated[tuple[str, ...], Placeholder("KEY")] = ()
    """Keys of metrics.jsonl, each drawn in its own panel. By default, every margin and NashConv that all runs have."""
    band: Annotated[str, Placeholder("ci|range|none")] = "ci"
    """The band around a mean: its 95% confidence interval, or the range from the lowest run to the highest."""
    out: Path = Path("curves.png")
    """The picture to write: a .png, .svg or .pdf file."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt plot")
    # In `glt plot --metric entropy runs/a`, the folder follows the list of metrics but is not part of it.
    folders = [word for word in options.metric[1:] if os.path.isdir(os.path.expanduser(word))]
    metrics = [word for word in options.metric if word not in folders]
    runs = [*options.runs, *map(Path, folders)]
    if runs and options.group:
        raise ValueError(f"{runs[0]} is in no group. With --group, give every run a group, even one of its own.")
    groups = named_groups(options.group)
    if options.game:
        options.check_game({Run(run).config.game for run in runs or chain(*groups.values())})
    plot_runs(runs or groups, options.out, options.x, metrics, options.band)
    print(printable(f"Wrote {options.out}."))
