"""Reading Portable Bridge Notation 2.1 (https://www.tistis.nl/pbn/)."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from ...display.names import COMPASS
from ...engine.row import BIDDING
from ..record import GameRecord
from .tables import Found, Replay, hand_number

NAMES = ("north", "east", "south", "west")
VULNERABLE = {"NONE": "", "LOVE": "", "-": "", "NS": "NS", "EW": "EW", "ALL": "NSEW", "BOTH": "NSEW"}
UNKNOWN = ("", "?")
_OF_THE_BOARD = ("board", "deal", "dealer", "vulnerable")
_READ = {*NAMES, *_OF_THE_BOARD, "event", "declarer", "contract", "result", "auction", "play"}
_PART = re.compile(r'\[\s*(\w+)\s*"(.*?)"\s*\]|(\{[^}]*)(\}?)|;.*|([^\s{;\[]+|\[)')
"""A tag and its value; a comment and its end, if it has one; a comment to the end of the line; or a word."""
_STARTS_TABLE = re.compile(r'\[(Event|Board) "')
_ANNOTATION = re.compile(r"=\d+=|\$\d+|[!?]+")
_MOST_WORDS = 1000


@dataclass
class _Table:
    line: int
    tags: dict[str, str] = field(default_factory=dict)
    sections: dict[str, list[str]] = field(default_factory=dict)
    """The words after the tags Auction and Play."""
    damage: str = ""


def read_pbn(lines: Iterable[str]) -> Iterator[Found]:
    previous, standing = dict[str, str](), dict[str, str]()
    for table in _tables(lines):
        tags = table.tags
        for name, value in tags.items():
            if value in ("#", "##"):
                tags[name] = previous.get(name, "")
            if value.startswith("##"):
                standing[name] = tags[name] = value[2:] or tags[name]
        if "deal" not in tags and tags.get("board") in (None, previous.get("board")) and not table.damage:
            tags = {name: previous[name] for name in _OF_THE_BOARD if name in previous} | tags  # the other room
        table.tags = previous = standing | tags
        yield Found(table.line, partial(_record, table))


def _tables(lines: Iterable[str]) -> Iterator[_Table]:
    """A table ends at an empty line, or where one of its tags comes again."""
    table, section, in_comment, after_gap = None, None, False, False
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff")
        if in_comment and after_gap and table and _STARTS_TABLE.match(line):
            table.damage, in_comment = "a comment that opens with { is never closed", False
            yield table
            table = section = None
        after_gap = line.isspace()
        if in_comment:
            _, closed, line = line.partition("}")
            in_comment = not closed
        elif after_gap and table:
            yield table
            table = section = None
        for name, value, comment, closed, word in _PART.findall(line) if not line.startswith("%") else ():
            if name := name.lower():
                if table and name in table.tags:
                    yield table
                    table = None
                table, section = table or _Table(number), None if name != "note" else section
                if name in _READ:
                    table.tags[name] = re.sub(r'\\(["\\])', r"\1", value) if "\\" in value else value
                if name in ("auction", "play"):
                    section = table.sections[name] = []
            elif word == "[" and table:
                table.damage, section = f'the tag on line {number} is not written as [Name "value"]', None
            elif word and section is not None and len(section) < _MOST_WORDS:
                section += _ANNOTATION.sub(" ", word).replace("*", " *").upper().split()
            in_comment = bool(comment and not closed)
    if table:
        yield table


def _record(table: _Table) -> GameRecord:
    tags = {name: value.strip().upper() for name, value in table.tags.items() if value.strip() not in UNKNOWN}
    if table.damage:
        raise ValueError(table.damage)
    calls = table.sections.get("auction", [])
    for needed, is_there in (
        ("deal", "deal" in tags),
        ("auction", bool(calls)),
        ("vulnerability", "vulnerable" in tags),
    ):
        if not is_there:
            raise ValueError(f"it has no {needed}")
    if (sides := VULNERABLE.get(tags["vulnerable"].replace("/", "").replace("N-S", "NS").replace("E-W", "EW"))) is None:
        raise ValueError(f"Vulnerable must be None, NS, EW or All, not {tags['vulnerable']!r:.20}")

    waiting = next((place for place, call in enumerate(calls) if call != "-"), 0)  # seats before the dealer's
    dealer = (_seat(tags, "auction" if "auction" in tags else "dealer") + waiting) % 4
    if "dealer" in tags and _seat(tags, "dealer") != dealer:
        raise ValueError(f"its Dealer is {tags['dealer']}, but {COMPASS[dealer]} calls first")
    replay = Replay("bridge", tags["deal"], dealer, hand_number(dealer, "N" in sides, "E" in sides))
    _make_calls(replay, calls[waiting:])
    _check_contract(replay, tags)
    if cards := table.sections.get("play"):
        _play_cards(replay, cards, tags)
    return replay.record([table.tags.get(seat, "") for seat in NAMES], _tricks(replay, tags))


def _seat(tags: dict[str, str], name: str) -> int:
    value = tags.get(name, "").removeprefix("^")
    if value.lower() not in (*NAMES, *COMPASS.lower()):
        raise ValueError(f"{name.title()} must be N, E, S or W, not {value!r:.20}")
    return COMPASS.index(value[0])


def _make_calls(replay: Replay, calls: list[str]) -> None:
    for call in calls:
        if call in ("*", "+"):
            break
        while call == "AP" and is_bidding(replay):
            replay.call("pass")
        if call != "AP":
            replay.call(call)
    if is_bidding(replay):
        raise ValueError("its auction stops before the last pass")


def is_bidding(replay: Replay) -> bool:
    return replay["phase"] == BIDDING and not replay.game.over


def contract_of(calls: Iterable[str]) -> str:
    """As PBN writes it, given the names of an auction's calls."""
    contract = "Pass"
    for call in calls:
        contract = call[4:] if call.startswith("bid ") else contract + "X" * (call != "pass")
    return contract


