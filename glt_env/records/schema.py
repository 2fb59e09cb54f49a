"""A record as a JSON object, which is the stored format."""

import json
from contextlib import suppress
from typing import Any

import numpy as np

from .._checks import did_you_mean, whole_number
from .record import TRANSFER, GameRecord, checked_record, table_of_record

RECORD_VERSION = 3
_REQUIRED_KEYS = ("version", "options", "agents", "deals", "moves")
_RULES_KEYS = ("game_version", "rules_digest")
_OPTIONAL_KEYS = ("dealer", "first_hand", "claim", *_RULES_KEYS, "participant", "study", "started", "seconds")
_KEYS = (*_REQUIRED_KEYS, *_OPTIONAL_KEYS, "hand_scores")


def to_json(record: GameRecord) -> str:
    """One line of ASCII, with cards and calls by name."""
    names = checked_record(record)._names or table_of_record(record).action_names
    entry = {
        "version": RECORD_VERSION,
        "options": {name: value for name, value in record.options.items() if value is not None},
        "agents": record.agents,
        **{key: value for key in _OPTIONAL_KEYS if (value := getattr(record, key)) is not None},
        "deals": [[names[card] for card in deal] for deal in record.deals],
        "moves": [names[action] for action in record.moves],
        "hand_scores": record.hand_scores,
    }
    return json.dumps(entry, separators=(",", ":"))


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


def from_entry(entry: dict[str, Any], transfer: bool = False) -> GameRecord:
    """The record that a checked entry describes. With `transfer`, whatever rules it was played by."""
    options, deals, moves = entry["options"], entry["deals"], entry["moves"]
    if isinstance(options, dict) and (nulls := [name for name, value in options.items() if value is None]):
        raise ValueError(f"the option {nulls[0]} is null; give it a value, or leave it out for the default")
    if not isinstance(deals, list):
        raise ValueError("deals must be a list of deals")
    if not isinstance(moves, list):
        raise ValueError(f"moves must be a list of names, not {moves!r:.40}")
    for move, name in enumerate(moves, 1):
        if not isinstance(name, str):  # 3 could be a bid or a card's id
            raise ValueError(f'move {move}: {name!r:.40} is not a card or a call by name, such as "QS" or "bid 3"')
    keys = [key for key in _OPTIONAL_KEYS if entry.get(key) is not None and not (transfer and key in _RULES_KEYS)]
    record = GameRecord(options, deals, moves, entry["agents"], **{key: entry[key] for key in keys})
    stored, scores = entry.get("hand_scores"), record.hand_scores
    if not transfer and stored is not None and not _same(stored, scores):
        raise ValueError(f"its hand_scores are {stored!r:.80}, but its moves score {scores!r:.80}. {TRANSFER}")
    return record


def _same(stored: Any, scores: Any) -> bool:
    """Other programs may round the last digits."""
    with suppress(ValueError, TypeError, OverflowError):
        return np.shape(stored) == np.shape(scores) and bool(np.all(abs(np.subtract(stored, scores)) < 1e-4))
    return False
