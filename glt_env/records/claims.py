"""A hand whose play stopped early, because a claim or a concession settled the other tricks."""

from .._checks import whole_number
from ..engine.row import CONTRACT_ROW, PLAYING
from ..envs.endings import margins_of, scores_if
from ..envs.simulator import OneGame, Payout


def claimed(game: OneGame, claim: object) -> Payout:
    """What the hand pays if the declarer ends with that many tricks, the dummy's included."""
    table, rulebook = game.table, game.table.description.rulebook
    if rulebook is None or table.row_type != CONTRACT_ROW or table.num_hands > 1:
        raise ValueError("a claim needs a game with a declarer, and num_hands=1")
    row = game.row
    declarer, dummy = int(row["declarer"]), int(row["dummy"])
    if game.over or row["phase"] != PLAYING or declarer < 0:
        raise ValueError("a claim can come only while a declarer's contract is being played")
    taken = int(row["tricks_won"][declarer] + (row["tricks_won"][dummy] if dummy >= 0 else 0))
    left = int(row["hand_size"] - row["tricks_done"])
    gained = whole_number("the claim, which is the declarer's total of tricks,", claim, taken, taken + left) - taken
    if 0 < gained < left and "won" in rulebook.attributes:
        raise ValueError(f"in {table} it matters which cards are won, so a claim is of all the tricks left or of none")

    scores = scores_if(table, row, declarer, gained, -1 if gained else 0, has_the_last=gained == left)
    margins, signed = margins_of(table, scores), [table.setup.score_sign * score for score in scores]
    wins = [(own == max(signed)) * len(table.teams[0]) / signed.count(max(signed)) for own in signed]
    return Payout(scores, {"margin": margins, "points": signed, "win": wins}[table.reward])
