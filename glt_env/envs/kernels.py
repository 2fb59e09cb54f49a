"""The environments' calls into compiled code: one a step."""

from ..engine.actions import is_legal, write_legal
from ..engine.arrays import Flags, Integers
from ..engine.bits import Bits
from ..engine.cards import count, lowest
from ..engine.jit import brief_kernel, inlined, kernel
from ..engine.row import Row, Rows
from ..engine.tricks import hand_is_over
from ..games.flow import Deals, PerPlayer, forfeit, play, settle_hand, start_game, start_next_game
from ..games.views import write_state, write_view

# What `step_one` returns, and the action that makes it only write the view.
MOVED, PAID, REFUSED = range(3)
NO_MOVE = -1


@inlined
def _move(game: Row, choice: int, deals: Deals, scores: PerPlayer, rewards: PerPlayer) -> bool:
    """Make a choice, or forfeit if it is illegal. Returns whether that finished a hand."""
    if not is_legal(game, choice):
        forfeit(game, rewards)
        return False
    play(game, choice)
    if not hand_is_over(game):
        return False
    settle_hand(game, deals, scores, rewards)
    return True


@kernel
def start(games: Rows, deals: Deals) -> None:
    for index in range(len(games)):
        start_game(games[index], deals[index if len(deals) > 1 else 0])


@kernel
def restart(games: Rows, deals: Deals, chosen: Flags) -> None:
    for index in range(len(games)):
        if chosen[index]:
            start_next_game(games[index], deals[0])


@kernel
def observe(games: Rows, players: Integers, detail: int, observations: Bits, masks: Bits) -> None:
    """The arrays here and below are flat, so that the last fields of a row are written as fast as the first."""
    at = 0
    for index in range(len(games)):
        game = games[index]
        at = write_view(game, players[index], detail, observations, at)
        write_legal(game, game.legal if game.turn == players[index] else 0, masks, index * game.actions)


@kernel
def states(games: Rows, out: Bits) -> None:
    at = 0
    for index in range(len(games)):
        at = write_state(games[index], out, at)


@brief_kernel
def step_one(
    games: Rows, deals: Deals, action: int, forfeits: bool, detail: int, results: PerPlayer, view: Bits
) -> int:
    """Move in a single game, and write the next player's observation and mask to `view`.

    Returns MOVED; or PAID if `results` now holds scores and rewards; or REFUSED if nothing changed.
    """
    game, outcome = games[0], MOVED
    if action != NO_MOVE:
        choice = action - game.first_action
        if not is_legal(game, choice) and not (forfeits and game.hands_left):
            return REFUSED
        if _move(game, choice, deals[0], results[0], results[1]) or not game.hands_left:
            outcome = PAID
    write_legal(game, game.legal, view, write_view(game, game.turn, detail, view, 0))
    return outcome


@kernel
def step_many(
    games: Rows,
    deals: Deals,
    actions: Integers,
    active: Flags,
    forfeits: bool,
    autoreset: bool,
    skip_forced: bool,
    detail: int,
    observations: Bits,
    masks: Bits,
    players: Integers,
    rewards: PerPlayer,
    done: Flags,
    hand_done: Flags,
    scores: PerPlayer,
    moves: Integers,
) -> int:
    """Move in every active game. Returns -1, or the index of a game whose action was refused before any changed."""
    for index in range(len(games)):
        game = games[index]
        if active[index] and game.hands_left:
            action = actions[index]
            if not (0 <= action < game.actions if forfeits else is_legal(game, action - game.first_action)):
                return index
    at = 0
    for index in range(len(games)):
        game, chosen = games[index], deals[index if len(deals) > 1 else 0]
        for player in range(game.players):
            rewards[index, player] = scores[index, player] = 0
        choice, made, finished = actions[index] - game.first_action, 0, False
        moving = active[index] and game.hands_left > 0
        while moving:
            finished = _move(game, choice, chosen, scores[index], rewards[index])
            made += 1
            moving = skip_forced and not finished and count(game.legal) == 1
            choice = lowest(game.legal)
        moves[index], hand_done[index] = made, finished
        done[index] = not game.hands_left
        if done[index] and autoreset and active[index]:
            start_next_game(game, chosen)
        players[index] = game.turn
        at = write_view(game, game.turn, detail, observations, at)
        write_legal(game, game.legal, masks, index * game.actions)
    return -1
