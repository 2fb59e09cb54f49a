"""Why an action was refused."""

from .._checks import as_integer
from ..engine.cards import members
from ..engine.row import BIDDING, DISCARDING, NO_CARD, PASSING, PLAYING, Row, legal_actions
from ..games.table import Table
from ..games.trick_game.hand import Hand


class IllegalActionError(ValueError):
    """An action that the rules do not allow. The game is as it was before. A field is None where it does not apply."""

    player: int | None = None
    """The player on turn."""
    action: object = None
    """The action that was refused."""
    legal_cards: tuple[int, ...] | None = None
    """The actions that the player may take: card ids or, in the bidding, bids."""
    rule: str | None = None
    """The reason, worded for the player: "you must follow the led suit, Red"."""


def refusal(table: Table, game: Row, action: object, where: str = "") -> IllegalActionError:
    """The error for an action in a row. `where` starts its message."""
    names, number = table.action_names, as_integer(action)
    player, legal = int(game["turn"]), legal_actions(game)
    what = f"{action if number is None else number!r:.100}"
    if number is not None and 0 <= number < len(names):
        what = f"{names[number]} ({number})"
    if game["hands_left"]:
        verb = {PLAYING: "play", PASSING: "pass", BIDDING: "choose", DISCARDING: "discard"}[game["phase"]]
        kind = "cards" if game["phase"] != BIDDING else "calls" if table.setup.most_in_a_row else "bids"
        listed = ", ".join(f"{names[each]} ({each})" for each in legal)
        problem = f"player_{player} cannot {verb} {what}: {broken_rule(table, game, number)}. Legal {kind}: {listed}."
    else:
        problem = f"{what} cannot be played: the game is already over."

    error = IllegalActionError(where + problem)
    error.player, error.action, error.legal_cards = player, action, tuple(legal)
    error.rule = broken_rule(table, game, number, you=True)
    return error


def broken_rule(table: Table, game: Row, action: int | None, you: bool = False) -> str:
    """Why the player on turn may not take an action. `you` words it for that player."""
    description, setup, they = table.description, table.setup, "you" if you else "they"
    if not game["hands_left"]:
        return "the game is already over"
    if not game["legal"]:
        return "a mistake in the rules has stopped this game, so it must be reset"
    if action is None or not 0 <= action < setup.actions:
        bids = f", or {setup.cards} plus a bid of up to {setup.num_bids - 1}" if setup.num_bids else ""
        bids = f", or a call's from {setup.cards} to {setup.actions - 1}" if setup.most_in_a_row else bids
        return f"an action is a card id from 0 to {setup.cards - 1}{bids}, or its name"
    if game["phase"] == BIDDING and setup.most_in_a_row:
        return f"{they} must make a call" if action < setup.cards else "that call cannot be made now"
    if game["phase"] == BIDDING:
        return f"{they} must bid" if action < setup.cards else _reason_in(table, "may_bid")
    if action >= setup.cards:
        return "this is no time to bid"

    seat = Hand(game).turn
    held, owner = int(game["hands"][seat]), "the dummy's" if seat != game["turn"] else "your" if you else "their"
    if action not in members(held):
        return f"that card is not in {owner} hand"
    if game["phase"] == DISCARDING:
        return "the turned-up card cannot be discarded"
    if setup.opening_card != NO_CARD and not game["played"]:
        return f"the first trick must be led with {description.card_names[setup.opening_card]}"
    if held & game["led"] and not game["legal"] & ~game["led"] and action not in members(game["led"]):
        suits = zip(description.suit_names, description.suits, strict=True)
        name = next((name for name, suit in suits if not game["led"] & ~suit), "trumps")
        return f"{they} must follow the led suit, {name}"
    return description.lead_rule or _reason_in(table, "legal_cards")


def _reason_in(table: Table, rule: str) -> str:
    """The docstring of a `TrickGame`'s rule, as the end of a sentence."""
    words = " ".join((getattr(table.description.trick_game, rule).__doc__ or "").split()).removesuffix(".")
    if not words:
        return f"the rules of {table.description.title} do not allow it now"
    return words if words[1:2].isupper() else words[0].lower() + words[1:]
