"""`glt compare`: groups of training runs, side by side."""

from dataclasses import dataclass
from typing import Annotated, Literal

import glt_env

from .common import MeasuringOptions, keywords, named_groups, to_json
from .flags import Placeholder, parse


@dataclass(kw_only=True, frozen=True)
class Options(MeasuringOptions, glt_env.GameOptions):
    """Compare groups of runs, with one run for each seed. Every run plays the same opponent on the same deals, and the
    intervals count both the seeds and the deals. The game options default to those of the first run."""

    group: Annotated[tuple[tuple[str, ...], ...], Placeholder("NAME RUN")] = ()
    """A group's name and then its runs. Repeat the flag for each group. A run can be any agent."""
    against: Annotated[str | None, Placeholder("AGENT")] = None
    """The opponent. By default it is ppo, or else heuristic, or random if the game has neither."""
    games: int = 1000
    """The number of games for each run."""
    sample: bool | None = None
    """Have every run's policy draw its cards, in place of playing its likeliest."""
    nash_conv: bool | None = None
    """Whether to compute each run's exact NashConv. By default it is computed if the game is small enough."""
    format: Literal["table", "markdown", "latex", "csv", "json"] | None = None
    """What to print. By default, a table. --json is the same as --format json."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt compare")
    if not options.group:
        raise ValueError("name the runs to compare, as in: glt compare --group ppo runs/ppo-* --group mine runs/mine-*")
    if options.json and options.format not in (None, "json"):
        raise ValueError(f"--json and --format {options.format} ask for different things. Keep one of them.")
    groups = named_groups(options.group)
    comparison = glt_env.compare(groups, progress=True, **keywords(options, but=("group", "format")))
    match "json" if options.json else options.format:
        case "json":
            print(to_json(comparison.to_dict()))
        case "csv":
            print(comparison.to_csv(), end="")
        case "markdown":
            print(comparison.to_markdown())
        case "latex":
            print(comparison.to_latex())
        case _:
            print(comparison)
