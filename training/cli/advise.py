"""`glt advise`: a move for your own cards."""

from dataclasses import dataclass
from typing import Annotated, Any

import glt_env

from .common import keywords, to_json
from .flags import Placeholder, parse


@dataclass(kw_only=True, frozen=True)
class Options(glt_env.GameOptions):
    """Show a position from your own cards and the moves so far, with each legal action's probability and value."""

    hand: Annotated[tuple[str, ...], Placeholder("CARD")] = ()
    """The cards that you were dealt, in any spelling, such as AS, "10 of hearts" or AKQ2.T98.J4.7653."""
    moves: Annotated[tuple[str, ...], Placeholder("MOVE")] = ()
    """Everyone's moves in this hand, in order, up to your turn. Write "?" for one that you did not see."""
    shown: Annotated[tuple[str, ...], Placeholder("CARD")] = ()
    """The cards that the rules showed you, in order: a turned-up card, a pass to you, the skat, the dummy."""
    agent: Annotated[str | None, Placeholder("AGENT")] = None
    """Whom to ask. By default it is expert, or pimc at a table with no shipped policy."""
    seat: int | None = None
    """Yours, from 0. By default, the one that is on turn after the moves."""
    dealer: int | None = None
    """The dealer's seat. By default, the last."""
    first_hand: int = 0
    """The hand's number, from 0, which decides the pass in Hearts and the vulnerability in bridge."""
    seed: int = 0
    """Fixes the search's random choices."""
    json: bool = False
    """Print JSON in place of the table."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt advise")
    story: dict[str, Any] = {name: " ".join(getattr(options, name)) for name in ("hand", "moves", "shown")}
    advice = glt_env.advise(**keywords(options) | story)
    print(to_json({"position": advice.position, "actions": advice.to_rows()}) if options.json else advice)
