"""OpenSpiel's `State`, as a thin layer over a playthrough, and states that fit what one player has seen."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyspiel
from numpy.typing import ArrayLike

from ..._checks import whole_number
from ...engine.cards import members
from ...engine.row import Row
from ...games.table import Table
from ...worlds.sampling import sample_worlds
from .. import kernels
from .playthrough import CHANCE, TERMINAL, Playthrough


class SpielState(pyspiel.State):  # type: ignore[misc]
    """Everything is paid when the game ends.

    OpenSpiel's learners see only their own turns and the last step, so they would miss most rewards paid after a hand.
    """

    def __init__(self, game: pyspiel.Game, start: Playthrough, actions: Iterable[int] = ()) -> None:
        super().__init__(game)
        self.playthrough = start
        for action in actions:
            self.apply_action(action)

    def current_player(self) -> int:
        return self.playthrough.player

    def is_terminal(self) -> bool:
        return self.playthrough.player == TERMINAL

    def returns(self) -> list[float]:
        totals = self.playthrough.totals
        return list(totals) if self.is_terminal() else [0.0] * len(totals)

    def rewards(self) -> list[float]:
        return self.returns()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        playthrough = self.playthrough
        return playthrough.dealing.outcomes(playthrough.dealt) if playthrough.player == CHANCE else []

    def resample_from_infostate(self, player_id: int, rng: Callable[[], float]) -> "SpielState":
        """A state that the player cannot tell from this one, with the unseen cards redealt uniformly."""
        player = whole_number("player_id", player_id, 0, self.num_players() - 1)
        history = resampled_history(self.playthrough, self.history(), player, seed=int(rng() * 2**53))
        return SpielState(self.get_game(), self.playthrough.restarted(), history)

    def __str__(self) -> str:
        """The whole position, hidden cards included."""
        playthrough = self.playthrough

        def all_cards(row: Row) -> str:
            picks = [playthrough.picks(row, player) for player in range(self.num_players())]
            deal = playthrough.names(row["deal"][: playthrough.dealing.size])
            return ", passing ".join([f"deal {deal}", *filter(None, picks)])

        dealing = f"\ndeal {playthrough.names(playthrough.dealt)}" if playthrough.player == CHANCE else ""
        return (playthrough.lines(all_cards) + dealing).strip()

    # OpenSpiel calls these three by name.

    def _legal_actions(self, player: int) -> list[int]:
        return self.playthrough.legal_actions() if player == self.playthrough.player else []

    def _action_to_string(self, player: int, action: int) -> str:
        names = self.playthrough.table.action_names
        name = names[whole_number("action", action, 0, len(names) - 1)]
        return f"deal {name}" if player == CHANCE else name

    def _apply_action(self, action: int) -> None:
        self.playthrough = self.playthrough.after(action)


def resampled_history(playthrough: Playthrough, history: Sequence[int], player: int, seed: int) -> list[int]:
    """Another history that looks the same to the player. Finished hands bear on nothing, so they stay."""
    table, dealt = playthrough.table, playthrough.dealt
    if playthrough.player == TERMINAL:
        return list(history)
    if playthrough.player == CHANCE:
        deal = playthrough.dealing.in_order(np.random.default_rng(seed).permutation(table.setup.cards).tolist())
        return [*history[: len(history) - len(dealt)], *deal[: len(dealt)]]
    row = playthrough.rows()[0]
    observations, _ = playthrough.view(player)
    world = world_for(table, observations[0], seed)
    deal, moves = _deal_of(world, player)[: len(dealt)], _moves_of(world, table)
    # The face-up cards keep the order in which they were turned up.
    stock = table.num_players * table.setup.hand_size
    shown = slice(stock, stock + len(members(row["face_up"])))
    deal[shown] = dealt[shown]
    return [*history[: len(history) - len(moves) - len(deal)], *deal, *moves]


def history_of(world: Row, new_game: Playthrough) -> tuple[Playthrough, list[int]]:
    """A start, and the actions from there to the world's position. A game with too few hands starts with that one."""
    table, players = new_game.table, new_game.table.num_players
    if not world["hands_left"]:
        raise ValueError("this observation is of a finished game, so there is no turn to take")
    hands_left = min(int(world["hands_left"]), table.num_hands)
    hands_done = table.num_hands - hands_left
    dealer = (hands_done - 1) % players
    # An observation counts seats from the observer's, so the dealer tells which player that is.
    observer = (dealer - int(world["dealer"])) % players
    rows = new_game.rows()
    rows["hands_done"], rows["hands_left"], rows["dealer"] = hands_done, hands_left, dealer
    rows["number"], rows["pass_cycle"] = world["number"], world["pass_cycle"]
    if hands_done:
        rows["totals"] = world["totals"]
        rows["totals"][0, :players] = np.roll(world["totals"][:players], observer)
    deal = new_game.dealing.in_order(_deal_of(world, observer))
    return new_game.restarted(rows), [*deal, *_moves_of(world, table)]


def _moves_of(world: Row, table: Table) -> list[int]:
    moves = np.empty(table.setup.players * (table.setup.pass_cards + 1 + table.setup.hand_size), np.int64)
    return list(moves[: kernels.list_moves(np.array([world, world]), moves)].tolist())


def world_for(table: Table, observation: ArrayLike, seed: int | None) -> Row:
    """One way in which the unseen cards could lie, with the observer as player 0. Any length of game will do."""
    world: Row = sample_worlds(table.rebuild(np.asarray(observation)[np.newaxis]), 1, seed)[0]
    return world


def _deal_of(world: Row, observer: int) -> list[int]:
    """The deal that a world began with, turned so that its player 0 is `observer`."""
    deal, hands = world["deal"][: world["cards"]].tolist(), int(world["players"]) * int(world["hand_size"])
    return [*np.roll(deal[:hands], observer * int(world["hand_size"])).tolist(), *deal[hands:]]
