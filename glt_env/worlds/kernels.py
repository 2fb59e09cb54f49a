"""Listing and drawing the ways that hidden cards can lie, and replaying a hand from one player's seat.

A position is a row with its hidden cards left out. Its holders are the players, and then each face-down place of the
stock from the top. A world is a set of cards for each holder, and a number for the picks that were hidden in a pass.
The cards that are left over lie in the part of the stock that is never turned up, which has no order.
"""

import numpy as np

from ..engine.arrays import Integers
from ..engine.cards import NO_CARDS, Cards, count, just, lowest, nth_lowest, without_lowest
from ..engine.chance import stream_for
from ..engine.jit import inlined, kernel
from ..engine.passing import count_passes, dealt_hand, draw_passes, forget_passes, receiver_from, set_passes
from ..engine.redealing import DealCounts, cannot_hold, cards_to_share, count_deals, record_deal, redeal
from ..engine.row import NO_CHOICE, NOBODY, Row, Rows
from ..games.flow import complete_world, determinise, play, start_hand
from ..games.views import follow, restart_hand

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
        return count(game.hands[0])
    return int(game.hand_size - count(game.played_by[holder])) if holder < game.players else 1


@inlined
def _may_hold(game: Row, holder: int, cards: Cards) -> Cards:
    if holder == 0:
        return int(cards & ~game.lacks[0] if _is_public(game) else game.hands[0])
    return cards & ~cannot_hold(game, holder) if holder < game.players else cards


@inlined
def _count_hidden_picks(game: Row) -> float:
    if not (_is_public(game) and game.picks_made):
        return count_passes(game)
    ways = 1.0
    for place in range(game.picks_made):
        ways *= game.hand_size - place % game.pass_cards
    return ways


@inlined
def _set_hidden_picks(game: Row, number: int) -> None:
    if not _is_public(game):
        set_passes(game, number)
        return
    for place in range(game.picks_made):
        giver = place // game.pass_cards
        receiver = receiver_from(game, giver)
        cards = (game.hands[receiver] | game.played_by[receiver]) & ~game.passed[giver]
        number, rank = divmod(number, count(cards))
        game.picks[place] = nth_lowest(cards, rank)
        game.passed[giver] |= just(game.picks[place])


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
    worlds = count_deals(position[0], counts) * count_passes(position[0])
    for places in range(1, _face_down(position[0]) + 1):  # these can lie in any order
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
        left = cards_to_share(game) | game.hands[0]
        holder, arriving = 0, True
        while holder >= 0:
            if holder == holders:
                for picks in range(0 if left & cannot_hold(game, 0) else int(_count_hidden_picks(game))):
                    if found < len(owners):
                        owners[found], holdings[found, -1] = index, picks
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
        left, top = cards_to_share(game), game.players * game.hand_size + count(game.face_up)
        for player in range(game.players):
            game.hands[player] = holdings[index, player]
            left &= ~game.hands[player]
        for depth in range(game.cards - top):
            card = lowest(holdings[index, game.players + depth] if depth < _face_down(game) else left)
            game.deal[top + depth], left = card, left & ~just(card)
        _set_hidden_picks(game, holdings[index, -1])

        is_at_start = _is_public(game) and not game.tricks_done
        complete_world(game)
        if is_at_start:  # only now is it known who holds the opening card
            start_hand(game)


@kernel
def restart(games: Rows, player: int) -> None:
    """Put each row back to the start of its hand, with only this player's cards known, or NOBODY's."""
    for index in range(len(games)):
        game = games[index]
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
def redeal_after(worlds: Rows, last_kept: int, key: np.uint64, counts: DealCounts, scratch: Rows) -> None:
    """Keep the hands of the players up to `last_kept`, and deal the other unseen cards again, uniformly.

    The worlds are all of one position. The hidden picks of a pass are all drawn again.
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
        draw_passes(world)
        record_deal(world)
