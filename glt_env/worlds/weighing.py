"""How likely each world is, given how the other players have played this hand: Bayes' rule.

Weighing worlds by a model of the others follows Rebstock et al. (2019), arXiv:1905.10911.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from ..engine.arrays import Floats, Integers
from ..engine.row import DISCARDING, NO_CHOICE, PASSING, Rows
from ..games.table import Table
from . import kernels
from .grouping_kernels import distinct
from .listing import Worlds, count_worlds, list_worlds
from .sampling import deal_counts, fit_the_play, joined_rows, need_checking, sample_worlds
from .strategies import QUESTIONS_AT_ONCE, Strategy, ask, tempered

TRUST_IN_MODELS = 0.7
"""How far the models correct worlds that were drawn from learned beliefs: 0 is not at all, and 1 is wholly.

The beliefs know about hidden discards and passes, and the models about cards that go together, so a mean does best.
"""


@dataclass(frozen=True)
class OpponentModel:
    """One account of how the other players have chosen. All of them are taken to keep to it for a whole hand."""

    strategy: Strategy
    noise: float = 0.0
    """The share of their choices that are taken to be uniformly random, so that no world is ruled out."""
    temperature: float = 1.0
    prior: float = 1.0
    """How likely the model is before any move has been seen, in proportion to the other models."""
    partner: "OpponentModel | None" = None
    """The model of player 0's partners, if they are not like the rest."""

    def of_player(self, position: Rows, player: int) -> Self:
        return cast(Self, self.partner) if self.partner and _is_a_partner(position, player) else self


def _is_a_partner(position: Rows, player: int) -> bool:
    """Of player 0. Without fixed teams, those who play against a declarer are partners."""
    row = position[0]
    has_contract = "declarer" in (position.dtype.names or ()) and row["declarer"] >= 0
    if has_contract and row["num_teams"] == row["players"]:
        return bool(row["declarer"] not in (0, player) or player == 0)
    return bool(player % row["num_teams"] == 0)


def weigh(worlds: Worlds, models: Sequence[OpponentModel], players: Iterable[int]) -> Floats:
    """[worlds, models]: each model's prior, times the chance that these players would have played as they did."""
    weights = np.full((len(worlds), len(models)), [model.prior for model in models])
    for player in players:
        weights *= _likelihoods(worlds, models, player)
    return weights


def posterior(worlds: Worlds, model: OpponentModel) -> Floats:
    """[worlds]: player 0's beliefs. They sum to 1 in each position, or to 0 where the model explains no world."""
    in_doubt = np.flatnonzero(np.bincount(worlds.owners)[worlds.owners] > 1)
    weights = np.ones(len(worlds))
    weights[in_doubt] = weigh(worlds[in_doubt], [model], range(1, worlds.table.num_players))[:, 0]
    totals = np.bincount(worlds.owners, weights)[worlds.owners]
    return np.asarray(np.divide(weights, totals, out=weights, where=totals > 0))


def believe(
    table: Table,
    position: Rows,
    models: Sequence[OpponentModel],
    most: int,
    random: np.random.Generator,
    where: Floats | None = None,
) -> tuple[Rows, Floats]:
    """Player 0's beliefs about one position: some worlds, and the probability of each [world, model].

    They are exact if at most `most` worlds fit. Otherwise they are that many weighted draws, made uniformly or by the
    learned weights `where`.
    """
    others = range(1, table.num_players)
    if count_worlds(position) <= most:
        listed = list_worlds(table, position)
        weights = weigh(listed, models, others)
        return listed.rows(), weights / weights.sum()
    rows = sample_worlds(position, most, int(random.bit_generator.random_raw()), where)
    of_worlds, of_models = np.ones(most), weigh(Worlds.drawn(table, position, rows), models, players=())
    counts = deal_counts(position, where)
    # Few draws fit every player at once. But a player's choices depend on no other hand, so settle one hand at a time:
    # weigh by that player's moves, resample, and deal the remaining cards again.
    for player in others:
        of_models *= _likelihoods(Worlds.drawn(table, position, rows), models, player)
        evidence = of_models.sum(axis=1)
        of_models /= np.where(evidence, evidence, 1)[:, None]
        # The learned weights have already counted these moves once, so they are divided out.
        of_worlds *= evidence if where is None else (evidence / _weight_of(rows, player, where)) ** TRUST_IN_MODELS
        places_left = table.num_players - 1 - player + (table.setup.face_down + table.setup.hidden_stock > 0)
        if places_left > 1:
            kept = resample(of_worlds, most, random)
            rows, of_worlds, of_models = rows.take(kept), np.ones(most), of_models[kept]
            key = np.uint64(random.bit_generator.random_raw())
            before = rows.take(np.arange(most)) if need_checking(position) else None
            kernels.redeal_after(rows, player, key, counts, table.rows(1))
            if before is not None:  # a Metropolis step: a deal that does not fit leaves its world as it was
                rows = joined_rows([before, rows]).take(np.arange(most) + most * fit_the_play(rows))
    return rows, of_models * (of_worlds / of_worlds.sum())[:, None]


