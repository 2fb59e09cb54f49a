"""The opponents' moves in the vector environment."""

import numpy as np
from numpy.typing import NDArray

from .._checks import integer_array
from ..agents.scripted import HeuristicAgent
from ..envs.illegal import refusal
from ..envs.kernels import Flags, Integers
from ..envs.simulator import Simulator
from ..games.views import Detail
from . import kernels
from .seating import Lineup


class VectorOpponents:
    """Games end at different times, so after a change of opponents each keeps its old ones until it restarts."""

    def __init__(self, num_games: int) -> None:
        self._games_of: dict[Lineup, Flags] = {}
        # The heuristic plays inside compiled code, which spares writing its observations. Bit k stands for place k.
        self._heuristic_places = np.zeros(num_games, np.int64)
        self._others: list[tuple[Lineup, int]] = []

    def take_seats(self, next_lineup: Lineup, starting: Flags) -> None:
        """Seat this lineup in the games that are starting."""
        games_of = {lineup: games & ~starting for lineup, games in self._games_of.items()}
        games_of[next_lineup] = games_of.get(next_lineup, starting) | starting
        self._games_of = {lineup: games for lineup, games in games_of.items() if games.any()}
        self._heuristic_places[:] = 0
        self._others = []
        for lineup, games in self._games_of.items():
            for place, agent in lineup.by_place.items():
                if type(agent) is HeuristicAgent and place in lineup.plain_places:
                    self._heuristic_places[games] |= 1 << place
                else:
                    self._others.append((lineup, place))

    def play(self, simulator: Simulator, seats: Integers, rewards: NDArray[np.float64]) -> None:
        """Play until each game is over or has the learner on turn, and add what the learner is paid to `rewards`."""
        rows, players = simulator.rows, simulator.table.num_players
        has_heuristic = self._heuristic_places.any()
        while True:
            if has_heuristic:
                scratch = np.empty((2, players))
                kernels.play_heuristic(rows, simulator.deals, seats, self._heuristic_places, scratch, rewards)
            if not self._others:
                return
            places = np.where(rows["hands_left"] > 0, (rows["turn"] - seats) % players, 0)
            if not places.any():
                return
            cards = np.zeros(len(rows), np.int64)
            for lineup, place in self._others:
                waiting = np.flatnonzero((places == place) & self._games_of[lineup])
                if waiting.size:
                    cards[waiting] = _cards_of(lineup, place, simulator, waiting)
            step = simulator.step(cards, places > 0, detail=Detail.NONE, reuse=True)
            rewards += step.rewards[np.arange(len(rows)), seats]


def _cards_of(lineup: Lineup, place: int, simulator: Simulator, waiting: NDArray[np.intp]) -> Integers:
    agent, games = lineup.by_place[place], simulator.take(waiting)
    observations, masks = games.observe(detail=Detail.FULL if agent.needs_features else Detail.HISTORY)
    cards = integer_array("an opponent's cards", agent.act_batch(observations, masks), len(waiting))
    legal = (games.rows["legal"] >> cards) & 1  # NumPy shifts by any other number to zero
    if not legal.all():
        first = legal.argmin()
        where = f"In game {waiting[first]}, "
        raise lineup.illegal_card(place, refusal(simulator.table, games.rows[first], cards[first], where))
    return cards
