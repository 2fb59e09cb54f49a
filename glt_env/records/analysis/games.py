"""`analyse`: have a search agent value every decision in some records."""

import operator
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

import numpy as np

from ..._checks import as_integer, checked_seed, whole_number
from ..._jobs import map_in_threads, progress_bar
from ..._seeds import derive_seed
from ...agents.base import threads_for, users_code
from ...agents.factory import AgentLike, agent_at
from ...agents.search.base import SearchAgent
from ...display import words
from ...display.scene import PHASES
from ...engine.arrays import Floats, Integers
from ...engine.row import PLAYING
from ...envs.simulator import Simulator
from ...games.table import Table
from ...networks.shipped import NoPolicyError, shipped_path
from ...results.intervals import Variance, student_interval
from ..record import GameRecord, Positions, checked_record, positions_of, table_of_record
from .losses import exact_losses, measure_losses
from .results import Analysis, Decision

MAX_SEARCHES = 10_000
DECISIONS_IN_A_TASK = 8


def analyse(
    records: GameRecord | Iterable[GameRecord],
    agent: AgentLike | None = None,
    *,
    players: Collection[str | int] | None = None,
    searches: int = 8,
    seed: int | None = 0,
    threads: int | None = None,
    progress: bool = True,
) -> Analysis:
    """Find how many points each decision in the records lost, judged only by what its player could see.

    Up to `searches // 2` searches look for a better card than the one played. Then `searches` fresh ones measure what
    that card gains, so that a card which merely looked best by chance is not reported as a gain.

    Args:
        records: one record or many. They may be unfinished, and from different tables.
        agent: the search agent that values the cards: "expert", "pimc" or "ismcts", with any options. A card's value is
            the margin for the hand if everyone then plays as that search assumes. Passes and bids are valued likewise.
            By default it is "expert", or "pimc" if any of the tables has no shipped policy. With
            "pimc:exact=true,peek=true" the judge sees all the cards, and judges only their play, double dummy.
        players: analyse only these players, each given by a name in the records or by a seat number.
        searches: four times as many halve each interval, and take about four times as long.
        seed: fixes the searches' random choices.
        threads: all the cores by default. It changes no result.
        progress: show a progress bar on a terminal.
    """
    games = [records] if isinstance(records, GameRecord) else [checked_record(record) for record in records]
    if not games:
        raise ValueError("there are no records to analyse")
    searches = whole_number("searches", searches, 2, MAX_SEARCHES)
    seats = _chosen_seats(games, players)
    tables = [table_of_record(record) for record in games]
    agent = default_search(set(tables)) if agent is None else agent
    searchers = {table: search_agent(agent, table) for table in dict.fromkeys(tables)}
    workers = threads_for(searchers.values(), threads)

    judge = next(iter(searchers.values()))
    only_cards = judge._is_double_dummy

    hands: Counter[str] = Counter()
    total = 0
    for record, chosen in zip(games, seats, strict=True):
        positions = positions_of(record)
        hands.update([record.agents[seat] for seat in chosen] * len(set(positions.hands)))
        total += len(_decisions_of(positions, chosen, only_cards))

    cancelled, seed = threading.Event(), checked_seed(seed)

    def tasks() -> Iterator[Callable[[], list[Decision]]]:
        """A few decisions of one game each. How they are split does not depend on the threads, so no result does."""
        for game, record in enumerate(games):
            positions = positions_of(record)
            moves = _decisions_of(positions, seats[game], only_cards)
            for start in range(0, len(moves), DECISIONS_IN_A_TASK):
                own_seed = derive_seed(seed, f"analysis of game {game}", start)
                searcher = searchers[tables[game]]._with_seed(own_seed, cancelled)
                part = moves[start : start + DECISIONS_IN_A_TASK]
                yield partial(_judge, game, record, part, positions.before.take(part), searcher, searches)

    decisions: list[Decision] = []
    with progress_bar("Analysing", total, progress) as advance:
        # The first task may have to compile, which Ctrl-C can interrupt only on the main thread.
        waiting = tasks()
        first = [task() for task in islice(waiting, 1)]
        for judged in chain(first, map_in_threads(operator.call, waiting, workers, cancelled)):
            decisions += judged
            advance(len(judged))
    return Analysis(judge.name, searches, len(games), dict(hands), tuple(decisions), judge.peek)