def _weight_of(worlds: Rows, player: int, where: Floats) -> Floats:
    """[worlds]: the product of the weights of the player's cards."""
    held = worlds["hands"][:, player, None] >> np.arange(where.shape[1]) & 1
    return np.asarray(np.exp(held @ np.log(where[player])))


def card_locations(
    table: Table, position: Rows, models: Sequence[OpponentModel | None], most: int, seed: int
) -> Floats:
    """[other players, cards]: the probability that each holds each card. It is exact if at most `most` worlds fit.

    `models` are the other players', clockwise. The moves of one with None show only what the rules imply.
    """
    is_exact = count_worlds(position) <= most
    worlds = (
        list_worlds(table, position) if is_exact else Worlds.drawn(table, position, sample_worlds(position, most, seed))
    )
    weights = np.ones(len(worlds))
    for player, model in enumerate(models, 1):
        weights *= _likelihoods(worlds, [model], player)[:, 0] if model else 1
    held = (worlds.hands()[:, 1:, None] >> np.arange(table.setup.cards)) & 1
    return np.asarray(np.average(held, axis=0, weights=weights))


def resample(weights: Floats, count: int, random: np.random.Generator) -> Integers:
    """`count` indices, in proportion to the weights, by systematic resampling."""
    cumulative = weights.cumsum()
    points = (np.arange(count) + random.random()) / count * cumulative[-1]
    return np.asarray(np.minimum(cumulative.searchsorted(points, side="right"), len(weights) - 1))


def _likelihoods(worlds: Worlds, models: Sequence[OpponentModel], player: int) -> Floats:
    """[worlds, models]. A player's choices depend on no other hand, so each distinct hand is replayed only once."""
    models = [model.of_player(worlds.positions, player) for model in models]
    differ_in_picks = (worlds.table.setup.widow or worlds.positions["pass_offset"].any()) and not worlds.are_drawn
    hand_of_world, firsts = distinct(
        np.arange(len(worlds)) if differ_in_picks else worlds.owners, worlds.hands()[:, player]
    )
    chances = np.ones((len(firsts), len(models)))
    for start in range(0, len(firsts), QUESTIONS_AT_ONCE):
        part = slice(start, start + QUESTIONS_AT_ONCE)
        choices: Iterable[_Choices] = _past_choices(worlds[firsts[part]], player, chances[part])
        # Each call to a strategy has a cost of its own. Asking move by move pays only if that can rule hands out.
        if all(model.noise for model in models) and (choices := list(choices)):
            choices = [_joined(choices)]
        for hands, rows, actions in choices:
            np.multiply.at(chances[part], hands, _chances_of(actions, worlds.table, rows, models))
    return chances[hand_of_world]


_Choices = tuple[Integers, Rows, Integers]


def _joined(choices: Iterable[_Choices]) -> _Choices:
    worlds, rows, actions = zip(*choices, strict=True)
    return np.concatenate(worlds), joined_rows(rows), np.concatenate(actions)


def _past_choices(worlds: Worlds, player: int, chances: Floats) -> Iterator[_Choices]:
    """Replay the hand from this player's seat. At each of their choices, yield the worlds, their rows and the actions.

    A world is dropped once all its `chances` are zero. Drawn worlds are not weighed by the hidden picks: few
    draws would hit on those that a strategy makes, and the weight would all fall on one world.
    """
    later, rows = worlds.rows(), worlds.rows()
    kernels.restart(rows, player)
    active, choices = np.arange(len(rows)), np.full(len(rows), NO_CHOICE, np.int64)
    while True:
        kernels.replay(rows, later, active, player, worlds.table.setup.hand_size, choices)
        going_on = np.flatnonzero((choices != NO_CHOICE) & chances[active].any(axis=1))
        if not going_on.size:
            return
        active, rows, choices = active[going_on], rows.take(going_on), choices[going_on]
        is_secret = worlds.are_drawn & ((rows["phase"] == PASSING) | (rows["phase"] == DISCARDING))
        if (seen := np.flatnonzero(~is_secret)).size:
            yield active[seen], rows.take(seen), (choices + rows["first_action"])[seen]


def _chances_of(actions: Integers, table: Table, rows: Rows, models: Sequence[OpponentModel]) -> Floats:
    """[rows, models]: the chance that each model would take each row's action."""
    answers = {strategy: ask(strategy, table, rows) for strategy in dict.fromkeys(model.strategy for model in models)}
    chances = np.empty((len(rows), len(models)))
    for index, model in enumerate(models):
        probabilities, legal = answers[model.strategy]
        chosen = tempered(probabilities, model.temperature)[np.arange(len(rows)), actions]
        chances[:, index] = (1 - model.noise) * chosen + model.noise / legal.sum(axis=1)
    return chances
