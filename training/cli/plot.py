"""`glt plot`: learning curves."""

from dataclasses import dataclass
from pathlib import Path

import tyro

from ..plots.curves import plot_runs
from ..terminal import console, printable
from .common import parse


@dataclass(kw_only=True)
class Options:
    """Draw learning curves. Runs that differ only in their seed share a line, with a band from worst to best."""

    runs: tyro.conf.Positional[tuple[Path, ...]]
    """Run folders."""
    x: str = "steps"
    """steps or time."""
    metric: str = "margin_vs_heuristic"
    """Any key of metrics.jsonl."""
    out: Path = Path("curves.png")
    """The picture to write: .png, .svg or .pdf."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt plot")
    plot_runs(options.runs, options.out, options.x, options.metric)
    console().print(printable(f"Wrote {options.out}."))
