"""What agents have to say about each move: a policy's probabilities, a search's values, and the mover's beliefs."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._jobs import progress_bar
from ...agents.search.base import SearchAgent
from ...records.analysis.games import analyse
from ...records.analysis.locations import card_locations
from ...records.analysis.results import Decision
from ...records.record import GameRecord, Positions
from .frames import Frame


@runtime_checkable
class GivesProbabilities(Protocol):
    """A `Policy`, or a user's own object with the same method."""

    def probabilities(self, observations: ArrayLike, masks: ArrayLike, /) -> NDArray[np.floating]: ...


def move_notes(
    record: GameRecord,
    positions: Positions,
    policies: Sequence[GivesProbabilities | None],
    searchers: Sequence[SearchAgent | None],
) -> list[Frame]:
    """The keys to add to each move's frame, given a policy and a search agent for each seat that has one."""
    table, players = positions.before.table, positions.players.tolist()
    observations, masks = positions.before.observe()
    notes: list[Frame] = [{} for _ in record.moves]
    for seat, policy in enumerate(policies):
        moves = [move for move, player in enumerate(players) if player == seat]
        if policy is not None and moves:
            for move, chances in zip(moves, policy.probabilities(observations[moves], masks[moves]), strict=True):
                legal = np.flatnonzero(masks[move]).tolist()
                notes[move]["chances"] = {card: round(float(chances[card]), 4) for card in legal}

    for searcher in dict.fromkeys(filter(None, searchers)):
        seats = [seat for seat, own in enumerate(searchers) if own is searcher]
        for decision in analyse(record, searcher, players=seats).decisions:
            notes[decision.move] |= _verdict(decision, table.description.card_names)

    searched = [move for move, seat in enumerate(players) if searchers[seat]]
    with progress_bar("Weighing the unseen cards", len(searched), show=bool(searched)) as advance:
        for move in searched:
            notes[move]["beliefs"] = _beliefs(positions, move, policies)
            advance(1)
    return notes


def _verdict(decision: Decision, card_names: Sequence[str]) -> Frame:
    note: Frame = {"values": {card_names.index(name): round(value, 2) for name, value in decision.values.items()}}
    if decision.better is not None:
        note["verdict"] = {
            "better": card_names.index(decision.better),
            "loss": round(decision.loss, 2),
            "error": round(decision.loss_ci[1] - decision.loss, 2),
            "mistake": decision.is_mistake,
        }
    return note


def _beliefs(positions: Positions, move: int, policies: Sequence[GivesProbabilities | None]) -> Frame:
    table, mover = positions.before.table, int(positions.players[move])
    others = [(mover + step) % table.num_players for step in range(1, table.num_players)]
    observations, _ = positions.before.take(np.array([move])).observe()
    models = [policy.probabilities if (policy := policies[seat]) else None for seat in others]
    found = card_locations(table, observations[0], models, seed=move)
    return {
        "exact": found.exact,
        "seats": {
            seat: {int(card): round(float(chances[card]), 3) for card in np.flatnonzero(chances)}
            for seat, chances in zip(others, found.chances, strict=True)
        },
    }
