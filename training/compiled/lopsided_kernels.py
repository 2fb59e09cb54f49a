"""Lopsided deals, for training only.

A shuffle deals the eight top spades once in 600,000 hands. So self-play never learns what to do with them, though any
player knows. Here one player is handed some extreme cards, and all the rest stay as they were shuffled.
"""

from glt_env.engine.cards import NO_CARDS, Cards, count, highest, holds, just, lowest, suit_of
from glt_env.engine.chance import random_below, random_card, random_fraction
from glt_env.engine.jit import compiled, kernel
from glt_env.engine.row import Row, Rows
from glt_env.games.flow import start_hand

TOP_OF_A_SUIT, LONG_SUIT, HIGH_CARDS, LOW_CARDS = range(4)


@compiled
def _extreme_cards(game: Row) -> Cards:
    """From one card to a whole hand. A trump suit that is known at the deal is favoured."""
    deck, kind = just(game.cards) - 1, max(random_below(game, 5) - 1, TOP_OF_A_SUIT)
    suit = suit_of(game.suits, random_card(game, game.trump if game.trump and random_below(game, 2) else deck))
    cards = NO_CARDS
    for _ in range(1 + random_below(game, game.hand_size)):
        if kind >= HIGH_CARDS or not suit & ~cards:
            suit = suit_of(game.suits, random_card(game, deck & ~cards))
        left = suit & ~cards
        cards |= just(
            random_card(game, left) if kind == LONG_SUIT else lowest(left) if kind == LOW_CARDS else highest(left)
        )
    return cards


@compiled
def perhaps_make_lopsided(game: Row, share: float) -> None:
    """At the start of a hand. The cards that the player gives up for the extreme ones are random."""
    if not share or random_fraction(game) >= share:
        return
    cards, first = _extreme_cards(game), random_below(game, game.players) * game.hand_size
    for place in range(first, first + count(cards)):
        source = 0
        while not holds(cards, game.deal[source]):
            source += 1
        cards &= ~just(game.deal[source])
        game.deal[place], game.deal[source] = game.deal[source], game.deal[place]
    start_hand(game)


@kernel
def make_some_lopsided(games: Rows, share: float) -> None:
    for index in range(len(games)):
        perhaps_make_lopsided(games[index], share)
