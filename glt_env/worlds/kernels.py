"""Listing and drawing the ways that hidden cards can lie, and replaying a hand from one player's seat.

A position is a row with its hidden cards left out. Its holders are the players, and then each face-down place of the
stock from the top. A world is a set of cards for each holder, and a number for the hidden picks of a pass or a discard.
The cards that are left over lie in the part of the stock that is never turned up, which has no order.
"""

import numpy as np

from ..engine.actions import is_legal
from ..engine.arrays import Flags, Integers
from ..engine.cards import NO_CARDS, Cards, count, just, lowest, without_lowest
from ..engine.chance import stream_for
from ..engine.hidden_moves import AT_RANDOM, count_picks, dealt_hand, hidden_in_hand, hidden_in_stock, set_picks
from ..engine.jit import inlined, kernel
from ..engine.passing import forget_passes
from ..engine.redealing import DealCounts, cannot_hold, cards_to_share, count_deals, record_deal, redeal
from ..engine.row import NO_CHOICE, NOBODY, Row, Rows
from ..games.catalog import recall_choice
from ..games.flow import complete_world, determinise, play, start_hand
from ..games.views import follow, foresee, restart_hand

NO_SUBSET = -1


@inlined
def _face_down(game: Row) -> int:
    return game.opening + game.face_down - count(game.face_up)


@inlined
def _is_public(game: Row) -> bool:
    """Whether even player 0's cards are hidden. Such a position lies between tricks, or at the start of the hand."""
    return bool(game.hidden_seats & 1)


@inlined
def _room(game: Row, holder: int) -> int:
    if holder == 0 and not _is_public(game):
        return count(game.hands[0] & ~game.shown)
    return hidden_in_hand(game, holder) if holder < game.players else 1


@inlined
def _may_hold(game: Row, holder: int, cards: Cards) -> Cards:
    if holder == 0:
        lacks = NO_CARDS if game.misread else game.lacks[0]
        return int(cards & ~lacks if _is_public(game) else game.hands[0] & ~game.shown)
    return cards & ~cannot_hold(game, holder) if holder < game.players else cards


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
def count_worlds(position: Rows, with_picks: bool, counts: DealCounts) -> float:
    """How many worlds fit what player 0 has seen. It leaves the position's `counts` filled in."""
    worlds = count_deals(position[0], counts) * (count_picks(position[0]) if with_picks else 1.0)
    for places in range(1, _face_down(position[0]) + 1):  # these can lie in any order
        worlds *= places
    return worlds


@kernel
def list_worlds(positions: Rows, with_picks: bool, owners: Integers, holdings: Integers, taken: Integers) -> int:
    """Write each world's position and holdings while there is room, and return how many worlds there are.

    Each holder in turn tries every set of the cards that the earlier holders left. `taken` is scratch space.
    Without `with_picks`, each way for the cards to lie is listed once, and its hidden picks are left to chance.
    """
    found = 0
    for index in range(len(positions)):
        game = positions[index]
        holders = game.players + _face_down(game)
        left, ways = cards_to_share(game) | game.hands[0] & ~game.shown, int(count_picks(game)) if with_picks else 1
        holder, arriving = 0, True
        while holder >= 0:
            if holder == holders:
                for picks in range(0 if left & cannot_hold(game, 0) else ways):
                    if found < len(owners):
                        owners[found], holdings[found, -1] = index, picks if with_picks else AT_RANDOM
                        for each in range(holders):
                            shown = game.hands[each] & game.shown if each < game.players else NO_CARDS
                            holdings[found, each] = taken[each] | shown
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
        left, top = cards_to_share(game), game.cards - hidden_in_stock(game)
        for player in range(game.players):
            game.hands[player] = holdings[index, player]
            left &= ~game.hands[player]
        for depth in range(game.cards - top):
            card = lowest(holdings[index, game.players + depth] if depth < _face_down(game) else left)
            game.deal[top + depth], left = card, left & ~just(card)
        game.stream = stream_for(game.seed, index)
        set_picks(game, holdings[index, -1])

        is_at_start = _is_public(game) and not game.tricks_done
        complete_world(game)
        if is_at_start:  # only now is it known who holds the opening card
            start_hand(game)


@kernel
def restart(games: Rows, player: int) -> None:
    """Put each row back to the start of its hand, with only this player's cards known, or NOBODY's."""
    for index in range(len(games)):
        game = games[index]
        foresee(game, game)
        restart_hand(game, max(player, 0), NO_CARDS if player == NOBODY else dealt_hand(game, player))


@kernel
def replay(games: Rows, later: Rows, owners: Integers, player: int, tricks: int, choices: Integers) -> None:
    """Make `choices[i]`, unless it is NO_CHOICE. Then `follow` the moves of `later[owners[i]]`, and note the next."""
    for index in range(len(games)):
        if choices[index] != NO_CHOICE:
            play(games[index], choices[index])
        choices[index] = follow(games[index], later[owners[index]], player, tricks)


@kernel
def redeal_all(worlds: Rows, counts: DealCounts) -> None:
    """Redeal copies of one position, each from its own seed."""
    for index in range(len(worlds)):
        world = worlds[index]
        world.stream = stream_for(world.seed, -1)
        determinise(world, counts)
        record_deal(world)


@kernel
def check_moves(worlds: Rows, scratch: Rows, fits: Flags) -> None:
    """Write whether each world's moves were all legal, by making them again from its deal."""
    for index in range(len(worlds)):
        scratch[0] = worlds[index]
        world, game = worlds[index], scratch[0]
        start_hand(game)
        while game.legal and is_legal(game, recall_choice(game, world)):
            play(game, recall_choice(game, world))
        fits[index] = game.played == world.played and (game.turn == world.turn or not world.legal)


@kernel
def redeal_after(worlds: Rows, last_kept: int, key: np.uint64, counts: DealCounts, scratch: Rows) -> None:
    """Keep the hands of the players up to `last_kept`, and deal the other unseen cards again, uniformly.

    The worlds are all of one position. The hidden picks are all drawn again.
    """
    counted_for = -1
    for index in range(len(worlds)):
        forget_passes(worlds[index])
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
        world.stream = rest.stream
        set_picks(world, AT_RANDOM)
        record_deal(world)
