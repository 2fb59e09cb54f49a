"""The exact solvers beside OpenSpiel's, which are written in C++."""

from functools import partial
from itertools import permutations

import numpy as np

import glt_env

from .results import Comparison, Reading, Result
from .timing import Effort, Work, race

PEER_GAME = "liars_dice"
ITERATIONS = 200
UNIT = "histories/s"
SUITS, PLAYERS = (2, 3, 4), 3


def solvers(effort: Effort) -> Result:
    """CFR and NashConv on one core: three players with nine cards, beside OpenSpiel's C++ `liars_dice`.

    The two games are of like size. A history is any node of the tree after the deal, forced moves and endings included.
    An iteration of CFR counts each history once, although ours makes three passes and theirs two. Our time for CFR is
    a whole call of `solve`, with building the tree; theirs leaves out making the solver. NashConv is of uniform play.
    """
    ours, theirs = _our_histories(), _peer_histories()
    rates = race(
        {
            "glt-env solve": partial(_our_cfr, ours),
            f"OpenSpiel CFR+, {PEER_GAME}": partial(_peer_cfr, theirs),
            "glt-env nash_conv": partial(_our_nash_conv, ours),
            f"OpenSpiel nash_conv, {PEER_GAME}": partial(_peer_nash_conv, theirs),
        },
        effort,
    )
    cfr, peer_cfr, nash_conv, peer_nash_conv = (Reading(rate.label, rate.values, UNIT) for rate in rates)
    notes = [f"The trees have {ours:,} histories in glt-env and {theirs:,} in {PEER_GAME}."]
    return Result([Comparison(cfr, peer_cfr), Comparison(nash_conv, peer_nash_conv)], notes)


def _our_cfr(histories: int) -> Work:
    while True:
        glt_env.solve(ITERATIONS, num_players=PLAYERS, suits=SUITS, progress=False)
        yield ITERATIONS * histories


def _our_nash_conv(histories: int) -> Work:
    while True:
        glt_env.nash_conv("random", num_players=PLAYERS, suits=SUITS, progress=False)
        yield histories


def _peer_cfr(histories: int) -> Work:
    import pyspiel

    solver = pyspiel.CFRPlusSolver(pyspiel.load_game(PEER_GAME))
    while True:
        solver.evaluate_and_update_policy()
        yield histories


def _peer_nash_conv(histories: int) -> Work:
    import pyspiel

    game = pyspiel.load_game(PEER_GAME)
    policy = pyspiel.UniformRandomPolicy(game)
    while True:
        pyspiel.nash_conv(game, policy)
        yield histories


def _our_histories() -> int:
    """Play every deal out in every way."""
    cards, hand_size = sum(SUITS), sum(SUITS) // PLAYERS
    holders = set(permutations([card // hand_size for card in range(cards)]))
    starts = [{"deals": [np.argsort(holder, kind="stable")]} for holder in holders]
    games = glt_env.batch_env(len(starts), num_players=PLAYERS, suits=SUITS, num_hands=1, autoreset=False)
    masks, histories = games.reset(seed=0, options=starts).action_mask, len(starts)
    while masks.any():
        parents, actions = masks.nonzero()
        games = games[parents]
        masks = games.step(actions).action_mask
        histories += len(games)
    return histories


def _peer_histories() -> int:
    import pyspiel

    histories, pending = 0, [pyspiel.load_game(PEER_GAME).new_initial_state()]
    while pending:
        state = pending.pop()
        histories += not state.is_chance_node()
        pending += map(state.child, state.legal_actions())
    return histories
