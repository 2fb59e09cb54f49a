"""Rules of thumb for GREEM. They read only what the player on turn can see.

Weigh the trick by what its suits are likely to be worth, and a card by what it could still win if it were kept.
"""

from ...engine.cards import holds, lowest, suit_of, without_lowest
from ...engine.jit import compiled
from ...engine.knowledge import chance_to_hold, height, seats_to_follow, threats, unseen_by
from ...engine.row import Row
from ...engine.tricks import current_trick
from .forecast import card_worth, likely_worths, pile_worth
from .rules import RANKS, assume_the_deck

KEEPING = 0.6
"""The share of a full trick that a kept top card is expected to bring in."""
LOW_RANK_FIRST = 0.001


@compiled
def heuristic_card(game: Row) -> int:
    assume_the_deck(game)
    worths, unseen, to_come = likely_worths(game, game.turn), unseen_by(game, game.turn), threats(game)
    on_the_table = pile_worth(worths, current_trick(game))
    best_card, best_value, cards = -1, -1e9, game.legal
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        led = game.led or suit_of(game.suits, card)
        trick = on_the_table + card_worth(worths, card) + seats_to_follow(game) * card_worth(worths, lowest(led))
        chance = chance_to_hold(game, card, to_come)
        gift = card_worth(worths, card) / (game.players - 1)  # what a discard hands to the trick's winner
        now = chance * trick if chance or holds(led, card) else -gift
        later = KEEPING * height(game.suits, card, unseen) ** game.players * game.players * card_worth(worths, card)
        value = now - later - LOW_RANK_FIRST * (card % RANKS)
        if value > best_value:
            best_card, best_value = card, value
    return best_card
