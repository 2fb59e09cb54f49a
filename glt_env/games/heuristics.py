"""Rules of thumb for Hearts, Oh Hell and Spades. They read only what the player on turn can see."""

from ..engine.cards import NO_CARDS, Cards, above, count, highest, holds, just, lowest, suit_of, without_lowest
from ..engine.chance import random_card
from ..engine.jit import compiled, inlined
from ..engine.knowledge import height, seats_to_follow, sure_winners, unseen_by
from ..engine.row import BIDDING, PASSING, Row
from ..engine.tricks import current_trick

HEARTS_ID, OH_HELL_ID, SPADES_ID, NO_HEURISTIC = range(2, 6)
GAME_IDS = {"hearts": HEARTS_ID, "oh_hell": OH_HELL_ID, "spades": SPADES_ID}

HEARTS, SPADES = (2**13 - 1) << 26, (2**13 - 1) << 39
JACK_OF_DIAMONDS, QUEEN_OF_SPADES = 1 << 22, 1 << 49
TOP_SPADES = 3 << 50
LOW_SPADES = SPADES & ~TOP_SPADES & ~QUEEN_OF_SPADES
LUCKY_TRICKS = 1.2
"""In Oh Hell, players who have made their bids duck, which gives the others more tricks than their cards promise."""
SAFE_GUARDS = 4
"""With this many spades below the queen, the high ones are seldom forced out."""


@compiled
def heuristic_choice(game: Row) -> int:
    """A game that has no rules of thumb gets a random choice, which is still good for playouts."""
    if game.game_id == HEARTS_ID:
        return _hearts_pass(game) if game.phase == PASSING else _hearts_card(game)
    if game.game_id == OH_HELL_ID:
        return _oh_hell_bid(game) if game.phase == BIDDING else _oh_hell_card(game)
    if game.game_id == SPADES_ID:
        return _spades_bid(game) if game.phase == BIDDING else _spades_card(game)
    return random_card(game, game.legal)


@compiled
def _by_strength(game: Row, cards: Cards, sign: int) -> int:
    """The strongest card if `sign` is 1, and the weakest if it is -1. Between equals, the one of the shorter suit."""
    rivals, best, best_value = unseen_by(game, game.turn), lowest(cards), -9.0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        length = count(game.hands[game.turn] & suit_of(game.suits, card))
        value = sign * (height(game.suits, card, rivals) + 2 * holds(game.trump, card)) - 0.01 * length
        if value > best_value:
            best, best_value = card, value
    return best


@inlined
def _strongest(game: Row, cards: Cards) -> int:
    return _by_strength(game, cards, 1)


@inlined
def _weakest(game: Row, cards: Cards) -> int:
    return _by_strength(game, cards, -1)


@compiled
def _duck(game: Row, cards: Cards) -> int:
    """Lose the trick with the highest card that can. If none can, play low, or high if playing last."""
    if cards & ~game.beating:
        return _strongest(game, cards & ~game.beating)
    return _weakest(game, cards) if seats_to_follow(game) else _strongest(game, cards)


@compiled
def _try_to_win(game: Row) -> int:
    """Take the trick as cheaply as is safe, and throw the weakest card on one that is lost."""
    winners, sure = game.legal & game.beating, sure_winners(game)
    if sure or not winners:
        return _weakest(game, sure or game.legal)
    if not game.led:  # lead the best card of a side suit, and otherwise keep the high cards back
        rivals, side = unseen_by(game, game.turn), game.legal & ~game.trump or game.legal
        best = _strongest(game, side)
        return best if height(game.suits, best, rivals) == 1 else _weakest(game, side)
    return _strongest(game, winners) if winners & game.led else _weakest(game, winners)


@compiled
def _likely_tricks(game: Row) -> float:
    """Each card counts by its chance of being the best, with more for long trumps and less for long side suits."""
    hand, rivals = game.hands[game.turn], unseen_by(game, game.turn)
    dealt_share = (game.players - 1) * game.hand_size / count(rivals)
    total, cards = 0.0, hand
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        suit = suit_of(game.suits, card)
        higher, guards = count(rivals & suit & above(card)), count(hand & suit & ~above(card)) - 1
        rounds = dealt_share * count(rivals & suit) / (game.players - 1)  # until an opponent is likely to be void
        chance = (0.6 if guards >= higher else 0.5 * (1 - dealt_share) + 0.05) ** higher
        if holds(game.trump, card):
            total += max(chance, 0.9 if count(hand & suit & above(card)) >= rounds - 0.5 else 0.25)
        else:
            total += chance * min(max(rounds - count(hand & suit & above(card)) - higher, 0.0) / 2, 0.95)
    return total


