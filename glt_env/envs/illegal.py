"""Why an action was refused."""

from .._checks import as_integer
from ..engine.cards import members
from ..engine.row import Row
from ..games.table import Table


class IllegalActionError(ValueError):
    """An action that the rules do not allow. The game is as it was before. A field is None where it does not apply."""

    player: int | None = None
    """The player on turn."""
    action: object = None
    """The action that was refused."""
    legal_cards: tuple[int, ...] | None = None
    """The ids of the cards that the player may play."""
    rule: str | None = None
    """The reason, worded for the player: "you must follow the led suit, Red"."""


def refusal(table: Table, game: Row, action: object, where: str = "") -> IllegalActionError:
    """The error for an action in a row. `where` starts its message."""
    names, card = table.description.card_names, as_integer(action)
    player, legal = int(game["turn"]), members(game["legal"])
    what = f"{action if card is None else card!r:.100}"
    if card is not None and 0 <= card < len(names):
        what = f"{names[card]} ({card})"
    if game["hands_left"]:
        listed = ", ".join(f"{names[card]} ({card})" for card in legal)
        problem = f"player_{player} cannot play {what}: {broken_rule(table, game, card)}. Legal cards: {listed}."
    else:
        problem = f"{what} cannot be played: the game is already over."
    error = IllegalActionError(where + problem)
    error.player, error.action, error.legal_cards = player, action, tuple(legal)
    error.rule = broken_rule(table, game, card, you=True)
    return error


def broken_rule(table: Table, game: Row, card: int | None, you: bool = False) -> str:
    """Why the player on turn may not play a card. `you` words it for that player."""
    description = table.description
    if not game["hands_left"]:
        return "the game is already over"
    if card is None or not 0 <= card < table.setup.cards:
        return f"an action is a card id from 0 to {table.setup.cards - 1}"
    if card not in members(game["hands"][game["turn"]]):
        return f"that card is not in {'your' if you else 'their'} hand"
    if game["led"]:
        suit = description.suit_names[description.suits.index(game["led"])]
        return f"{'you' if you else 'they'} must follow the led suit, {suit}"
    return description.lead_rule
