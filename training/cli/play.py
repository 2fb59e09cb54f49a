"""`glt play`: a game in the terminal against any agents."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import glt_env

from .common import keywords
from .flags import Placeholder, parse


@dataclass(kw_only=True, frozen=True)
class Options(glt_env.GameOptions):
    """Play a game in the terminal. You see only what your seat would see."""

    against: Annotated[tuple[str, ...], Placeholder("AGENT")] = ()
    """One agent for all the opposing seats, or one for each, clockwise from your left. By default, the table's newest
    shipped policy."""
    partner: Annotated[str | None, Placeholder("AGENT")] = None
    """Your partner in a team game. By default, the table's newest shipped policy."""
    seat: int = 0
    """Your seat, counted from 0. The last seat deals first."""
    hint: Annotated[str | None, Placeholder("AGENT")] = None
    """The agent whose card a hint shows. By default, the table's newest shipped policy."""
    search: Annotated[str | None, Placeholder("AGENT")] = None
    """The search agent that values the cards in hints and reviews. By default it is the --hint agent if that one
    searches, and otherwise expert, or pimc at a table with no shipped policy."""
    review: bool = False
    """List your costliest decisions when the game ends."""
    seed: int | None = None
    """Fixes the deals and the agents' choices. By default it is drawn at random, and shown."""
    record: Path | None = None
    """Add the game to this file of records, even if you leave before the end."""


def main(argv: list[str]) -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # a terminal without Unicode may still be sent some
    glt_env.play(**keywords(parse(Options, argv, "glt play")))
