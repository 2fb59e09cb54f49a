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
        names = playthrough.table.description.card_names
        deals = [*playthrough.finished_rows()["deal"][:, : len(names)], playthrough.dealt]
        texts = [" ".join(["deal", *(names[card] for card in deal)]) for deal in deals]
        template = playthrough.log + ("\n{}" if playthrough.player == CHANCE else "")
        return template.format(*texts).lstrip()

    # OpenSpiel calls these three by name.

    def _legal_actions(self, player: int) -> list[int]:
        return self.playthrough.legal_cards() if player == self.playthrough.player else []

    def _action_to_string(self, player: int, action: int) -> str:
        names = self.playthrough.table.description.card_names
        name = names[whole_number("action", action, 0, len(names) - 1)]
        return f"deal {name}" if player == CHANCE else name

    def _apply_action(self, action: int) -> None:
        self.playthrough = self.playthrough.after(action)


def resampled_history(playthrough: Playthrough, history: Sequence[int], player: int, seed: int) -> list[int]:
    """Another history that looks the same to the player. Finished hands have shown every card, so they stay."""
    table, dealt = playthrough.table, playthrough.dealt
    if playthrough.player == TERMINAL:
        return list(history)
    if playthrough.player == CHANCE:
        deal = playthrough.dealing.in_order(np.random.default_rng(seed).permutation(table.setup.cards).tolist())
        return [*history[: len(history) - len(dealt)], *deal[: len(dealt)]]
    row = playthrough.rows()[0]
    observations, _ = playthrough.view(player)
    deal = _deal_of(world_for(table, observations[0], seed), player)
    # The face-up cards keep the order in which they were turned up.
    stock = table.num_players * table.setup.hand_size
    shown = slice(stock, stock + len(members(row["face_up"])))
    deal[shown] = dealt[shown]
    deal_end = len(history) - len(_moves_of(row))
    return [*history[: deal_end - len(deal)], *deal, *history[deal_end:]]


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
    if hands_done:
        rows["totals"] = world["totals"]
        rows["totals"][0, :players] = np.roll(world["totals"][:players], observer)
    return new_game.restarted(rows), [*new_game.dealing.in_order(_deal_of(world, observer)), *_moves_of(world)]


def _moves_of(world: Row) -> list[int]:
    moves = np.empty(world["cards"], np.int64)
    return list(moves[: kernels.list_moves(np.array([world, world]), moves)].tolist())


def world_for(table: Table, observation: ArrayLike, seed: int | None) -> Row:
    """One way in which the unseen cards could lie, with the observer as player 0. Any length of game will do."""
    world: Row = sample_worlds(table.rebuild(np.asarray(observation)[np.newaxis]), 1, seed)[0]
    return world


def _deal_of(world: Row, observer: int) -> list[int]:
    """The deal that a world began with, turned so that its player 0 is `observer`."""
    players = int(world["players"])
    hands = np.roll((world["hands"] | world["played_by"])[:players], observer)
    stock = world["deal"][players * int(world["hand_size"]) : world["cards"]]
    return [card for hand in hands for card in members(hand)] + list(stock.tolist())
