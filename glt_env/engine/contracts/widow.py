"""The widow: the top of the stock, which one player may pick up. They then discard as many cards, face down.

A card that everyone saw them take cannot be discarded. So to the other players, the discards are like the stock.
"""

from ..cards import NO_CARDS, Cards, count, just, lowest, nth_lowest, without_lowest
from ..chance import random_below
from ..jit import compiled, inlined
from ..passing import UNSEEN_PICK
from ..row import NO_CARD, NOBODY, PLAYING, Row
from ..tricks import stock_card, stock_size


@inlined
def clear_exchange(game: Row) -> None:
    game.exchanger, game.picked_up = NOBODY, False
    game.taken = game.discards = game.discards_told = NO_CARDS
    for done in range(game.widow):
        game.picks[done] = NO_CARD


@inlined
def pick_up(game: Row, seat: int) -> None:
    game.exchanger, game.picked_up, game.taken = seat, True, game.face_up
    if not game.hidden_seats >> seat & 1:
        for depth in range(game.widow):
            game.taken |= just(stock_card(game, depth))
    game.hands[seat] |= game.taken
    game.shown |= game.face_up


@inlined
def discard(game: Row, card: int) -> None:
    if card != UNSEEN_PICK:
        game.picks[game.picks_made] = card
        game.discards |= just(card)
        game.hands[game.turn] &= ~just(card)
    game.picks_made += 1


@inlined
def hand_before_exchange(game: Row, player: int) -> Cards:
    cards = game.hands[player] | game.played_by[player]
    return (cards | game.discards) & ~game.taken if player == game.exchanger else cards


# What was picked up and discarded is part of a world, unless player 0 did it.


@inlined
def _is_secret(game: Row) -> bool:
    return game.exchanger != 0 or game.hidden_seats & 1 == 1


@inlined
def hidden_in_hand(game: Row, player: int) -> int:
    to_discard = game.widow - game.picks_made if player == game.exchanger else 0
    return max(game.hand_size + to_discard - count(game.played_by[player]) - count(game.hands[player] & game.shown), 0)


@inlined
def hidden_in_stock(game: Row) -> int:
    if not game.picked_up:
        return stock_size(game) - game.opening
    return stock_size(game) - game.widow + (game.picks_made if _is_secret(game) else 0)


@compiled
def _subsets(cards: int, size: int) -> int:
    ways = 1
    for taken in range(size):
        ways = ways * (cards - taken) // (taken + 1)
    return ways


@compiled
def _nth_subset(pool: Cards, size: int, index: int) -> Cards:
    subset = NO_CARDS
    while size and pool:
        card, pool = lowest(pool), without_lowest(pool)
        with_it = _subsets(count(pool), size - 1)
        if index < with_it:
            subset, size = subset | just(card), size - 1
        else:
            index -= with_it
    return subset


@compiled
def count_exchanges(game: Row) -> float:
    """The ways to choose the discards in order, and the cards that lay in the widow."""
    face_down = max(game.widow - game.opening, 0)
    if not game.picked_up:
        return 1.0 if game.phase == PLAYING else float(_subsets(hidden_in_stock(game), face_down))
    if not _is_secret(game):
        return 1.0
    ways = float(_subsets(game.hand_size + face_down, face_down))
    for done in range(game.picks_made):
        ways *= hidden_in_stock(game) - done
    return ways


@compiled
def set_exchange(game: Row, index: int) -> None:
    """Choose one of the `count_exchanges` ways or, if `index` is negative, any. The hands must be dealt already."""
    if not game.widow or not _is_secret(game):
        return
    stock = NO_CARDS
    for place in range(game.cards - hidden_in_stock(game), game.cards):
        stock |= just(game.deal[place])

    game.discards = NO_CARDS
    for done in range(game.picks_made):
        if index < 0:
            rank = random_below(game, count(stock))
        else:
            index, rank = divmod(index, count(stock))
        game.picks[done] = nth_lowest(stock, rank)
        game.discards |= just(game.picks[done])
        stock &= ~game.discards

    pool, face_down = stock, game.widow - game.opening
    if game.picked_up:
        pool = (game.hands[game.exchanger] | game.played_by[game.exchanger] | game.discards) & ~game.face_up
    widow = _nth_subset(pool, face_down, random_below(game, _subsets(count(pool), face_down)) if index < 0 else index)
    game.taken = game.face_up | widow if game.picked_up else NO_CARDS

    place = game.players * game.hand_size
    for part in (game.face_up, widow, stock & ~widow):
        cards = part
        while cards:
            game.deal[place], cards = lowest(cards), without_lowest(cards)
            place += 1
