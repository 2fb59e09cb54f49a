"""A position as a watcher sees it. The text, the terminal, the picture and the replay are all drawn from a `Scene`."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple, cast

from ..engine.appearance import Board, Words, counted, face_down, joined, pass_direction, points
from ..engine.cards import members
from ..engine.passing import picks_made_by, received_by, receiver_from
from ..engine.row import BIDDING, PASSING, PLAYING, Row, Rows, legal_actions
from ..engine.tricks import hand_is_over, left_of
from ..games.table import Table

PHASES = {PASSING: "pass", BIDDING: "bid", PLAYING: "play"}


class Seat(NamedTuple):
    index: int  # type: ignore[assignment]
    name: str
    role: str
    """What else to say of the seat: that it dealt, its team, or what its face-up cards are called."""
    cards: list[int]
    hidden: int
    """How many more cards it has, face down."""
    pile: list[int]
    """How many cards of each suit it has gathered this hand."""
    prizes: list[int]
    """Gathered cards that count singly, as the queen of spades does in Hearts."""
    total: str
    tally: str
    """Its bid and its tricks, in a game that counts them."""
    passed: list[int]
    """Empty if the viewer may not know, and so is `received`."""
    received: list[int]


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
    phase: str
    """What the player on turn is to do: "pass", "bid" or "play"."""
    picks_left: int
    """How many more cards they must pick for their pass."""
    legal: list[int]
    """Their legal actions. Empty if the viewer may not know."""
    trump: int | None
    turned_up: list[int]
    """The card that made the trump."""
    preamble: list[str]
    """What everyone has seen of this hand's deal, pass and bids, a sentence for each event."""
    tricks: list[Trick]
    """The tricks of this hand that have a card in them."""
    board: Board | None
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
    game, appearance = first_row(games), table.description.appearance
    words = Words(table.description.card_names, names)
    playing = game.hands_left > 0 and not hand_is_over(game)
    turn = int(game.turn) if playing else None
    phase, picks_left = PHASES[game.phase], _picks_left(game, turn)
    trumps = [index for index, suit in enumerate(appearance.suits) if playing and suit.cards == game.trump]
    turned_up = members(game.face_up) if table.description.trick_game else []
    preamble, tricks = _preamble(table, game, words, turned_up), _tricks(table, game, words)
    news = [trick.outcome for trick in tricks if trick.outcome][-1:] or preamble[-1:]
    if len(tricks) > 1 and not tricks[-1].outcome and tricks[-1].plays[0][0] >= game.players:
        # The rules led at once, so the trick before never lay on the table.
        news.insert(0, f"Last trick: {plays_text(tricks[-2], words)}.")
    if before is not None and hand_is_over(game):
        scores = (games["totals"][0] - before["totals"][0]) / table.description.score_unit
        scored = [f"{points(scores[side[0]])} for {_side(side, names)}" for side in _sides(table)]
        news.append(f"Scores for the hand: {', '.join(scored)}.")
    return Scene(
        progress=_progress(table, game),
        seats=[_seat(table, game, seat, names[seat], viewer) for seat in _clockwise(game, 0)],
        turn=turn,
        phase=phase,
        picks_left=picks_left,
        legal=legal_actions(games[0]) if playing and viewer in (None, turn) else [],
        trump=trumps[0] if trumps else None,
        turned_up=turned_up,
        preamble=preamble,
        tricks=tricks,
        board=appearance.board(game, words),
        news=" ".join(news),
        status=_result(table, game, names) if turn is None else f"{names[turn]} to {_task(game, names, picks_left)}.",
    )


def first_row(games: Rows) -> Row:
    """A copy with its fields as plain attributes, which Python reads many times faster than a NumPy record's."""
    return cast(Row, SimpleNamespace(**dict(zip(games.dtype.names or (), games[0].item(), strict=True))))


def plays_text(trick: Trick, words: Words) -> str:
    return ", ".join(f"{words.seats[seat]} {words.cards[card]}" for seat, card in trick.plays)


def _clockwise(game: Row, first: int) -> list[int]:
    seats = [int(first)]
    while len(seats) < game.seats:
        seats.append(int(left_of(game, seats[-1])))
    return seats


