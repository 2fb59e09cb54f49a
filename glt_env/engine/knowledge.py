"""What one player can work out from their own hand and the table. Nothing here reads another's hand."""

from .cards import NO_CARDS, Cards, Suits, above, below, count, holds, outranked_by, suit_of
from .jit import inlined
from .kinds import with_contracts
from .row import Row
from .tricks import cards_that_take_the_lead, current_trick, left_of, whole_deck

_DOUBT = 0.25  # even the lowest card of a suit sometimes holds a trick


@inlined
def _unseen_by(game: Row, player: int) -> Cards:
    return whole_deck(game) & ~(game.hands[player] | game.played | game.face_up)


@inlined
def _unseen_with_contracts(game: Row, player: int) -> Cards:
    return _unseen_by(game, player) & ~(game.shown | (game.discards if player == game.exchanger else NO_CARDS))


unseen_by = with_contracts(_unseen_with_contracts, otherwise=_unseen_by)


@inlined
def may_hold(game: Row, seat: int, unseen: Cards) -> Cards:
    """The cards that another seat could play now. A seat that the rules play has its hand face up."""
    return unseen & ~game.lacks[seat] if seat < game.players else game.hands[seat]


@inlined
def seats_to_follow(game: Row) -> int:
    """How many seats play to this trick after the one on turn."""
    return game.seats - 1 - count(current_trick(game))


@inlined
def threats(game: Row) -> Cards:
    """The cards that could still be played to this trick, as the player on turn sees it."""
    unseen, seat, found = unseen_by(game, game.turn), game.turn, NO_CARDS
    for _ in range(seats_to_follow(game)):
        seat = left_of(game, seat)
        found |= may_hold(game, seat, unseen)
    return found


@inlined
def chance_to_hold(game: Row, card: int, rivals: Cards) -> float:
    """A rough chance that a legal card takes this trick. `rivals` are the `threats` against it."""
    if not holds(cards_that_take_the_lead(game), card):
        return 0.0
    suit = suit_of(game.suits, card)
    higher, lower = count(rivals & suit & above(card)), count(rivals & suit & below(card))
    chance = (lower + _DOUBT) / (lower + _DOUBT + higher * seats_to_follow(game))
    if rivals & game.trump & ~suit:
        chance *= (higher + lower + 1) / (higher + lower + 1 + seats_to_follow(game))  # a short suit gets trumped
    return chance


@inlined
def height(suits: Suits, card: int, rivals: Cards) -> float:
    """The share of its suit's rivals that a card beats; 1 if it has none."""
    others = rivals & suit_of(suits, card)
    return count(others & below(card)) / count(others) if others else 1.0


@inlined
def sure_winners(game: Row) -> Cards:
    """The legal cards that take this trick, however the unseen cards lie."""
    rivals = threats(game)
    winners = game.legal & cards_that_take_the_lead(game) & ~outranked_by(game.suits, rivals)
    return winners & game.trump if rivals & game.trump else winners
