"""`glt serve`: a card table in the browser."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import glt_env

from .common import keywords
from .flags import Placeholder, parse


@dataclass(kw_only=True, frozen=True)
class Options(glt_env.GameOptions):
    """Open a card table in the browser. The game options are the start page's defaults, or the game of a study."""

    against: Annotated[tuple[str, ...], Placeholder("AGENT")] = ()
    """The menu of agents, each offered at the tables that it can play. By default, the built-in ones."""
    partner: Annotated[str | None, Placeholder("AGENT")] = None
    """The default partner in a team game. In a study, every participant's partner."""
    record: Path | None = None
    """Add each finished game to this file of records."""
    study: bool = False
    """Measure the --against agents against people, who enter a code and are not told which agent they meet."""
    games: int | None = None
    """In a study, the games that each participant plays against each agent. By default, one for each seat."""
    code_parameter: Annotated[str | None, Placeholder("NAME")] = None
    """In a study, the parameter of the address that fills in a participant's code. By default, code."""
    finish_url: Annotated[str | None, Placeholder("URL")] = None
    """In a study, where a participant is sent once their last game is saved."""
    port: int = 8765
    """The port to listen on. 0 takes a free one."""
    host: Annotated[str, Placeholder("ADDRESS")] = "127.0.0.1"
    """The address to listen on. With the default, only this machine can connect."""
    allow_host: Annotated[tuple[str, ...], Placeholder("NAME")] = ()
    """The names under which other machines, or a proxy, reach the table. Any other name is refused."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt serve")
    glt_env.serve(allow_hosts=options.allow_host, **keywords(options, but=["allow_host"]))
