"""A game record as one web page that needs no network."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import is_list
from .._jobs import progress_bar
from ..agents.base import Agent
from ..agents.factory import AgentLike
from ..agents.search.base import SearchAgent
from ..display.names import seat_names
from ..display.scene import Scene, scene_of
from ..engine.appearance import counted
from ..envs.simulator import OneGame
from ..records.analysis.games import analyse, search_agent
from ..records.analysis.results import Decision
from ..records.record import GameRecord, Positions, checked_record, positions_of, table_of_record
from ..solvers.perfect_information.position import position_of
from ..solvers.perfect_information.solving import for_the_chooser, solved
from ..solvers.perfect_information.state import NULL, TRICKS
from ..worlds.listing import count_worlds
from ..worlds.weighing import OpponentModel, card_locations
from .page import Json, page, scene_json, table_json

MAX_WORLDS = 1000
"""Up to this many worlds are all listed. Of more, this many are drawn."""
NOISE = 0.15
"""The share of a player's cards that are taken to be random, since a person or another agent may be playing."""


@runtime_checkable
class GivesProbabilities(Protocol):
    """A `Policy`, or a user's own object with the same method."""

    def probabilities(self, observations: ArrayLike, masks: ArrayLike, /) -> NDArray[np.floating]: ...


def replay_html(
    record: GameRecord, policies: Agent | Sequence[Agent | None] | None = None, *, search: AgentLike | None = None
) -> str:
    """A self-contained web page that steps through the game. The names in the record are shown, and never loaded.

    Args:
        record: the game, finished or not.
        policies: whose probabilities to show at each move: one policy from `make_agent` for every seat, or a list with
            a policy or None for each. A search agent in a policy's place acts as `search` for that seat.
        search: a search agent, such as "expert" or "pimc". The page then shows each card's value and marks the
            mistakes, as `analyse` finds them. In one seat's view it can also show where the unseen cards probably
            lie, if the other players play like their `policies`.
    """
    table = table_of_record(checked_record(record))
    seated: list[object] = list(policies) if is_list(policies) else [policies] * table.num_players
    if len(seated) != table.num_players:
        raise ValueError(f"give one policy, or one for each of the {table.num_players} players, not {len(seated)}")
    for agent in seated:
        if not isinstance(agent, GivesProbabilities | SearchAgent | None):
            raise ValueError(f"{getattr(agent, 'name', agent)!r} is not a policy: it has no probabilities to show")
    common_searcher = None if search is None else search_agent(search, table)
    searchers = [agent if isinstance(agent, SearchAgent) else common_searcher for agent in seated]
    return replay_page(
        record, [agent if isinstance(agent, GivesProbabilities) else None for agent in seated], searchers
    )


def replay_page(
    record: GameRecord,
    policies: Sequence[GivesProbabilities | None],
    searchers: Sequence[SearchAgent | None],
    names: Sequence[str] | None = None,
    threads: int | None = None,
) -> str:
    """The page, given a policy and a search agent for each seat that has one. `names` replace the agents' own."""
    positions = positions_of(record)
    names = names or seat_names(positions.before.table, record.agents)
    game = {
        "agents": record.agents,
        "policies": [policy and str(getattr(policy, "name", "the policy")) for policy in policies],
        "searchers": [searcher and searcher.name for searcher in searchers],
        "peeks": any(searcher and searcher.peek for searcher in searchers),
        "frames": _frames(record, positions, names, _notes(record, positions, policies, searchers, threads)),
    }
    return page("replay", "Replay", table_json(positions.before.table) | game)


def _frames(record: GameRecord, positions: Positions, names: Sequence[str], notes: Sequence[Json]) -> list[Json]:
    """A frame before each move, with that move's `notes`, and one at the end of each hand."""
    table, rows = positions.before.table, positions.before.rows
    shown: list[Json] = []
    for move, card in enumerate(record.moves):
        before, hand = rows[move : move + 1], int(positions.hands[move])
        shown.append(_frame(scene_of(table, before, names), hand) | {"move": move, "card": card} | notes[move])
        if move in positions.hand_ends:
            shown.append(_frame(scene_of(table, OneGame(table, before).after(card).rows, names, before=before), hand))
    hand = len(record.hand_scores)
    if record.claim is not None:
        scores = ", ".join(f"{score:g} for {name}" for name, score in zip(names, record.hand_scores[0], strict=True))
        status = f"The play stopped here. The declarer took {record.claim} in all. Scores: {scores}."
        shown.append(_frame(scene_of(table, positions.last.rows, names), 0) | {"status": status})
    if not record.finished and hand < len(record.deals):
        shown.append(_frame(scene_of(table, positions.last.rows, names), hand) | {"status": "The record stops here."})
    return shown


