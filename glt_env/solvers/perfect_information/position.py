"""A position as both searches take it: who is on which side, what they count, and what they have taken so far."""

from typing import NamedTuple, cast

from ...engine.cards import Cards, members
from ...engine.row import NOBODY, PLAYING, Row
from ...games.table import Table
from ...games.trick_game.counts import CardPoints, Count, points_by_card
from ...games.trick_game.hand import Hand
from .state import CARD_POINTS, NULL, TRICKS


class Position(NamedTuple):
    row: Row
    hand: Hand
    objective: int
    side: int
    """A bit for each seat of the side whose takings are counted: the declarer's, or else player 0's."""
    points: list[int]
    """Of each card."""
    last_trick: int
    taken: int
    """By that side, before this trick."""
    stake: int
    """All that is still to be won."""
    total: int
    """What the two sides will have between them."""

    @property
    def trick(self) -> Cards:
        return int(self.row["tricks"][self.hand.tricks_done])

    @property
    def seats(self) -> list[int]:
        """Those that play."""
        return [seat for seat in range(self.hand.players) if seat != self.hand.sits_out]


def require_two_sides(table: Table) -> None:
    game = table.description.trick_game
    if game is None or not game.counts:
        raise ValueError(
            f"{table.description.title} does not say what two sides count, so it cannot be solved double dummy. That"
            ' takes a game whose score follows from one side\'s tricks or card points, with the keyword counts="tricks"'
            " or counts=CardPoints(...)."
        )


def position_of(table: Table, row: Row) -> Position:
    game, hand = table.description.trick_game, Hand(row)
    assert game is not None
    if row["phase"] != PLAYING:
        raise ValueError("the play has not begun, and a double-dummy result needs the trump and the first leader")
    teams, players, first = len(table.teams), hand.players, max(hand.declarer, 0)
    if teams != 2 and hand.declarer == NOBODY:
        raise ValueError(f"this hand of {table.description.title} has no declarer, and so no two sides")
    side = sum(1 << seat for seat in range(first % teams, players, teams))
    counts = cast(tuple[Count, ...], game.counts)
    count = counts[hand.order if len(counts) > 1 else 0]
    own, left = members(side), int(row["hand_size"]) - hand.tricks_done
    if count == "null":
        if hand.declarer == NOBODY:
            raise ValueError(f'{table.description.title} counts "null" in a hand that has no declarer')
        is_lost = any(hand.tricks_won[seat] for seat in own)
        return Position(row, hand, NULL, side, [], 0, 0, int(not is_lost), 1)
    if not isinstance(count, CardPoints):
        taken = sum(hand.tricks_won[seat] for seat in own)
        return Position(row, hand, TRICKS, side, [], 0, taken, left, int(row["hand_size"]))

    points = points_by_card(count, game.deck, hand.trump)

    def worth(cards: Cards) -> int:
        return sum(points[card] for card in members(cards))

    held = row["hands"][:players].tolist()
    live = sum(held[seat] for seat in range(players) if seat != hand.sits_out) | int(row["tricks"][hand.tricks_done])
    widow = worth(hand.deck & ~hand.played & ~sum(held)) if game.widow and hand.declarer != NOBODY else 0
    taken, stake = widow + worth(sum(hand.won[seat] for seat in own)), worth(live) + count.last_trick
    return Position(
        row, hand, CARD_POINTS, side, points, count.last_trick, taken, stake, widow + worth(sum(hand.won)) + stake
    )
