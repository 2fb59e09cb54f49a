"""One ply of a game tree: listing the moves of many rows, and making them."""

from ..engine.arrays import Floats, Integers
from ..engine.cards import NO_CARDS, below, count, highest, holds, lowest, without_lowest
from ..engine.jit import compiled, kernel
from ..engine.row import PLAYING, Row, Rows
from ..engine.tricks import is_picking
from ..games.flow import margin, play


@kernel
def list_moves(
    games: Rows, groups: Integers, parents: Integers, cards: Integers, ranks: Integers, splits: Integers
) -> None:
    """Write every legal move's row, its choice, the choice's place among the legal ones, and the move's group.

    The rows of a group are adjacent. Moves share a group if their rows do and they look the same to the others: they
    are the same card or bid, or any hidden picks.
    """
    start = move = split = 0
    while start < len(games):
        end, playable = start, NO_CARDS
        while end < len(games) and groups[end] == groups[start]:
            playable |= games[end].legal
            end += 1
        while playable:
            card, playable = lowest(playable), without_lowest(playable)
            for index in range(start, end):
                if holds(games[index].legal, card):
                    parents[move], cards[move], splits[move] = index, card, split
                    ranks[move] = count(games[index].legal & below(card))
                    move += 1
            split += not is_picking(games[start])
        start, split = end, split + 1


@compiled
def _play_out(game: Row, high_players: int) -> None:
    """Finish the hand. The seats in this bit mask play their highest legal card, and the others their lowest."""
    while game.legal:
        is_high = False
        for seat in range(game.players):  # the player on turn may be choosing for the dummy
            is_high |= holds(high_players, seat) and game.hands[seat] & game.legal != 0
        play(game, highest(game.legal) if is_high else lowest(game.legal))


@compiled
def _margin_is_settled(game: Row, scratch: Rows) -> bool:
    """Whether player 0's margin is the same however the last two tricks are played. Nobody holds over two cards."""
    choosers = 0
    for player in range(game.players):
        if count(game.hands[player]) > 1:
            choosers |= 1 << player
    high_players, first = choosers, 0.0
    while True:
        scratch[0] = game
        _play_out(scratch[0], high_players)
        result = margin(scratch[0], 0)
        if high_players == choosers:
            first = result
        if result != first or not high_players:
            return result == first
        high_players = (high_players - 1) & choosers  # the next subset


@kernel
def make_moves(games: Rows, cards: Integers, cut_short: bool, scratch: Rows, ended: Integers, margins: Floats) -> int:
    """Make a choice in each row. Nobody has a choice in the last trick, so a row that reaches it plays to the end.

    With `cut_short`, so does a row in the trick before, if no choice that is left can change player 0's margin.
    Lists the rows that ended and their margins [rows, players], and returns how many they are.
    """
    found = 0
    for index in range(len(games)):
        game = games[index]
        play(game, cards[index])
        tricks_left = game.num_tricks - game.tricks_done
        if game.phase != PLAYING:
            continue
        if tricks_left < 2 or (cut_short and tricks_left == 2 and _margin_is_settled(game, scratch)):
            _play_out(game, 0)
            ended[found] = index
            for player in range(game.players):
                margins[found, player] = margin(game, player)
            found += 1
    return found