def _frame(scene: Scene, hand: int) -> Json:
    """Only the latest trick is drawn, so the page need not carry the rest."""
    done = sum(bool(trick.outcome) for trick in scene.tricks)
    return scene_json(replace(scene, tricks=scene.tricks[-1:], preamble=[])) | {"hand": hand, "tricksDone": done}


def _notes(
    record: GameRecord,
    positions: Positions,
    policies: Sequence[GivesProbabilities | None],
    searchers: Sequence[SearchAgent | None],
    threads: int | None,
) -> list[Json]:
    """For each move: the policy's probabilities, the search's values and the mover's beliefs, if the seat has them."""
    table, players = positions.before.table, positions.players.tolist()
    observations, masks = positions.before.observe()
    notes: list[Json] = [{} for _ in record.moves]
    for seat, policy in enumerate(policies):
        moves = [move for move, player in enumerate(players) if player == seat]
        if policy is not None and moves:
            for move, chances in zip(moves, policy.probabilities(observations[moves], masks[moves]), strict=True):
                legal = np.flatnonzero(masks[move]).tolist()
                notes[move]["chances"] = {card: round(float(chances[card]), 4) for card in legal}

    for searcher in dict.fromkeys(filter(None, searchers)):
        seats = [seat for seat, own in enumerate(searchers) if own is searcher]
        for decision in analyse(record, searcher, players=seats, threads=threads).decisions:
            notes[decision.move] |= _verdict(decision, table.action_names)
            if searcher._is_double_dummy and decision.better:
                notes[decision.move]["cost"] = _cost(positions, decision)

    searched = [move for move, seat in enumerate(players) if (own := searchers[seat]) and not own.peek]
    with progress_bar("Weighing the unseen cards", len(searched), show=bool(searched)) as advance:
        for move in searched:
            notes[move]["beliefs"] = _beliefs(positions, move, policies)
            advance(1)
    return notes


def _verdict(decision: Decision, action_names: Sequence[str]) -> Json:
    note: Json = {"values": {action_names.index(name): round(value, 2) for name, value in decision.values.items()}}
    if decision.better is not None:
        note["verdict"] = {
            "better": action_names.index(decision.better),
            "loss": round(decision.loss, 2),
            "error": round(decision.loss_ci[1] - decision.loss, 2),
            "mistake": decision.is_mistake,
        }
    return note


def _cost(positions: Positions, decision: Decision) -> str:
    """What a card gave away against perfect play, in a player's words."""
    table, names = positions.before.table, positions.before.table.action_names
    position = position_of(table, positions.before.rows[decision.move])
    ends = for_the_chooser(position, solved(table, position))
    lost = max(ends.values()) - ends[names.index(decision.played)]
    parts = (
        [] if position.objective == NULL else [counted(lost, "trick" if position.objective == TRICKS else "card point")]
    )
    if position.hand.declarer >= 0 and max(decision.values.values()) > 0 >= decision.values[decision.played]:
        parts.append("the contract")
    return " and ".join(parts)


def _beliefs(positions: Positions, move: int, policies: Sequence[GivesProbabilities | None]) -> Json:
    table, mover = positions.before.table, int(positions.players[move])
    others = [(mover + step) % table.num_players for step in range(1, table.num_players)]
    observations, _ = positions.before.take(np.array([move])).observe()
    models = [OpponentModel(policy.probabilities, NOISE) if (policy := policies[seat]) else None for seat in others]
    position = table.rebuild(observations)
    locations = card_locations(table, position, models, MAX_WORLDS, seed=move)
    return {
        "exact": count_worlds(position) <= MAX_WORLDS,
        "seats": {
            seat: {int(card): round(float(chances[card]), 3) for card in np.flatnonzero(chances)}
            for seat, chances in zip(others, locations, strict=True)
        },
    }
