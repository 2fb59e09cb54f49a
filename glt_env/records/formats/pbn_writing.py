"""Writing bridge records in the export format of Portable Bridge Notation 2.1."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np

from ...display.names import COMPASS
from ...engine.row import BIDDING, Row
from ...envs.simulator import OneGame
from ..record import GameRecord, checked_record, positions_of
from .pbn import NAMES, contract_of

HEADER = "% PBN 2.1\n% EXPORT\n%Content-type: text/x-pbn; charset=UTF-8\n"
_CALLS = {"pass": "Pass", "double": "X", "redouble": "XX"}
_RANKS, _TRICKS = "23456789TJQKA", 13


def write_pbn(records: Iterable[GameRecord]) -> Iterator[str]:
    """The file in parts. Each hand is a board of its own."""
    yield HEADER
    boards = count(1)
    for record in map(checked_record, records):
        if record.options["game"] != "bridge":
            raise ValueError(f"PBN holds only bridge, so save records of {record.options['game']} as .jsonl")
        positions = positions_of(record)
        table, rows = positions.before.table, positions.before.rows
        for last in np.flatnonzero(np.diff(positions.hands, append=-1)).tolist() if record.moves else [None]:
            end = None if last is None else OneGame(table, rows[last : last + 1]).after(record.moves[last]).row
            if end is None or end["phase"] == BIDDING:
                raise ValueError("a record that stops during an auction cannot be PBN, so save it as .jsonl")
            yield _board(next(boards), end, record, table.action_names)


def _board(number: int, end: Row, record: GameRecord, names: Sequence[str]) -> str:
    calls = [names[52 + call] for call in end["calls"][: end["num_calls"]]]
    dealer, declarer, is_played_out = int(end["dealer"]), int(end["declarer"]), end["tricks_done"] == _TRICKS
    sides = ("NS", "EW")[dealer % 2], ("EW", "NS")[dealer % 2]
    tricks = end["tricks_won"][declarer] + end["tricks_won"][end["dummy"]] if is_played_out else record.claim
    tags = {
        **dict.fromkeys(("Event", "Site", "Date"), "?"),
        "Board": number,
        **{NAMES[seat].title(): _quotable(record.agents[seat]) for seat in (3, 0, 1, 2)},
        "Dealer": COMPASS[dealer],
        "Vulnerable": ("None", *sides, "All")[end["number_told"]],
        "Deal": "N:" + " ".join(map(_dotted, end["deal"].reshape(4, _TRICKS).tolist())),
        "Scoring": "?",
        "Declarer": COMPASS[declarer] if declarer >= 0 else "",
        "Contract": contract_of(calls),
        "Result": "" if declarer < 0 or tricks is None else tricks,
        "Auction": COMPASS[dealer],
    }
    said = [_CALLS.get(call, call.removeprefix("bid ")) for call in calls]
    lines = [f'[{name} "{value}"]' for name, value in tags.items()]
    lines += [" ".join(said[start : start + 4]) for start in range(0, len(said), 4)]
    if end["played"]:
        seats = [(declarer + 1 + place) % 4 for place in range(4)]
        lines.append(f'[Play "{COMPASS[seats[0]]}"]')
        for trick in filter(None, end["tricks"][:_TRICKS].tolist()):
            cards = [trick & int(end["played_by"][seat]) for seat in seats]
            lines.append(" ".join(names[card.bit_length() - 1][::-1] if card else "-" for card in cards))
        lines += [] if is_played_out else ["*"]
    return "\n".join(lines) + "\n\n"


def _dotted(cards: list[int]) -> str:
    suits = [[card % 13 for card in sorted(cards, reverse=True) if card // 13 == suit] for suit in (3, 2, 1, 0)]
    return ".".join("".join(_RANKS[rank] for rank in suit) for suit in suits)


def _quotable(name: str) -> str:
    """A value is one line, and one that starts with # would stand for another table's."""
    line = "".join(letter if letter.isprintable() else " " for letter in name)
    return " " * line.startswith("#") + line.replace("\\", "\\\\").replace('"', '\\"')
