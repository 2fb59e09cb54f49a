"""A record as a JSON object, which is the stored format."""

import json
import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from .._checks import did_you_mean, whole_number
from ..display.names import CardParser
from ..games.table import Table
from .record import GameRecord, checked_record, table_for

RECORD_VERSION = 2
_REQUIRED_KEYS = ("version", "options", "agents", "deals", "moves")
_LATER_KEYS = ("game_version", "first_hand", "participant", "started", "seconds")
_KEYS = (*_REQUIRED_KEYS, "dealer", *_LATER_KEYS)
_BID = re.compile(r"\s*bid[\s_-]*(\d{1,9})\s*", re.IGNORECASE)
_card_parser = lru_cache(maxsize=32)(CardParser)


def to_json(record: GameRecord) -> str:
    """One line of ASCII, with cards and bids by name."""
    table = table_for(checked_record(record).options)
    names = table.action_names
    entry = {
        "version": RECORD_VERSION,
        "options": record.options,
        "agents": record.agents,
        "dealer": record.dealer,
        "deals": [[names[card] for card in deal] for deal in record.deals],
        "moves": [names[action] for action in record.moves],
    }
    later = {key: value for key in _LATER_KEYS if (value := getattr(record, key)) is not None}
    return json.dumps(entry | later, separators=(",", ":"))


def checked_entry(entry: object) -> dict[str, Any]:
    """The parsed JSON, if it has a record's version and keys. This is quick, because it plays no move."""
    if not isinstance(entry, dict) or "version" not in entry:
        raise ValueError(f"this is not a game record, which is an object with the keys {', '.join(_REQUIRED_KEYS)}")
    version = whole_number("version", entry["version"], 1, 10**6)
    if version > RECORD_VERSION:
        raise ValueError(
            f"the record has version {version}, and this glt-env reads up to {RECORD_VERSION}. Upgrade glt-env."
        )
    if unknown := sorted(entry.keys() - set(_KEYS)):
        raise ValueError(f"a record has no key {unknown[0]!r:.40}.{did_you_mean(unknown[0], _KEYS)}")
    if missing := [key for key in _REQUIRED_KEYS if key not in entry]:
        raise ValueError(f"the record lacks {', '.join(missing)}")
    return entry


def from_entry(entry: dict[str, Any]) -> GameRecord:
    """The record that a checked entry describes."""
    table = table_for(entry["options"], entry.get("game_version"))
    if nulls := [name for name, value in entry["options"].items() if value is None]:
        raise ValueError(f"the option {nulls[0]} is null; give it a value, or leave it out for the default")
    if not isinstance(entry["deals"], list):
        raise ValueError("deals must be a list of deals")
    deals = [_deal(table, deal, f"deal {hand}") for hand, deal in enumerate(entry["deals"], 1)]
    moves = _parsed(partial(_action, table), entry["moves"], list_label="moves", card_label="move")
    return GameRecord(
        entry["options"],
        deals,
        moves,
        entry["agents"],
        entry.get("dealer"),
        **{key: entry[key] for key in _LATER_KEYS if entry.get(key) is not None},
    )


def _deal(table: Table, names: object, label: str) -> list[int]:
    deal = _parsed(_card_parser(table), names, list_label=label, card_label=f"{label}, card")
    deck = table.description.card_names
    if sorted(deal) != list(range(len(deck))):
        missing = " ".join(name for card, name in enumerate(deck) if card not in deal)
        problem = f"lacks {missing}" if missing else f"has {len(deal)}"
        raise ValueError(f"{label} must list each of the {len(deck)} cards once, but it {problem}")
    return deal


def _action(table: Table, name: str) -> int:
    if not (bid := _BID.fullmatch(name) if isinstance(name, str) else None):
        return _card_parser(table)(name)
    if int(bid[1]) >= table.setup.num_bids:
        bids = f"bids from 0 to {table.setup.num_bids - 1}" if table.setup.num_bids else "no bids"
        raise ValueError(f"{name!r} is not a move of {table.description.title}, which has {bids}")
    return table.setup.cards + int(bid[1])


def _parsed(parse: Callable[[str], int], names: object, list_label: str, card_label: str) -> list[int]:
    if not isinstance(names, list):
        raise ValueError(f"{list_label} must be a list of names, not {names!r:.40}")
    cards = []
    for number, name in enumerate(names, 1):
        try:
            cards.append(parse(name))
        except ValueError as error:
            raise ValueError(f"{card_label} {number}: {error}") from None
    return cards
