"""One ply of a game tree: listing the moves of many rows, and making them."""

from ..games.core.cards import NO_CARDS, below, count, holds, lowest, without_lowest
from ..games.core.jit import kernel
from ..games.core.row import Games
from ..games.flow import margin, play
from .models import Floats, Integers


@kernel
def list_moves(
    games: Games, groups: Integers, parents: Integers, cards: Integers, ranks: Integers, splits: Integers
) -> None:
    """Write every legal move's row, its card, the card's place among the legal ones, and the move's group.

    The rows of a group are adjacent. Moves share a group if their rows do and they play the same card.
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
            split += 1
        start = end


@kernel
def make_moves(games: Games, cards: Integers, ended: Integers, margins: Floats) -> int:
    """Play a card in each row. Nobody has a choice in the last trick, so a row that reaches it plays to the end.

    Lists those rows and their margins [rows, players], and returns how many they are.
    """
    found = 0
    for index in range(len(games)):
        game = games[index]
        play(game, cards[index])
        if game.tricks_done < game.hand_size - 1:
            continue
        while game.legal:
            play(game, lowest(game.legal))
        ended[found] = index
        for player in range(game.players):
            margins[found, player] = margin(game, player)
        found += 1
    return found
