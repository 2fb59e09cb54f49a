"""A position as a watcher sees it. The text, the terminal, the picture and the replay are all drawn from a `Scene`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..engine.appearance import Board, Words, face_down, joined, points
from ..engine.cards import members
from ..engine.row import Row, Rows, with_attributes
from ..engine.tricks import hand_is_over, left_of
from ..games.table import Table


class Seat(NamedTuple):
    index: int  # type: ignore[assignment]
    name: str
    role: str
    """What else to say of the seat: that it dealt, or what its face-up cards are called."""
    cards: list[int]
    hidden: int
    """How many more cards it has, face down."""
    pile: list[int]
    """How many cards of each suit it has gathered this hand."""
    total: str


class Trick(NamedTuple):
    plays: list[tuple[int, int]]
    """Each seat and its card, in order of play."""
    best_seat: int
    outcome: str
    """A sentence, once the trick is finished."""


@dataclass(frozen=True)
class Scene:
    progress: str
    seats: list[Seat]
    """Clockwise from player 0."""
    turn: int | None
    legal: list[int]
    """Empty if the viewer may not know."""
    trump: int | None
    tricks: list[Trick]
    """The tricks of this hand that have a card in them."""
    board: Board
    news: str
    """What happened last, apart from a card being played."""
    status: str
    """Whose turn it is, or who won."""

    @property
    def trick(self) -> Trick | None:
        """The trick on the table. A finished one stays there until the next lead."""
        return self.tricks[-1] if self.tricks else None


def scene_of(
    table: Table, games: Rows, names: Sequence[str], viewer: int | None = None, before: Rows | None = None
) -> Scene:
    """The scene of the first row.

    Args:
        names: one for each seat.
        viewer: the only player whose cards show; by default everyone's do.
        before: a row from earlier in this hand, so that the news can give the scores of a finished hand.
    """
    game, appearance = with_attributes(games), table.description.appearance
    words = Words(table.description.card_names, names)
    playing = game.hands_left > 0 and not hand_is_over(game)
    turn = int(game.turn) if playing else None
    tricks = _tricks(table, game, words)
    news = [trick.outcome for trick in tricks if trick.outcome][-1:]
    if len(tricks) > 1 and not tricks[-1].outcome and tricks[-1].plays[0][0] >= game.players:
        # The rules led at once, so the trick before never lay on the table.
        news.insert(0, f"Last trick: {plays_text(tricks[-2], words)}.")
    if before is not None and hand_is_over(game):
        scores = (games["totals"][0] - before["totals"][0]) / table.description.score_unit
        news.append(f"Scores for the hand: {', '.join(map('{} for {}'.format, map(points, scores), names))}.")
    trumps = [index for index, suit in enumerate(appearance.suits) if playing and suit.cards == game.trump]
    return Scene(
        progress=_progress(table, game),
        seats=[_seat(table, game, seat, names[seat], viewer) for seat in _clockwise(game, 0)],
        turn=turn,
        legal=members(game.legal) if playing and viewer in (None, turn) else [],
        trump=trumps[0] if trumps else None,
        tricks=tricks,
        board=appearance.board(game, words),
        news=" ".join(news),
        status=_result(table, game, names) if turn is None else f"{names[turn]} to {'play' if game.led else 'lead'}.",
    )


def plays_text(trick: Trick, words: Words) -> str:
    return ", ".join(f"{words.seats[seat]} {words.cards[card]}" for seat, card in trick.plays)


def _clockwise(game: Row, first: int) -> list[int]:
    seats = [int(first)]
    while len(seats) < game.seats:
        seats.append(int(left_of(game, seats[-1])))
    return seats


def _seat(table: Table, game: Row, seat: int, name: str, viewer: int | None) -> Seat:
    appearance = table.description.appearance
    cards, hidden, role = members(game.hands[seat]), 0, "dealer" if seat == game.dealer else ""
    if seat >= game.players:
        hidden, role = face_down(game), appearance.rule_seat_cards
    elif viewer not in (None, seat):
        cards, hidden = [], int(game.hand_size) - int(game.played_by[seat]).bit_count()
    pile = [(int(game.won[seat]) & suit.cards).bit_count() for suit in appearance.suits]
    return Seat(seat, name, role, cards, hidden, pile, points(game.totals[seat] / table.description.score_unit))


def _tricks(table: Table, game: Row, words: Words) -> list[Trick]:
    tricks, played_by = [], game.played_by.tolist()
    for number, cards in enumerate(filter(None, game.tricks[: game.hand_size].tolist())):
        order = _clockwise(game, game.leaders[number])
        plays = [(seat, card) for seat in order for card in members(cards & played_by[seat])]
        best, outcome = int(game.best_seat), ""
        if number < game.tricks_done:
            best = int(game.leaders[number + 1]) if number + 1 < game.hand_size else best
            ending = table.description.appearance.outcome(game, number, words)
            outcome = f"{words.seats[best]} took trick {number + 1}{ending}"
        tricks.append(Trick(plays, best, outcome))
    return tricks


def _progress(table: Table, game: Row) -> str:
    if not game.hands_left:
        return "Game over"
    # An agent may be shown an observation from a longer game than its own table's.
    hands = max(table.num_hands, int(game.hands_left))
    hand = f"Hand {hands - game.hands_left + 1} of {hands}"
    if hand_is_over(game):
        return f"{hand}, finished"
    trick = f"trick {game.tricks_done + 1} of {game.hand_size}"
    return f"{hand}, {trick}" if hands > 1 else trick.capitalize()


def _result(table: Table, game: Row, names: Sequence[str]) -> str:
    if game.hands_left:
        return "The hand is over."
    if not hand_is_over(game):
        return "The game ended in a forfeit."
    totals = game.totals[: game.players].tolist()
    best = min(totals) if table.description.low_score_wins else max(totals)
    winners = [name for name, total in zip(names, totals, strict=False) if total == best]
    verb = "won" if len(winners) == 1 else "shared the win"
    return f"{joined(winners)} {verb}, with a total of {points(best / table.description.score_unit)}."
