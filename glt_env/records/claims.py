"""Scoring a hand whose play stopped early, because a claim or a concession settled the other tricks."""

import numpy as np

from .._checks import whole_number
from ..engine.row import CONTRACT_ROW, PLAYING
from ..envs.simulator import OneGame, Payout


def claimed(game: OneGame, claim: object) -> Payout:
    """What the hand pays if the declarer ends with that many tricks, the dummy's included."""
    table, rulebook = game.table, game.table.description.rulebook
    if rulebook is None or table.row_type != CONTRACT_ROW or table.num_hands > 1:
        raise ValueError("a claim needs a game with a declarer, and num_hands=1")
    row = np.frombuffer(bytearray(game.rows.tobytes()), table.row_type)[0]  # `copy` goes field by field
    declarer, dummy = int(row["declarer"]), int(row["dummy"])
    if game.over or row["phase"] != PLAYING or declarer < 0:
        raise ValueError("a claim can come only while a declarer's contract is being played")
    taken = int(row["tricks_won"][declarer] + (row["tricks_won"][dummy] if dummy >= 0 else 0))
    left = int(row["hand_size"] - row["tricks_done"])
    gained = whole_number("the claim, which is the declarer's total of tricks,", claim, taken, taken + left) - taken
    if 0 < gained < left and "won" in rulebook.attributes:
        raise ValueError(f"in {table} it matters which cards are won, so a claim is of all the tricks left or of none")

    defender, playing = (declarer + 1) % table.num_players, np.arange(table.num_players) != row["sits_out"]
    row["played_by"][: table.num_players] |= row["hands"][: table.num_players] * playing
    row["played"] = np.bitwise_or.reduce(row["played_by"])
    row["won"][declarer if gained else defender] |= row["played"] & ~np.bitwise_or.reduce(row["won"])
    row["tricks_won"][declarer] += gained
    row["tricks_won"][defender] += left - gained
    row["leaders"][row["tricks_done"] + 1 : row["hand_size"] + 1] = [declarer] * gained + [defender] * (left - gained)
    row["tricks_done"], row["discards_told"] = row["hand_size"], row["discards"]
    scores = [float(rulebook.score(row, seat)) for seat in range(table.num_players)]

    by_team = [table.setup.score_sign * score for score in scores[: len(table.teams)]]
    rivals = max(len(by_team) - 1, 1)
    rewards = {
        "points": by_team,
        "margin": [own - (sum(by_team) - own) / rivals for own in by_team],
        "win": [(own == max(by_team)) / by_team.count(max(by_team)) for own in by_team],
    }
    return Payout(scores, rewards[table.reward] * len(table.teams[0]))