def _check_contract(replay: Replay, tags: dict[str, str]) -> None:
    reached = contract_of(replay.game.table.action_names[move] for move in replay.moves)
    stated = re.sub("N(?!T)", "NT", tags.get("contract", reached).replace(" ", "").replace("*", "X")).replace("R", "XX")
    if stated.upper() != reached.upper() and not (reached == "Pass" and stated in ("AP", "P", "ALLPASS")):
        raise ValueError(f"its Contract is {stated:.20}, but its auction ends in {reached}")
    if "declarer" in tags and reached != "Pass" and _seat(tags, "declarer") != replay["declarer"]:
        raise ValueError(
            f"its Declarer is {tags['declarer']}, but its auction makes {COMPASS[replay['declarer']]} that"
        )


def _play_cards(replay: Replay, words: list[str], tags: dict[str, str]) -> None:
    """A trick has a column for each seat, from the one that the tag names, whoever led."""
    cards = words[: min((words.index(end) for end in "*+" if end in words), default=None)]
    if not any(card.strip("-") for card in cards):
        return
    first = _seat(tags, "play") if "play" in tags else replay["mover"]
    for start in range(0, len(cards), 4):
        trick = [*cards[start : start + 4], "-", "-", "-"]
        for played in range(4):
            card = trick[(replay["mover"] - first) % 4]
            if card.strip("-"):
                replay.card(card)
            elif any(later.strip("-") for later in cards[start + 4 :]):
                raise ValueError(f"trick {start // 4 + 1} lacks a card, and the play goes on")
            elif not start and not played:
                raise ValueError(f"its opening lead is not from {COMPASS[replay['mover']]}, on the declarer's left")
            else:
                return


def _tricks(replay: Replay, tags: dict[str, str]) -> int | None:
    """The declarer's. A Result is their number, or a side and its number."""
    if "result" not in tags or replay["declarer"] < 0:
        return None
    if not (found := re.fullmatch(r"\^?(NS|EW)? *(\d\d?)( +(NS|EW) *\d\d?)?", tags["result"], re.ASCII)):
        raise ValueError(f"Result must be the declarer's number of tricks, not {tags['result']!r:.20}")
    is_the_defenders = found[1] and COMPASS[replay["declarer"]] not in found[1]
    return 13 - int(found[2]) if is_the_defenders else int(found[2])