@compiled
def _nearest_bid(game: Row, tricks: float, bids: int) -> int:
    best = lowest(bids)
    while bids:
        bid, bids = lowest(bids), without_lowest(bids)
        if abs(bid - tricks) < abs(best - tricks):
            best = bid
    return best


# Hearts: pass the danger, smoke out the queen, duck whatever can be ducked, and unload when void.


@inlined
def _jack(game: Row) -> Cards:
    """The jack of diamonds, if that option is on."""
    return JACK_OF_DIAMONDS if game.switches else NO_CARDS


@compiled
def _hearts_pass(game: Row) -> int:
    hand = game.legal
    exposed = hand & (QUEEN_OF_SPADES | TOP_SPADES) if count(hand & LOW_SPADES) < SAFE_GUARDS else NO_CARDS
    return lowest(exposed) if exposed else _strongest(game, hand & ~SPADES & ~_jack(game) or hand)


@compiled
def _hearts_card(game: Row) -> int:
    legal, trick = game.legal, current_trick(game)
    queen_is_out = unseen_by(game, game.turn) & QUEEN_OF_SPADES != 0
    dangers = QUEEN_OF_SPADES | (TOP_SPADES if queen_is_out else NO_CARDS)
    ordinary = legal & ~dangers & ~_jack(game) or legal & ~QUEEN_OF_SPADES or legal
    if (trick | legal) & _jack(game) and not trick & QUEEN_OF_SPADES:
        takers = sure_winners(game) & ~dangers if trick & _jack(game) else sure_winners(game) & _jack(game)
        if takers:
            return lowest(takers)
    if not game.led:
        smokers = legal & LOW_SPADES if queen_is_out and not legal & TOP_SPADES else NO_CARDS
        return highest(smokers) if smokers else _weakest(game, ordinary)
    if legal & dangers & ~game.beating:
        return lowest(legal & dangers & ~game.beating)
    if not legal & game.led:
        return _strongest(game, ordinary)
    is_harmless = not trick & (HEARTS | QUEEN_OF_SPADES) and (not seats_to_follow(game) or not game.tricks_done)
    return highest(legal & ~QUEEN_OF_SPADES or legal) if is_harmless else _duck(game, ordinary)


# Oh Hell: bid the likely tricks, win until the bid is made, and then duck.


@inlined
def _oh_hell_bid(game: Row) -> int:
    return _nearest_bid(game, LUCKY_TRICKS * _likely_tricks(game), game.legal)


@inlined
def _oh_hell_card(game: Row) -> int:
    return _duck(game, game.legal) if game.tricks_won[game.turn] == game.bids[game.turn] else _try_to_win(game)


# Spades: bid the likely tricks, or nil with nothing. Duck for a nil, cover a partner's, and leave them their tricks.


@compiled
def _spades_bid(game: Row) -> int:
    hand, tricks, partners_bid = game.hands[game.turn], _likely_tricks(game), game.bids[(game.turn + 2) % 4]
    can_duck = tricks < 1.2 and count(hand & SPADES) <= 3 and not hand & SPADES & above(lowest(SPADES) + 8)
    if can_duck and partners_bid != 0:
        return 0
    return _nearest_bid(game, tricks, game.legal & ~just(0) or game.legal)


@compiled
def _spades_card(game: Row) -> int:
    seat, partner, legal = game.turn, (game.turn + 2) % 4, game.legal
    if game.bids[seat] == 0 and not game.tricks_won[seat]:
        return _duck(game, legal)
    if game.bids[partner] == 0 and not game.tricks_won[partner]:
        partner_is_safe = game.played_by[partner] & current_trick(game) and game.winning != partner
        if not partner_is_safe and legal & game.beating:
            winners = legal & game.beating
            return _strongest(game, winners & ~game.trump or winners) if seats_to_follow(game) else lowest(winners)
    elif game.winning == partner:
        rivals = unseen_by(game, seat)
        if not seats_to_follow(game) or height(game.suits, game.best_card, rivals) > 0.8:
            return _weakest(game, legal)
    opponent = game.winning
    if opponent >= 0 and opponent != partner and game.bids[opponent] == 0 and not game.tricks_won[opponent]:
        return _duck(game, legal)
    return _try_to_win(game)
