"""Histories that fit what one player has seen, with the unseen cards dealt at random."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...engine.cards import members
from ...engine.row import Row
from ...games.table import Table
from ...worlds.sampling import sample_worlds
from .playthrough import CHANCE, TERMINAL, Playthrough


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
    moves = sum(len(members(cards)) for cards in row["played_by"][: table.num_players])
    deal_end = len(history) - moves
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
    start = playthrough = new_game.restarted(rows)

    actions = new_game.dealing.in_order(_deal_of(world, observer))
    for card in actions:
        playthrough = playthrough.after(card)
    while (row := playthrough.rows()[0])["played"] != world["played"]:
        seat = (playthrough.player - observer) % players
        card = members(world["tricks"][row["tricks_done"]] & world["played_by"][seat])[0]
        actions.append(card)
        playthrough = playthrough.after(card)
    return start, actions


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