def _sides(table: Table) -> list[tuple[int, ...]]:
    """The seats that share each score: the teams, then any seat that the rules play."""
    return [*table.teams, *((seat,) for seat in range(table.num_players, table.setup.seats))]


def _side(seats: Sequence[int], names: Sequence[str]) -> str:
    return joined([names[seat] for seat in seats])


def _seat(table: Table, game: Row, seat: int, name: str, viewer: int | None) -> Seat:
    appearance, is_seen = table.description.appearance, viewer in (None, seat)
    cards, hidden, roles = members(game.hands[seat]), 0, ["dealer"] if seat == game.dealer else []
    if seat >= game.players:
        hidden, roles = face_down(game), [appearance.rule_seat_cards]
    elif not is_seen:
        gone = picks_made_by(game, seat) if game.phase == PASSING else int(game.played_by[seat]).bit_count()
        cards, hidden = [], int(game.hand_size) - gone
    for number, team in enumerate(table.teams, 1):
        if len(team) > 1 and seat in team:
            roles += [f"team {number}"] if viewer is None else ["partner"] if viewer in team and not is_seen else []

    counting = appearance.counting()
    won = int(game.won[seat]) & counting
    singly = sum(suit.cards for suit in appearance.suits if suit.cards & ~counting)
    shows_pass = is_seen and game.pass_offset
    return Seat(
        seat,
        name,
        ", ".join(roles),
        cards,
        hidden,
        pile=[(won & suit.cards & ~singly).bit_count() for suit in appearance.suits],
        prizes=members(won & singly),
        total=points(game.totals[seat] / table.description.score_unit),
        tally=_tally(game, seat) if table.description.trick_game else "",
        passed=members(game.passed[seat]) if shows_pass else [],
        received=members(received_by(game, seat)) if shows_pass else [],
    )


def _tally(game: Row, seat: int) -> str:
    bid = [f"bid {game.bids[seat]}"] if game.num_bids and game.bids[seat] >= 0 else []
    taken = str(game.tricks_won[seat]) if bid else counted(game.tricks_won[seat], "trick")
    return ", ".join([*bid, f"took {taken}"] if game.phase == PLAYING else bid)


def _picks_left(game: Row, turn: int | None) -> int:
    return int(game.pass_cards) - picks_made_by(game, turn) if turn is not None and game.phase == PASSING else 0


def _task(game: Row, names: Sequence[str], picks_left: int) -> str:
    if game.phase == PASSING:
        cards = counted(picks_left, "card" if picks_left == game.pass_cards else "more card")
        return f"pass {cards} to {names[receiver_from(game, game.turn)]}"
    return "bid" if game.phase == BIDDING else "play" if game.led else "lead"


def _preamble(table: Table, game: Row, words: Words, turned_up: list[int]) -> list[str]:
    if not table.description.trick_game:
        return []
    order, names = _clockwise(game, (game.dealer + 1) % game.players), words.seats
    events = [f"{words.cards[card]} was turned up, and its suit is trump." for card in turned_up]
    if game.pass_offset:
        for seat in order:
            picks = range(1, picks_made_by(game, seat) + 1)
            events += [f"{names[seat]} picked card {pick} of {game.pass_cards} to pass." for pick in picks]
        if game.phase != PASSING:
            events.append(f"The cards were passed {pass_direction(int(game.pass_offset), int(game.players))}.")
    elif game.pass_cards:
        events.append("No cards are passed in this hand.")
    return events + [
        f"{names[seat]} bid {game.bids[seat]}." for seat in order if game.num_bids and game.bids[seat] >= 0
    ]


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
    if game.phase != PLAYING:
        trick = "passing" if game.phase == PASSING else "bidding"
    return f"{hand}, {trick}" if hands > 1 else trick.capitalize()


def _result(table: Table, game: Row, names: Sequence[str]) -> str:
    if game.hands_left:
        return "The hand is over."
    if not hand_is_over(game):
        return "The game ended in a forfeit."
    totals = game.totals[: game.players].tolist()
    best = min(totals) if table.description.low_score_wins else max(totals)
    winners = [name for name, total in zip(names, totals, strict=False) if total == best]
    verb = "won" if len(winners) == len(table.teams[0]) else "shared the win"
    return f"{joined(winners)} {verb}, with a total of {points(best / table.description.score_unit)}."
