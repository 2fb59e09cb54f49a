"""Playing worlds to the end of the hand, with a policy in player 0's seat and a model in the others."""

import numpy as np

from ...engine.row import Rows
from ...games.table import Table
from ...worlds.grouping_kernels import distinct, views
from ...worlds.models import Floats, Integers, Model, ask
from . import expert_kernels, kernels
from .opponents import Opponents

HEURISTIC_PLAYOUTS = 3
"""For each playout by the network, which takes some thirty times as long."""


def try_cards(table: Table, worlds: Rows, styles: Integers, cards: Integers, own: Model, others: Opponents) -> Floats:
    """[worlds, cards]: player 0's margin after each card, with the others playing in each world's style."""
    games, tried, styles = np.repeat(worlds, len(cards)), np.tile(cards, len(worlds)), styles.repeat(len(cards))
    shares = np.array([style.heuristic_share for style in others.styles])[styles]

    second_opinions, asked = np.zeros(len(games)), np.flatnonzero(shares)
    if asked.size:
        by_playout = np.zeros((len(asked), HEURISTIC_PLAYOUTS))
        kernels.heuristic_margins(games.take(asked), tried[asked], table.rows(1), by_playout)
        second_opinions[asked] = by_playout.mean(axis=1)
    margins = _play_out(table, games, tried, styles, own, others)
    return np.asarray(margins + shares * (second_opinions - margins)).reshape(len(worlds), len(cards))


def _play_out(table: Table, games: Rows, cards: Integers, styles: Integers, own: Model, others: Opponents) -> Floats:
    """[games]: player 0's margin after playing `cards`. The games are worlds of one position, and are used up.

    Player 0 then plays `own`'s likeliest card. The others draw theirs in each game's style, with the game's own random
    stream, so that copies of a world meet the same luck whichever card is tried.
    """
    models = [own, *(model for model in others.models.values() if model is not own)]
    others_model = np.array([models.index(others.models[style.model]) for style in others.styles], np.int64)[styles]
    temperatures = np.array([style.future_temperature for style in others.styles])[styles]
    margins, numbers, cards = np.empty(len(games)), np.arange(len(games)), cards.copy()
    while playing := expert_kernels.play_to_a_choice(games, cards, numbers, margins):
        games, cards, numbers = games[:playing], cards[:playing], numbers[:playing]
        # Many worlds look the same to the player on turn, so each model is asked about a view once.
        movers_model = np.where(games["turn"] == 0, 0, others_model[numbers])
        question_of_game, firsts = distinct(movers_model, views(games)[0])
        probabilities = np.empty((len(firsts), table.setup.cards))
        for number, model in enumerate(models):
            rows = movers_model[firsts] == number
            probabilities[rows] = ask(model, table, games.take(firsts[rows]))[0]
        expert_kernels.choose(games, probabilities, question_of_game, temperatures[numbers], cards)
    return margins
