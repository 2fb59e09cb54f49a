"""Listing and drawing the ways that hidden cards can lie, and replaying a hand from one player's seat.

A position is a row with its hidden cards left out. Its holders are the players, and then each face-down place of the
stock from the top. A world is a set of cards for each holder.
"""

import numpy as np

from ..engine.arrays import Integers
from ..engine.bits import ones
from ..engine.cards import Cards, count, lowest, without_lowest
from ..engine.chance import stream_for
from ..engine.jit import inlined, kernel
from ..engine.redealing import DealCounts, count_deals, record_deal, redeal
from ..engine.row import NO_CHOICE, Row, Rows
from ..engine.tricks import stock_size
from ..games import catalog
from ..games.flow import determinise, play
from ..games.views import follow, restart_hand

NO_SUBSET = -1


@inlined
def _face_down(game: Row) -> int:
    return stock_size(game) - count(game.face_up)


@inlined
def _room(game: Row, holder: int) -> int:
    return int(game.hand_size - count(game.played_by[holder])) if holder < game.players else 1


@inlined
def _may_hold(game: Row, holder: int, cards: Cards) -> Cards:
    if holder >= game.players:
        return cards
    return int(game.hands[holder] or cards & ~game.lacks[holder])


@inlined
def _first_subset(pool: Cards, size: int) -> Cards:
    """The lowest `size` cards of the pool."""
    if count(pool) < size:
        return NO_SUBSET
    rest = pool
    for _ in range(size):
        rest = without_lowest(rest)
    return pool & ~rest


@inlined
def _next_subset(pool: Cards, subset: Cards) -> Cards:
    """The next larger mask with as many cards from the pool (Gosper's hack, with the carry jumping the pool's gaps)."""
    carried = ((subset | ~pool) + (subset & -subset)) & pool
    if not carried:
        return NO_SUBSET
    return carried | _first_subset(pool, count(subset) - count(carried))


@kernel
def count_worlds(position: Rows, counts: DealCounts) -> float:
    """How many worlds fit what player 0 has seen. It leaves the position's `counts` filled in."""
    worlds = count_deals(position[0], counts)
    for places in range(1, _face_down(position[0]) + 1):  # the stock can lie in any order
        worlds *= places
    return worlds


@kernel
def list_worlds(positions: Rows, owners: Integers, holdings: Integers, taken: Integers) -> int:
    """Write each world's position and holdings while there is room, and return how many worlds there are.

    Each holder in turn tries every set of the cards that the earlier holders left. `taken` is scratch space.
    """
    found = 0
    for index in range(len(positions)):
        game = positions[index]
        holders = game.players + _face_down(game)
        left = ones(game.cards) & ~(game.played | game.face_up)
        holder, arriving = 0, True
        while holder >= 0:
            if holder == holders:
                if found < len(owners):
                    owners[found] = index
                    for each in range(holders):
                        holdings[found, each] = taken[each]
                found += 1
                holder, arriving = holder - 1, False
                continue
            if arriving:
                taken[holder] = _first_subset(_may_hold(game, holder, left), _room(game, holder))
            else:
                left |= taken[holder]
                taken[holder] = _next_subset(_may_hold(game, holder, left), taken[holder])
            arriving = taken[holder] != NO_SUBSET
            if arriving:
                left &= ~taken[holder]
            holder += 1 if arriving else -1
    return found


@kernel
def hand_out(games: Rows, holdings: Integers) -> None:
    """Turn each position into a world."""
    for index in range(len(games)):
        game = games[index]
        for player in range(game.players):
            game.hands[player] = holdings[index, player]
        top = game.cards - _face_down(game)
        for depth in range(_face_down(game)):
            game.deal[top + depth] = lowest(holdings[index, game.players + depth])
        record_deal(game)
        if game.hands_left:
            game.legal = catalog.legal_cards(game)


@kernel
def restart(games: Rows, player: int, hands: Integers) -> None:
    """Put each row back to the start of its hand, where `player` holds `hands[i]` and the other hands are hidden."""
    for index in range(len(games)):
        restart_hand(games[index], player, hands[index])


@kernel
def replay(games: Rows, later: Rows, owners: Integers, player: int, tricks: int, cards: Integers) -> None:
    """Play `cards[i]`, unless it is NO_CHOICE. Then `follow` the moves of `later[owners[i]]`, and note the next."""
    for index in range(len(games)):
        if cards[index] != NO_CHOICE:
            play(games[index], cards[index])
        cards[index] = follow(games[index], later[owners[index]], player, tricks)


@kernel
def redeal_all(worlds: Rows, counts: DealCounts) -> None:
    """Redeal copies of one position, each from its own seed."""
    for index in range(len(worlds)):
        world = worlds[index]
        world.stream = stream_for(world.seed, -1)
        determinise(world, counts)
        record_deal(world)


@kernel
def redeal_after(worlds: Rows, last_kept: int, key: np.uint64, counts: DealCounts, scratch: Rows) -> None:
    """Keep the hands of the players up to `last_kept`, and deal the other unseen cards again, uniformly.

    The worlds are all of one position.
    """
    counted_for = -1
    for index in range(len(worlds)):
        scratch[0] = worlds[index]
        world, rest = worlds[index], scratch[0]
        for player in range(1, last_kept + 1):  # a hand that counts as played out takes no part in the deal
            rest.played |= rest.hands[player]
            rest.played_by[player] |= rest.hands[player]
        rest.stream = stream_for(key, index)
        if rest.played != counted_for:  # resampling leaves runs of one world, which can share the count
            counted_for = rest.played
            count_deals(rest, counts)
        redeal(rest, counts)
        for player in range(last_kept + 1, world.players):
            world.hands[player] = rest.hands[player]
        for place in range(world.cards):
            world.deal[place] = rest.deal[place]
        record_deal(world)
