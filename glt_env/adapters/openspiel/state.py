"""An OpenSpiel state: one row of our engine, with each card of the deal as a chance node."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pyspiel

from ..._checks import whole_number
from ...envs.aec import Observation
from ...envs.base import observations_of
from ...envs.illegal import refusal
from ...envs.starts import no_deals
from ...envs.worlds import redeal
from ...games.core.bits import Bits
from ...games.core.cards import members
from ...games.core.row import ROW, Game, Games
from ...games.table import Table
from .. import kernels

if TYPE_CHECKING:
    from .game import SpielGame

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones a state by deep-copying its attributes, so they are few and flat."""

    def __init__(self, game: "SpielGame", start: Games | None = None) -> None:
        """`start` is a row whose dealer, totals and hand counts stand in for hands that were played elsewhere."""
        super().__init__(game)
        self._games = _first_row(game._table) if start is None else start.copy()
        self._start = self._games.tobytes()
        self._finished = b""  # each finished hand's row, as that hand ended
        self._dealt = b""  # this hand's deal, so far
        self._log = ""  # what everyone has seen, with a {} for the observer's own cards in each hand
        self._player = CHANCE
        self._rewards = np.zeros(game._table.num_players)
        self._returns = self._rewards.copy()

    def current_player(self) -> int:
        return self._player

    def is_terminal(self) -> bool:
        return self._player == TERMINAL

    def rewards(self) -> list[float]:
        """What the last card played paid. It stands through the deal that follows."""
        return list(self._rewards.tolist())

    def returns(self) -> list[float]:
        return list(self._returns.tolist())

    def chance_outcomes(self) -> list[tuple[int, float]]:
        cards = self._undealt()
        return [(card, 1 / len(cards)) for card in cards]

    def resample_from_infostate(self, player_id: int, rng: Callable[[], float]) -> "SpielState":
        """A state that the player cannot tell from this one, with the unseen cards redealt uniformly."""
        game, seed = self.get_game(), int(rng() * 2**53)
        player = whole_number("player_id", player_id, 0, game.num_players() - 1)
        history, twin = self.history(), SpielState(game, np.frombuffer(self._start, ROW))
        # A finished hand has shown every card, so only the current deal changes.
        if self._player == CHANCE:
            dealt = len(self._dealt)
            history[len(history) - dealt :] = np.random.default_rng(seed).permutation(self._table.setup.cards)[:dealt]
        elif self._player != TERMINAL:
            row = self._games[0]
            moves = sum(len(members(cards)) for cards in row["played_by"][: row["players"]])
            observations, _ = observations_of(game._env._table, self._games, np.array([player], np.int64))
            world = _world(game, observations[0], seed)
            deal, stock = _deal_of(world, player), game._env.steps_per_hand
            shown = slice(stock, stock + len(members(row["face_up"])))
            deal[shown] = self._dealt[shown]  # in the order in which they were turned up
            history[len(history) - moves - len(deal) : len(history) - moves] = deal
        for action in history:
            twin.apply_action(action)
        return twin

    def __str__(self) -> str:
        """The whole position, hidden cards included."""
        names = self._table.description.card_names
        deals = [*self._finished_rows()["deal"][:, : len(names)], self._dealt]
        texts = [" ".join(["deal", *(names[card] for card in deal)]) for deal in deals]
        return (self._log + ("\n{}" if self._player == CHANCE else "")).format(*texts).lstrip()

    def _legal_actions(self, player: int) -> list[int]:
        return members(self._games["legal"][0]) if player == self._player else []

    def _action_to_string(self, player: int, action: int) -> str:
        name = self._table.description.card_names[action]
        return f"deal {name}" if player == CHANCE else name

    def _apply_action(self, action: int) -> None:
        if self._player == TERMINAL:
            raise ValueError("the game is over")
        if self._player == CHANCE:
            self._deal(action)
        else:
            self._play(action)

    @property
    def _table(self) -> Table:
        table: Table = self.get_game()._table
        return table

    def _undealt(self) -> list[int]:
        return [card for card in range(self._table.setup.cards) if card not in self._dealt]

    def _finished_rows(self) -> Games:
        return np.frombuffer(self._finished, ROW).copy()

    def _hands_seen(self) -> Games:
        """A row for each hand that has been dealt in full, the current one included."""
        return np.frombuffer(self._finished + (self._games.tobytes() if self._player >= 0 else b""), ROW).copy()

    def _deal(self, card: int) -> None:
        table = self._table
        if not 0 <= card < table.setup.cards or card in self._dealt:
            raise ValueError(f"card {card} cannot be dealt; the cards left are {self._undealt()}")
        self._dealt += bytes([card])
        if len(self._dealt) < table.setup.cards:
            return
        row = self._games[0]
        row["deal"][: table.setup.cards] = list(self._dealt)
        kernels.begin_hand(self._games)
        self._player = int(row["turn"])
        self._log += f"\nhand {row['hands_done'] + 1}, {{}}:" + _news(table, row, played=0, face_up=0)
        if trump := int(row["trump"]):
            self._log += f" ({table.description.suit_names[table.description.suits.index(trump)]} trump)"

    def _play(self, card: int) -> None:
        table, row = self._table, self._games[0]
        if card < 0 or not int(row["legal"]) >> card & 1:
            raise refusal(table, row, card)
        played, face_up = int(row["played"]) | 1 << card, int(row["face_up"])
        hand_is_over = kernels.play_card(self._games, card)
        self._log += f" {self._player}:{table.description.card_names[card]}" + _news(table, row, played, face_up)
        self._player = int(row["turn"])
        self._rewards[:] = 0
        if hand_is_over:
            self._finished += self._games.tobytes()
            # This shuffles the next hand too, which the chance nodes then deal afresh.
            kernels.settle(self._games, no_deals(table), np.empty(table.num_players), self._rewards)
            self._returns += self._rewards
            self._dealt, self._player = b"", CHANCE if row["hands_left"] else TERMINAL


