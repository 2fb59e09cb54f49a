"""`glt analyse`: the costliest decisions in a file of records."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import glt_env

from .common import FileOptions, MeasuringOptions, to_json
from .flags import Placeholder, Positional, parse


@dataclass(kw_only=True, frozen=True)
class Options(MeasuringOptions, FileOptions):
    """List the costliest decisions in recorded games, and sum the points lost by player and by trick."""

    records: Positional[Path]
    """A file of game records, such as `glt play --record` writes; or a .pbn, .lin or .sgf file."""
    agent: Annotated[str | None, Placeholder("AGENT")] = None
    """The search agent that values the cards: expert, pimc or ismcts. By default it is expert, or pimc at a table
    with no shipped policy. pimc is much faster, and weaker. pimc:exact=true,peek=true is the double-dummy judge, which
    sees all the cards."""
    player: Annotated[tuple[str, ...], Placeholder("NAME")] = ()
    """Analyse only these players, each given by a name in the records or by a seat number."""
    games: int | None = None
    """Analyse only this many games from the start of the file."""
    top: int = 5
    """How many of the costliest decisions to list."""
    searches: int = 8
    """How many searches measure each loss. Four times as many halve its interval."""
    transfer: bool = False
    """Take records that were played by other rules of their game, and score them by today's."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt analyse")
    if options.top < 0:
        raise ValueError(f"--top must be 0 or more, not {options.top}")
    if options.games is not None and options.games < 1:
        raise ValueError(f"--games must be 1 or more, not {options.games}")
    records = glt_env.load_records(options.records, limit=options.games, transfer=options.transfer)
    if not records:
        raise ValueError(f"{options.records} holds no games")
    options.check_game({record.options["game"] for record in records})
    analysis = glt_env.analyse(
        records,
        options.agent,
        players=_players(options.player, records),
        searches=options.searches,
        seed=options.seed,
        threads=options.threads,
    )
    print(to_json(_report(analysis, options)) if options.json else analysis.report(options.top))


def _players(words: tuple[str, ...], records: list[glt_env.GameRecord]) -> list[str | int] | None:
    """A number stands for a seat, unless some player has it as a name."""
    names = {name for record in records for name in record.agents}
    return [int(word) if word.isdecimal() and word not in names else word for word in words] or None


def _report(analysis: glt_env.Analysis, options: Options) -> dict[str, object]:
    return {
        "agent": analysis.agent,
        "peeked": analysis.peeked,
        "searches": analysis.searches,
        "seed": options.seed,
        "games": analysis.games,
        "decisions": len(analysis.decisions),
        "costliest": [asdict(decision) for decision in analysis.costliest(options.top)],
        "by_player": [{"name": name} | total._asdict() for name, total in analysis.by_player().items()],
        "by_trick": [{"trick": trick} | total._asdict() for trick, total in analysis.by_trick().items()],
    }
