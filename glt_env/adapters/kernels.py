"""The adapters' calls into compiled code."""

from ..engine.arrays import Integers
from ..engine.chance import scaled, stream_for
from ..engine.history import place_flag
from ..engine.jit import kernel
from ..engine.row import NO_CHOICE, Rows
from ..engine.tricks import hand_is_over
from ..games.catalog import heuristic_choice, recall_choice
from ..games.flow import Deals, PerPlayer, play, settle_hand, start_hand


@kernel
def draw_seats(games: Rows, stream: int, seats: Integers) -> None:
    """Draw a seat for each game from one of its episode's random streams."""
    for index in range(len(games)):
        game = games[index]
        seats[index] = scaled(stream_for(stream_for(game.seed, game.episode), stream), game.players)


@kernel
def play_heuristic(
    games: Rows, deals: Deals, seats: Integers, places: Integers, scratch: PerPlayer, rewards: PerPlayer
) -> None:
    """Let the heuristic play while it is on turn, and add what `seats[i]` is paid to `rewards[i]`.

    Bit k of `places[i]` says that it sits k places clockwise from that seat. `scratch` is [2, players].
    """
    for index in range(len(games)):
        game, seat = games[index], seats[index]
        while game.hands_left and place_flag(game, seat, game.turn) & places[index]:
            play(game, heuristic_choice(game))
            if hand_is_over(game):
                scratch[1, seat] = 0
                settle_hand(game, deals[index if len(deals) > 1 else 0], scratch[0], scratch[1])
                rewards[index] += scratch[1, seat]


# OpenSpiel deals for itself, so it takes one game through a hand in three separate steps.


@kernel
def begin_hand(games: Rows) -> None:
    start_hand(games[0])


@kernel
def make_move(games: Rows, choice: int) -> bool:
    """Make a legal choice. Returns whether that finished the hand."""
    play(games[0], choice)
    return hand_is_over(games[0])


@kernel
def settle(games: Rows, deals: Deals, scores: PerPlayer, rewards: PerPlayer) -> None:
    settle_hand(games[0], deals, scores, rewards)


@kernel
def list_moves(twins: Rows, moves: Integers) -> int:
    """Replay the hand of `twins[0]` in its copy, `twins[1]`. Write the players' moves, and return their number."""
    world, game, number = twins[0], twins[1], 0
    start_hand(game)
    while True:
        choice = recall_choice(game, world)
        if choice == NO_CHOICE:
            return number
        moves[number] = game.first_action + choice
        play(game, choice)
        number += 1
