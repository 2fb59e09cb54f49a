"""Reading the LIN files of Bridge Base Online, which are pairs of `key|value|`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import unquote

from ..record import GameRecord
from .pbn import is_bidding
from .tables import Found, Replay, hand_number

SOUTH = 2
"""LIN lists the seats clockwise from here."""
_PAIR = re.compile(r"(?<![a-zA-Z])([a-zA-Z]{2})\|([^|]*)\|")
_CALL = re.compile(r"[1-7] ?(?:NT|[CDHSN])|PASS|[R]?DBL|XX|[^-!\s]")
_VULNERABLE = {"": "", "O": "", "0": "", "-": "", "N": "N", "S": "N", "E": "E", "W": "E", "B": "NE"}
_OF_THE_PLAY, _BEFORE_A_TABLE = ("mb", "pc", "mc", "ub", "up"), ("pn", "st", "sv")
_LONGEST_VALUE, _MOST_MOVES = 10_000, 1000


@dataclass
class _Table:
    line: int
    names: list[str]
    settings: dict[str, str] = field(default_factory=dict)
    moves: list[tuple[str, str]] = field(default_factory=list)


def read_lin(lines: Iterable[str]) -> Iterator[Found]:
    table = _Table(1, [])
    for number, key, value in _pairs(lines):
        is_repeated = key in table.settings and key in ("md", "qx")
        if is_repeated or (table.moves and key in (*_BEFORE_A_TABLE, "qx")):
            yield Found(table.line, partial(_record, table))
            table = _Table(number, table.names)
        if key == "pn":
            table.names = [name.strip() for name in value.split(",")]
        elif key in ("md", "qx", "sv"):
            table.line = table.line if table.settings else number
            table.settings[key] = value.strip().upper()
        elif key in _OF_THE_PLAY and len(table.moves) < _MOST_MOVES:
            table.moves.append((key, value.strip().upper()))
    if table.moves or "md" in table.settings:
        yield Found(table.line, partial(_record, table))


def _pairs(lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """A pair may run over a line's end, and a link to the site's viewer has its bars escaped."""
    rest = ""
    for number, line in enumerate(lines, 1):
        text, end = rest + (unquote(line) if "%7c" in line.lower() else line).strip(), 0
        if rest and re.match(r"(pn|qx)\|", line):  # the last table was cut short
            text = line.strip()
        for pair in _PAIR.finditer(text):
            end = pair.end()
            yield number, pair[1].lower(), pair[2]
        rest = text[end:] if len(text) - end < _LONGEST_VALUE else ""
    if pair_without_its_bar := _PAIR.fullmatch(f"{rest}|"):
        yield number, pair_without_its_bar[1].lower(), pair_without_its_bar[2]


def _record(table: _Table) -> GameRecord:
    if not (dealt := re.fullmatch(r"([1-4])(.*)", table.settings.get("md", ""), re.DOTALL)):
        raise ValueError("it has no deal that starts with its dealer")
    if not any(key == "mb" for key, _ in table.moves):
        raise ValueError("it has no auction")
    if (sides := _VULNERABLE.get(table.settings.get("sv", ""))) is None:
        raise ValueError(f"sv must be o, n, e or b, not {table.settings['sv']!r:.20}")
    dealer, hands = (SOUTH + int(dealt[1]) - 1) % 4, [*dealt[2].rstrip(", ").split(","), ""][:4]
    deal = "S:" + " ".join(map(_dotted, hands))
    replay, tricks = Replay("bridge", deal, dealer, hand_number(dealer, "N" in sides, "E" in sides)), None
    for key, value in table.moves:
        if key == "mb":
            for call in _CALL.findall(value):
                replay.call(call)
        elif key == "pc":
            replay.card(value)
        elif key == "mc" and re.fullmatch("[0-9]{1,2}", value):
            tricks = int(value)
        else:
            raise ValueError(f"{key}|{value:.20}| is neither a call, a card nor a claim of some tricks")
    if is_bidding(replay):
        raise ValueError("its auction stops before the last pass")
    # A broadcast names the open room's players, and then the closed room's.
    is_closed_room = len(table.names) == 8 and table.settings.get("qx", "").startswith("C")
    names = [*table.names[4 * is_closed_room :], "", "", "", ""][:4]
    return replay.record(names[SOUTH:] + names[:SOUTH], tricks)


def _dotted(hand: str) -> str:
    """From "SAK2HT9CJ" to "AK2.T9..J"."""
    hand = "".join(hand.split())
    if not re.fullmatch("([SHDC][^SHDC]*)*", hand):
        raise ValueError(f"the hand {hand!r:.30} does not start with a suit")
    return ".".join("".join(re.findall(f"{suit}([^SHDC]*)", hand)) for suit in "SHDC") if hand else "-"
