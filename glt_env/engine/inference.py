"""What a play shows about its player's hand, worked out by asking the game's `legal_cards` about other hands."""

from .cards import NO_CARDS, Cards, holds, just, lowest, without_lowest
from .jit import compiled, inlined
from .row import Row
from .rule_calls import FAILED, LEGAL_CARDS, ask, has_rule, report_misreading


@inlined
def shown_lacking(game: Row, seat: int, card: int) -> Cards:
    """The cards that a seat cannot hold, if it may play this one. It is exact for a rule of "must, if able"."""
    if not has_rule(game, LEGAL_CARDS):
        return NO_CARDS if holds(game.led, card) else game.led
    lacks = _earlier_tiers(game, seat, card)
    if game.must_if_able or not lacks & ~game.lacks[seat]:
        return lacks
    return _confirmed(game, seat, card, lacks)


@inlined
def _earlier_tiers(game: Row, seat: int, card: int) -> Cards:
    """Such a rule puts the cards in tiers, and allows the first tier of which the player has any.

    So ask it about a hand of every card that they might hold, and take away tiers until it allows this one.
    """
    unplayed = game.deck & ~game.played & ~(game.face_up & ~game.shown)
    possible = unplayed & ~game.lacks[seat] | just(card)
    while True:
        tier = ask(game, LEGAL_CARDS, possible) & possible
        if not tier or holds(tier, card):
            return unplayed & ~possible
        possible &= ~tier


@compiled
def _confirmed(game: Row, seat: int, card: int, lacks: Cards) -> Cards:
    """Keep the cards that would forbid this one in a hand of just the two. That allows for Jass's freedom to trump.

    It can still be wrong where a third card lifts a duty. So compare it with the real hand, whenever the row knows it.
    """
    suspects = lacks & ~game.lacks[seat]
    while suspects:
        other, suspects = just(lowest(suspects)), without_lowest(suspects)
        allowed = ask(game, LEGAL_CARDS, other | just(card))
        if allowed == FAILED or holds(allowed, card):
            lacks &= ~other
    if lacks & ~game.lacks[seat] & game.hands[seat] and holds(game.legal, card) and not game.misread:
        report_misreading(game)
    return lacks
