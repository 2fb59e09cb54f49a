"""Why an action was refused."""

from typing import Any

from .._checks import as_integer
from ..games.core.cards import members
from ..games.core.row import Game
from ..games.table import Table


class IllegalActionError(ValueError):
    """An action that the rules do not allow. The game is as it was before."""


def refusal(table: Table, game: Game, action: Any, where: str = "") -> IllegalActionError:
    description, card = table.description, as_integer(action)
    names = description.card_names
    legal = ", ".join(f"{names[card]} ({card})" for card in members(game["legal"]))
    if card is None or not 0 <= card < len(names):
        what, rule = repr(action if card is None else card), f"an action is a card id from 0 to {len(names) - 1}"
    else:
        what = f"{names[card]} ({card})"
        if card not in members(game["hands"][game["turn"]]):
            rule = "that card is not in their hand"
        elif game["led"]:
            suit = description.suit_names[description.suits.index(game["led"])]
            rule = f"they must follow the led suit, {suit}"
        else:
            rule = description.lead_rule
    return IllegalActionError(f"{where}player_{game['turn']} cannot play {what}: {rule}. Legal cards: {legal}.")
