"""Scoring a hand without playing it out, given how its remaining tricks fall: for a claim, or for a solved world."""

import numpy as np

from ..engine.row import CONTRACT_ROW, NOBODY, Row
from ..games.table import Table
from ..games.trick_game.hand import Hand


def scores_if(table: Table, game: Row, seat: int, tricks: int, cards: int, has_the_last: bool) -> list[float]:
    """Each player's score if a seat takes that many more tricks, with those of the cards that are still in play.

    The player on their left, who is an opponent, takes the rest.
    """
    assert table.description.rulebook is not None
    row = np.frombuffer(bytearray(game.tobytes()), table.row_type)[0]  # type: ignore[attr-defined]
    players, left, sits_out = table.num_players, int(row["hand_size"] - row["tricks_done"]), Hand(row).sits_out
    opponent = (seat + 1) % players
    row["played_by"][:players] |= row["hands"][:players] * (np.arange(players) != sits_out)
    row["played"] = np.bitwise_or.reduce(row["played_by"])
    in_play = row["played"] & ~np.bitwise_or.reduce(row["won"])
    row["won"][seat] |= in_play & cards
    row["won"][opponent] |= in_play & ~cards
    row["tricks_won"][seat] += tricks
    row["tricks_won"][opponent] += left - tricks
    winners = [opponent] * (left - tricks) + [seat] * tricks
    row["leaders"][row["tricks_done"] + 1 : row["hand_size"] + 1] = winners if has_the_last else winners[::-1]
    row["tricks_done"], row["led"], row["winning"] = row["hand_size"], 0, NOBODY
    if table.row_type == CONTRACT_ROW:
        row["discards_told"] = row["discards"]
    return [float(table.description.rulebook.score(row, player)) for player in range(players)]


def margins_of(table: Table, scores: list[float]) -> list[float]:
    """Each player's, as `margin` pays them."""
    by_team = [table.setup.score_sign * score for score in scores[: len(table.teams)]]
    rivals = max(len(by_team) - 1, 1)
    return [own - (sum(by_team) - own) / rivals for own in by_team] * len(table.teams[0])
