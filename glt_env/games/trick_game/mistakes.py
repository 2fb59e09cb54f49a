"""Words for a mistake that a rule made in play."""

import ctypes
import traceback
from typing import Any

import numpy as np

from ...engine import rule_calls
from ...engine.cards import members
from ...engine.row import NO_BID, TRICK_GAME_ROW, Row
from ...engine.rule_calls import FAILED, RULE_NAMES
from .deck import Deck, card_names
from .definition import Hand, TrickGame, written_rules
from .numba_types import SEQUENCES

_SETS = ("trump", "led", "beating", "played", "tricks", "won")
_Reporter = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


def reporter_for(name: str, game: TrickGame) -> Any:
    """The C function that the engine calls before it raises a `RuleError`."""

    def report(address: int, rule: int, argument: int, answer: int) -> int:
        row = np.frombuffer(ctypes.string_at(address, TRICK_GAME_ROW.itemsize), TRICK_GAME_ROW)[0]
        mistake = _mistake(game, row, RULE_NAMES[rule], argument, answer)
        position = position_text(game.deck, row)
        rule_calls.report.message = f"In the game {name}, the rule {RULE_NAMES[rule]} {mistake}\n{position}"
        return 0

    return _Reporter(report)


def position_text(deck: Deck, row: Row) -> str:
    """What the rules were told."""
    lines = ["The position:"]
    for name, value in _hand_in(row)._asdict().items():
        if name in _SETS:
            value = ", ".join(_listed(deck, cards) for cards in (value if name in SEQUENCES else [value]))
        lines.append(f"  hand.{name} = {value}".rstrip())
    return "\n".join(lines)


def _hand_in(row: Row) -> Hand:
    values: dict[str, Any] = {name: int(row[name]) for name in Hand._fields if name not in SEQUENCES}
    for name, (field, start, length) in SEQUENCES.items():
        values[name] = tuple(row[field][start : start + row[length]].tolist())
    return Hand(**values)


def _mistake(game: TrickGame, row: Row, rule: str, argument: int, answer: int) -> str:
    asked = {
        "score": f" for seat {argument}",
        "legal_cards": f" for held = {_listed(game.deck, argument)}",
        "may_bid": f" for a bid of {argument}",
        "trump": "",
    }[rule]
    if answer == FAILED:
        return f"failed{asked}: {_failure(game, row, rule, argument)}"
    if rule == "may_bid" and argument == NO_BID:
        return f"allows no bid from 0 to {row['num_bids'] - 1}."
    if rule == "trump":
        return f"gave {_listed(game.deck, answer)}, which is neither a whole suit nor the empty set."
    if rule == "legal_cards" and not answer:
        return f"allows no card{asked}."
    if rule == "legal_cards":
        return f"allows cards that are not held{asked}: {_listed(game.deck, answer & ~argument)}."
    if row["lowest_score"] <= answer <= row["highest_score"]:
        partner = argument - int(row["num_teams"])
        return f"gave {answer}{asked}, but {row['scores'][partner]} for their partner. Partners must get the same."
    return f"gave {answer}{asked}, outside its score_range of ({row['lowest_score']}, {row['highest_score']})."


def _failure(game: TrickGame, row: Row, rule: str, argument: int) -> str:
    """Compiled code tells only that it raised something, so run the rule again in Python to see what and where."""
    function = written_rules(game)[rule]
    try:
        getattr(function, "py_func", function)(_hand_in(row), *([] if rule == "trump" else [argument]))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        frame = next(frame for frame in reversed(frames) if frame.name != "count_cards")
        source = f"\n    {frame.line}" if frame.line else ""
        return (
            f'{type(error).__name__}: {error}\n  File "{frame.filename}", line {frame.lineno}, in {frame.name}{source}'
        )
    return "it raised an exception when compiled, though not in Python. Compiled whole numbers have only 64 bits."


def _listed(deck: Deck, cards: int) -> str:
    names = [card_names(deck)[card] for card in members(cards & deck.all)]
    return f"[{' '.join(names)}]{' and bits outside the deck' if cards & ~deck.all else ''}"
