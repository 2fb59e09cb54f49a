"""The choice of a `TrickGame`'s heuristic. A game that has none gets a random one, which is still good for playouts."""

from ...engine.cards import NO_CARDS, lowest
from ...engine.chance import random_card, random_fraction
from ...engine.jit import compiled
from ...engine.row import BIDDING, Row
from ...engine.rule_calls import HEURISTIC, advised_choice, has_rule

FIRST_CALL_SHARE = 0.8
"""The first call is most often a pass. With all calls equally likely, every playout would end in a grand slam."""


@compiled
def heuristic_choice(game: Row) -> int:
    return advised_choice(game) if has_rule(game, HEURISTIC) else random_card(game, game.legal)


@compiled
def heuristic_with_contracts(game: Row) -> int:
    if not has_rule(game, HEURISTIC) and game.phase == BIDDING and random_fraction(game) < FIRST_CALL_SHARE:
        return lowest(game.legal)
    game.discards_told = game.discards if game.exchanger == game.turn else NO_CARDS
    choice = heuristic_choice(game)
    game.discards_told = NO_CARDS
    return choice
