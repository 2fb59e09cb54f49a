"""Playing worlds to the end of the hand, with a policy in player 0's seat and a model in the others."""

import numpy as np

from ...games.core.row import Games
from ...games.table import Table
from ...solvers.grouping_kernels import distinct, views
from ...solvers.models import Floats, Integers, Model, ask
from . import expert_kernels, kernels
from .opponents import Opponents

HEURISTIC_PLAYOUTS = 3
"""For each playout by the network, which takes some thirty times as long."""


def try_cards(table: Table, worlds: Games, styles: Integers, cards: Integers, own: Model, others: Opponents) -> Floats:
    """[worlds, cards]: player 0's margin after each card, with the others playing in each world's style."""
    games, tried = np.repeat(worlds, len(cards)), np.tile(cards, len(worlds))
    by_style = np.array([(style.future_temperature, style.heuristic_share) for style in others.styles])
    temperatures, shares = by_style[styles.repeat(len(cards))].T

    second_opinions = np.zeros((len(games), HEURISTIC_PLAYOUTS))
    if shares.any():
        kernels.heuristic_margins(games, tried, table.rows(1), second_opinions)
    margins = _play_out(table, games, tried, temperatures, own, others.model)
    return np.asarray(margins + shares * (second_opinions.mean(axis=1) - margins)).reshape(len(worlds), len(cards))


def _play_out(table: Table, games: Games, cards: Integers, temperatures: Floats, own: Model, others: Model) -> Floats:
    """[games]: player 0's margin after playing `cards`. The games are worlds of one position, and are used up.

    Player 0 then plays `own`'s likeliest card. The others draw from their model at each game's temperature, with the
    game's own random stream, so that copies of a world meet the same luck whichever card is tried.
    """
    margins, numbers, cards = np.empty(len(games)), np.arange(len(games)), cards.copy()
    while playing := expert_kernels.play_to_a_choice(games, cards, numbers, margins):
        games, cards, numbers = games[:playing], cards[:playing], numbers[:playing]
        # Many worlds look the same to the player on turn, so each view is asked about once.
        is_other = (games["turn"] != 0).astype(np.int64)
        view_of_game, firsts = distinct(is_other, views(games)[0])
        if own is others:
            probabilities = ask(own, table, games.take(firsts))[0]
        else:
            probabilities = np.empty((len(firsts), table.setup.cards))
            for model, rows in ((own, is_other[firsts] == 0), (others, is_other[firsts] == 1)):
                probabilities[rows] = ask(model, table, games.take(firsts[rows]))[0]
        expert_kernels.choose(games, probabilities, view_of_game, temperatures[numbers], cards)
    return margins
