"""`glt evaluate`, which is also `python -m training.evaluate`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import glt_env

from ..outputs import check_replaceable, write
from ..terminal import printable
from .common import MeasuringOptions, keywords, to_json
from .flags import Placeholder, Positional, parse

CSV_START = rb'(\xef\xbb\xbf)?"?agent"?[,;]"?checkpoint\b'


@dataclass(kw_only=True, frozen=True)
class Options(MeasuringOptions, glt_env.GameOptions):
    """Measure each agent in one seat or team, with each opponent in all the other seats. Every game is played once
    from every seat, and all the agents get the same deals. The game options default to the first stored policy's."""

    agents: Positional[tuple[str, ...]]
    """One or more of: a built-in agent such as heuristic or ppo, a run folder, a policy file, or py:module:name."""
    against: Annotated[tuple[str, ...] | None, Placeholder("AGENT")] = None
    """The opponents. By default random, and heuristic if the game has one."""
    partner: Annotated[str | None, Placeholder("AGENT")] = None
    """In a team game, the agent that sits beside each agent. By default, an agent fills its whole team."""
    seatings: Literal["rotations", "all"] = "rotations"
    """With all, each deal is played in every seating that has both agents: 14 for four players without teams."""
    games: int = 1000
    """The number of games against each opponent."""
    checkpoints: bool = False
    """Evaluate every policy that each run folder has kept, and not only its newest."""
    on_illegal: Annotated[str, Placeholder("raise|forfeit")] = "raise"
    """What an illegal card from your own agent does: stop with an error, or forfeit that game."""
    csv: Path | None = None
    """Also write the results to this file, with a row for each agent, checkpoint and opponent."""
    record: Path | None = None
    """Add every game to this file of records."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt evaluate")
    if options.csv:
        check_replaceable(options.csv, "a CSV file from glt evaluate", CSV_START)
    if options.csv and options.record and options.csv.resolve() == options.record.resolve():
        raise ValueError(f"--csv and --record both name {options.csv}. Give each a file of its own.")
    results = glt_env.evaluate_many(progress=True, **keywords(options, but=["csv"]))
    print(to_json(results.to_dict()) if options.json else results)

    messages = sys.stderr if options.json else sys.stdout
    if options.csv:
        write(options.csv, results.to_csv().encode())
        print(printable(f"Wrote {options.csv}."), file=messages)
    if options.record:
        message = (
            f"Added {results.records_added:,} records to {options.record}, which now holds {results.records_in_file:,}."
        )
        print(printable(message), file=messages)