def state_like(game: "SpielGame", observation: Observation | Bits, seed: int | None) -> SpielState:
    """The observation's hand, redealt and replayed. A game with too few hands starts with that one."""
    table, world = game._table, _world(game, observation, seed)
    if not world["hands_left"]:
        raise ValueError("this observation is of a finished game, so there is no turn to take")
    hands_left = min(int(world["hands_left"]), table.num_hands)
    start = _first_row(table, hands_done=table.num_hands - hands_left)
    # An observation counts seats from the observer's, so the dealer tells which player that is.
    observer = int(start["dealer"][0] - world["dealer"]) % table.num_players
    if hands_left < table.num_hands:
        start["totals"] = world["totals"]
        start["totals"][0, : table.num_players] = np.roll(world["totals"][: table.num_players], observer)
    state = SpielState(game, start)
    for card in _deal_of(world, observer):
        state.apply_action(card)
    row = state._games[0]
    while row["played"] != world["played"]:
        seat = (state.current_player() - observer) % table.num_players
        state.apply_action(members(world["tricks"][row["tricks_done"]] & world["played_by"][seat])[0])
    return state


def _first_row(table: Table, hands_done: int = 0) -> Games:
    games = table.rows(1)
    games["hands_done"], games["hands_left"] = hands_done, table.num_hands - hands_done
    games["dealer"] = (hands_done - 1) % table.num_players
    return games


def _world(game: "SpielGame", observation: Observation | Bits, seed: int | None) -> Game:
    """One way in which the unseen cards could lie, with the observer as player 0."""
    return redeal(observation, game._env, 1, seed=seed)._started()[0]


def _deal_of(world: Game, observer: int) -> list[int]:
    """The deal that a world began with, turned so that its player 0 is `observer`."""
    players = int(world["players"])
    hands = np.roll((world["hands"] | world["played_by"])[:players], observer)
    stock = world["deal"][players * int(world["hand_size"]) : world["cards"]]
    return [card for hand in hands for card in members(hand)] + list(stock.tolist())


def _news(table: Table, row: Game, played: int, face_up: int) -> str:
    """The cards that the rules have turned up (+) or played (*), beyond those already known."""
    names, news = table.description.card_names, ""
    for mark, cards in (("+", int(row["face_up"]) & ~face_up), ("*", int(row["played"]) & ~played)):
        if cards:
            news += "".join(f" {mark}{names[card]}" for card in members(cards))
    return news