def default_search(tables: Iterable[Table]) -> str:
    try:
        for table in tables:
            shipped_path(table)
    except NoPolicyError:
        return "pimc"
    return "expert"


def search_agent(spec: AgentLike, table: Table) -> SearchAgent:
    agent = agent_at(table, spec)
    if not isinstance(agent, SearchAgent):
        raise ValueError(f"{agent.name} does not search, so it cannot value cards. Use expert, pimc or ismcts.")
    return agent


def _decisions_of(positions: Positions, seats: list[int], only_cards: bool) -> Integers:
    """The moves at which those seats had more than one legal action."""
    _, masks = positions.before.observe()
    is_wanted = np.isin(positions.players, seats) & ((positions.before.rows["phase"] == PLAYING) | (not only_cards))
    return np.flatnonzero((masks.sum(axis=1) > 1) & is_wanted)


def _judge(
    game: int, record: GameRecord, moves: Integers, positions: Simulator, searcher: SearchAgent, searches: int
) -> list[Decision]:
    """The verdicts on some moves of a record, given the position before each of them."""
    table, names = positions.table, positions.table.action_names
    observations, masks = positions.observe()
    views = table.rebuild(observations)

    def search(rows: Integers) -> Floats:
        if searcher.peek:
            return searcher._peeked_values(positions.rows.take(rows))
        with users_code(searcher):
            values = np.array(searcher.action_values(observations[rows], masks[rows]), np.float64)
        if np.isnan(values[masks[rows] == 1]).any():
            raise ValueError(f"{searcher.name} did not try every legal card. Give it a larger search.")
        return values

    played = np.array(record.moves)[moves]
    losses = exact_losses(search, played) if searcher._is_double_dummy else measure_losses(search, played, searches)
    return [
        Decision(
            game=game,
            move=move,
            hand=int(row["hands_done"]) + 1,
            trick=int(row["tricks_done"]) + 1 if row["phase"] == PLAYING else 0,
            phase=PHASES[int(row["phase"])],
            player=int(row["turn"]),
            name=record.agents[row["turn"]],
            position=words.describe(table, view),
            played=names[record.moves[move]],
            better=None if loss.better is None else names[loss.better],
            loss=loss.points,
            loss_ci=student_interval(
                loss.points, [Variance(loss.standard_error**2, searches - 1)] * (loss.standard_error > 0)
            ),
            standard_error=loss.standard_error,
            apparent_loss=loss.apparent,
            values={names[card]: float(loss.values[card]) for card in np.flatnonzero(~np.isnan(loss.values))},
        )
        for move, row, view, loss in zip(moves.tolist(), positions.rows, views[:, None], losses, strict=True)
    ]


def _chosen_seats(records: Sequence[GameRecord], players: Collection[str | int] | None) -> list[list[int]]:
    """The seats to analyse in each record."""
    if players is None:
        return [list(range(len(record.agents))) for record in records]
    if isinstance(players, str) or not isinstance(players, Collection) or len(players) == 0:
        raise ValueError(f"players must be a list of one or more names or seat numbers, not {players!r}")
    players = list(players)
    names = dict.fromkeys(name for record in records for name in record.agents)
    most_seats = max(len(record.agents) for record in records)
    for player in players:
        if not (player in names if isinstance(player, str) else as_integer(player) in range(most_seats)):
            raise ValueError(
                f"the records have no player {player!r}. Give a seat from 0 to {most_seats - 1}, "
                f"or one of the names {', '.join(map(repr, names))}."
            )
    return [
        [seat for seat, name in enumerate(record.agents) if seat in players or name in players] for record in records
    ]
