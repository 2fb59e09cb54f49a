"""Rules of thumb for Good Little Tricks. They read only what the player on turn can see.

A trick costs nothing unless it completes a suit, so shed high cards while that is free. But a bot that only avoids
points hands out sweeps: pay for one suit to stop a sweep, and go for one with a hand of winners.
"""

from ...engine.cards import NO_CARDS, Cards, count, holds, just, lowest, suit_of, suits_in, without_lowest
from ...engine.jit import compiled, inlined
from ...engine.knowledge import chance_to_hold, height, seats_to_follow, threats
from ...engine.row import Row
from ...engine.tricks import whole_deck
from .rules import claimed, has_sweeps, unplayed

# All in points.
HIGH_CARD_RISK = 4.0
"""What keeping a sure winner is likely to cost later."""
BLOCKING_WORTH = 8.0
SWEEPING_WORTH = 12.0
FIRST_CLAIM_WORTH = 4.0
"""Whoever claims first cannot be swept."""
LEAD_WORTH = 1.0
SWEEPING_HEIGHT = 0.7
"""The mean height of a hand that goes for a sweep."""


@compiled
def heuristic_card(game: Row) -> int:
    rivals = unplayed(game) & ~game.hands[game.turn]
    to_come = threats(game)
    sweeping = has_sweeps(game) and _goes_for_sweep(game, rivals)
    claim_worth = _claim_worth(game) if has_sweeps(game) else 0.0
    best_card, best_value, cards = -1, -1e9, game.legal
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        stake = count(_at_stake(game, card, to_come))
        chance = chance_to_hold(game, card, to_come)
        power = _power(game, card, rivals)
        if sweeping:
            value = chance * (SWEEPING_WORTH if stake else LEAD_WORTH) - HIGH_CARD_RISK * power
        else:
            value = chance * (claim_worth - stake if stake else -LEAD_WORTH) + HIGH_CARD_RISK * power
        if value > best_value:
            best_card, best_value = card, value
    return best_card


@inlined
def _power(game: Row, card: int, rivals: Cards) -> float:
    """How likely a card is to win a later trick, from 0 to 1."""
    return max(height(game.suits, card, rivals), 0.75 if holds(game.trump, card) else 0.0)


@inlined
def _goes_for_sweep(game: Row, rivals: Cards) -> bool:
    """Only while nobody else has claimed, and with high cards. The more it has claimed, the less it has to lose."""
    if game.won[game.turn] != claimed(game):
        return False
    total, cards = 0.0, game.hands[game.turn]
    while cards:
        total += _power(game, lowest(cards), rivals)
        cards = without_lowest(cards)
    return total / count(game.hands[game.turn]) + count(claimed(game)) / game.cards >= SWEEPING_HEIGHT


@inlined
def _claim_worth(game: Row) -> float:
    """What claiming any suit now would gain, by ruling out another seat's sweep."""
    taken = claimed(game)
    if not taken:
        return FIRST_CLAIM_WORTH
    for seat in range(game.seats):
        if seat != game.turn and game.won[seat] == taken:
            return BLOCKING_WORTH
    return 0.0


@inlined
def _at_stake(game: Row, card: int, to_come: Cards) -> Cards:
    """The suits that this trick looks set to complete, if this card joins it."""
    left = unplayed(game) & ~just(card)
    followers = to_come & (game.led or suit_of(game.suits, card))
    falling = followers if count(followers) <= seats_to_follow(game) else NO_CARDS
    return whole_deck(game) & ~suits_in(game.suits, left & ~falling) & ~claimed(game)
