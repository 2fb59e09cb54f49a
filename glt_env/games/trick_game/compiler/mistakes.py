"""Words for a mistake that a rule made in play."""

import traceback
from collections.abc import Collection

from ....engine.cards import members
from ....engine.contracts import steps
from ....engine.row import NO_BID, Row
from ..deck import Deck, card_names
from ..definition import TrickGame
from ..hand import SOURCES, Hand

_ALWAYS_SHOWN = ("dealer", "turn", "trump", "led", "played", "tricks_won", "calls")
_CARDS = ("deck", "turned_up", "discards", "shown", "trump", "led", "beating", "played", "played_by", "tricks", "won")
_CALLS = ("calls", "called", "called_by")
_TOO_LONG = ("suit_of", "higher", "lacks")
_BAD_STEPS = {
    steps.NOT_A_STEP: "gave {answer}, but it must return call_by(...), pick_up(...), start_play(...) or no_play().",
    steps.NO_CALLS: "asks for a call, but offers none that can still be made.",
    steps.TOO_MANY_CALLS: (
        "asks for another call after {most} in a row, so the auction seems never to end. If it can really be that long,"
        " raise `most` in the game's Calls."
    ),
    steps.NO_WIDOW: "asks for the widow to be picked up, but it has been already, or the game has no `widow`.",
    steps.NO_MOVES: "ends the hand before anyone has moved.",
    steps.NO_SUCH_ORDER: "starts the play with no order or a wrong one. There are {orders} `orders`, counted from 0.",
    steps.CLASHING_SEATS: (
        "starts the play with seats that clash. A dummy needs another seat as its declarer, neither can sit out,"
        " only one hand can be face up, and at least two seats must play."
    ),
}


def mistake_text(
    game: TrickGame, row: Row, rule: str, argument: int, answer: int, failure: str | None, read: Collection[str]
) -> str:
    """The end of a sentence that starts with the rule's name, and then the position.

    Args:
        failure: why the rule has no answer, if it has none.
        read: the fields of `hand` that the rules read.
    """
    return f"{_mistake(game, row, rule, argument, answer, failure)}\n{position_text(game, row, read)}"


def position_text(game: TrickGame, row: Row, read: Collection[str]) -> str:
    lines, hand = ["The position:"], Hand(row)
    for name in SOURCES:
        if name in _TOO_LONG or not (name in read or name in _ALWAYS_SHOWN) or (name in _CALLS and not game.calls):
            continue
        value = getattr(hand, name)
        if name in _CARDS or name in _CALLS:
            sets = value if isinstance(value, tuple) else [value]
            value = ", ".join(_cards(game.deck, one) if name in _CARDS else _calls(game, one) for one in sets)
        lines.append(f"  hand.{name} = {value}".rstrip())
    return "\n".join(lines)


def traced(error: Exception) -> str:
    """An exception from a rule that ran in Python, with the line of the user's code that it came from."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "trick_game" not in frame.filename]
    if not frames:
        return str(error)
    frame = frames[-1]
    source = f"\n    {frame.line}" if frame.line else ""
    return f'{type(error).__name__}: {error}\n  File "{frame.filename}", line {frame.lineno}, in {frame.name}{source}'


def _mistake(game: TrickGame, row: Row, rule: str, argument: int, answer: int, failure: str | None) -> str:
    held = f" for held = {_cards(game.deck, argument)}"
    asked = {"score": f" for seat {argument}", "may_bid": f" for a bid of {argument}"}.get(rule, "")
    asked = held if rule in ("legal_cards", "heuristic") else asked
    if failure:
        return f"failed{asked}: {failure}"
    if rule == "before_play":
        return _BAD_STEPS[argument].format(answer=answer, most=row["most_in_a_row"], orders=row["num_orders"])
    if rule == "heuristic":
        return f"chose {answer}{asked}, but it must give one of the legal ids, which are {members(row['legal'])}."
    if rule == "may_bid" and argument == NO_BID:
        return f"allows no bid from 0 to {row['num_bids'] - 1}."
    if rule == "trump":
        return f"gave {_cards(game.deck, answer)}, which is neither a whole suit nor the empty set."
    if rule == "legal_cards" and not answer:
        return f"allows no card{asked}."
    if rule == "legal_cards":
        return f"allows cards that are not held{asked}: {_cards(game.deck, answer & ~argument)}."
    if row["lowest_score"] <= answer <= row["highest_score"]:
        partner = argument - int(row["num_teams"])
        return f"gave {answer}{asked}, but {row['scores'][partner]} for their partner. Partners must get the same."
    return f"gave {answer}{asked}, outside its score_range of ({row['lowest_score']}, {row['highest_score']})."


def _cards(deck: Deck, cards: int) -> str:
    names = [card_names(deck)[card] for card in members(cards & deck.all)]
    return f"[{' '.join(names)}]{' and bits outside the deck' if cards & ~deck.all else ''}"


def _calls(game: TrickGame, calls: int) -> str:
    return f"[{', '.join(game.calls.names[call] for call in members(calls))}]" if game.calls else ""
