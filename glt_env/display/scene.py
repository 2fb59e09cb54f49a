"""A position as a watcher sees it. The text, the terminal, the picture and the replay are all drawn from a `Scene`."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple, cast

from ..engine.appearance import Board, Words, counted, joined, pass_direction, points
from ..engine.cards import Cards, members
from ..engine.passing import picks_made_by, receiver_from
from ..engine.row import BIDDING, DISCARDING, PASSING, PLAYING, Row, Rows, legal_actions
from ..engine.tricks import hand_is_over, left_of
from ..games.table import Table
from .contracts import Contract, contract_of
from .seats import Seat, Side, label_of, seats_and_sides, winners

PHASES = {PASSING: "pass", BIDDING: "bid", DISCARDING: "discard", PLAYING: "play"}
_STAGES = {PASSING: "passing", BIDDING: "bidding", DISCARDING: "discarding"}


class Trick(NamedTuple):
    plays: list[tuple[int, int]]
    """Each seat and its card, in order of play."""
    best_seat: int
    outcome: str
    """A sentence, once the trick is finished."""
    trump: int | None


@dataclass(frozen=True)
class Scene:
    progress: str
    seats: list[Seat]
    """Clockwise from player 0."""
    sides: list[Side]
    turn: int | None
    mover: int | None
    """Whose cards the player on turn chooses from: their own, or the dummy's."""
    phase: str
    """What they are to do: "pass", "bid", "discard" or "play"."""
    picks_left: int
    """How many more cards they must pick, to pass or to discard."""
    legal: list[int]
    """Their legal actions. Empty if the viewer may not know."""
    trump: int | None
    """The suit, if all of one is trump."""
    turned_up: list[int]
    """The card that made the trump, or that proposes one."""
    contract: Contract
    preamble: list[str]
    """What everyone has seen of this hand before its first card, a sentence for each event."""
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
    game, words = first_row(games), Words(table.description.card_names, names)
    playing = game.hands_left > 0 and not hand_is_over(game)
    turn, picks_left = int(game.turn) if playing else None, _picks_left(game) if playing else 0
    mover = getattr(game, "mover", turn) if playing else None
    turned_up = members(getattr(game, "turned_up", game.face_up)) if table.description.trick_game else []
    contract = contract_of(table, game, words)
    preamble, tricks = _preamble(table, game, words, turned_up, contract), _tricks(table, game, words)
    gains = games["totals"][0] - before["totals"][0] if before is not None and hand_is_over(game) else None
    seats, sides = seats_and_sides(table, games, game, names, viewer, contract, gains)

    news = [trick.outcome for trick in tricks if trick.outcome][-1:] or list(contract.settled[:1]) or preamble[-1:]
    if len(tricks) > 1 and not tricks[-1].outcome and tricks[-1].plays[0][0] >= game.players:
        # The rules led at once, so the trick before never lay on the table.
        news.insert(0, f"Last trick: {plays_text(tricks[-2], words)}.")
    if gains is not None:
        news.append(f"Scores for the hand: {', '.join(f'{side.score} for {side.name}' for side in sides)}.")
    task = _task(table, game, names, picks_left) + " from the dummy" * (mover != turn) if playing else ""
    return Scene(
        progress=_progress(table, game),
        seats=[seats[seat] for seat in _clockwise(game, 0)],
        sides=sides,
        turn=turn,
        mover=mover,
        phase=PHASES[game.phase],
        picks_left=picks_left,
        legal=legal_actions(games[0]) if playing and viewer in (None, turn) else [],
        trump=_suit_of(table, int(game.trump)) if playing else None,
        turned_up=[] if table.setup.num_orders and game.phase == PLAYING else turned_up,
        contract=contract,
        preamble=preamble,
        tricks=tricks,
        board=table.description.appearance.board(game, words),
        news=" ".join(news),
        status=_result(table, game, names) if turn is None else f"{names[turn]} to {task}.",
    )


def first_row(games: Rows) -> Row:
    """A copy with its fields as plain attributes, which Python reads many times faster than a NumPy record's."""
    return cast(Row, SimpleNamespace(**dict(zip(games.dtype.names or (), games[0].item(), strict=True))))


def plays_text(trick: Trick, words: Words) -> str:
    return ", ".join(f"{words.seats[seat]} {words.cards[card]}" for seat, card in trick.plays)


def auction_grid(scene: Scene) -> tuple[list[Seat], list[list[int | None]]]:
    """The seats from the first to call, and their calls round by round."""
    first, players = scene.contract.calls[0][0], len(scene.seats)
    rounds: list[list[int | None]] = []
    last = players
    for seat, action in scene.contract.calls:
        column = (seat - first) % players
        rounds += [[None] * players] if column <= last else []
        rounds[-1][column], last = action, column
    return scene.seats[first:] + scene.seats[:first], rounds


def _said(table: Table, name: str, action: int) -> str:
    """A bid or a call, as a sentence."""
    if table.action_names[action] == "pass":
        return f"{name} passed."
    verb = "bid" if table.action_names[action].startswith("bid ") else "called"
    return f"{name} {verb} {label_of(table, action)}."


def _clockwise(game: Row, first: int) -> list[int]:
    seats = [int(first)]
    while len(seats) < game.seats:
        seats.append(int(left_of(game, seats[-1])))
    return seats


def _suit_of(table: Table, trumps: Cards) -> int | None:
    whole = [index for index, suit in enumerate(table.description.suits) if not suit & ~trumps]
    return whole[0] if len(whole) == 1 else None


def _picks_left(game: Row) -> int:
    if game.phase == DISCARDING:
        return game.widow - game.picks_made
    return int(game.pass_cards) - picks_made_by(game, game.turn) if game.phase == PASSING else 0


def _task(table: Table, game: Row, names: Sequence[str], picks_left: int) -> str:
    if game.phase == PLAYING:
        return "play" if game.led else "lead"
    if game.phase == BIDDING:
        return "call" if table.setup.most_in_a_row else "bid"
    cards = counted(picks_left, "card" if picks_left == (game.pass_cards or game.widow) else "more card")
    return (
        f"discard {cards}" if game.phase == DISCARDING else f"pass {cards} to {names[receiver_from(game, game.turn)]}"
    )


def _preamble(table: Table, game: Row, words: Words, turned_up: list[int], contract: Contract) -> list[str]:
    if not table.description.trick_game:
        return []
    order, names = _clockwise(game, (game.dealer + 1) % game.players), words.seats
    whose = ", the dealer's last card," * table.setup.shows_dealers_card
    effect = "" if table.setup.num_orders else ", and its suit is trump"
    events = [f"{words.cards[card]}{whose} was turned up{effect}." for card in turned_up]
    if game.pass_offset:
        for seat in order:
            picks = range(1, picks_made_by(game, seat) + 1)
            events += [f"{names[seat]} picked card {pick} of {game.pass_cards} to pass." for pick in picks]
        if game.phase != PASSING:
            events.append(f"The cards were passed {pass_direction(int(game.pass_offset), int(game.players))}.")
    elif game.pass_cards:
        events.append("No cards are passed in this hand.")
    if table.description.trick_game.bids:
        events += [
            _said(table, names[seat], game.cards + int(game.bids[seat])) for seat in order if game.bids[seat] >= 0
        ]
    # A row does not say which calls came before the exchange, so the exchange comes last.
    calls = [_said(table, names[seat], action) for seat, action in contract.calls]
    return [*events, *calls, *contract.exchange, *contract.settled]


def _tricks(table: Table, game: Row, words: Words) -> list[Trick]:
    tricks, played_by, appearance = [], game.played_by.tolist(), table.description.appearance
    for number, cards in enumerate(filter(None, game.tricks[: game.hand_size].tolist())):
        order = _clockwise(game, game.leaders[number])
        plays = [(seat, card) for seat in order for card in members(cards & played_by[seat])]
        best, outcome = int(game.best_seat), ""
        if number < game.tricks_done:
            best = int(game.leaders[number + 1]) if number + 1 < game.hand_size else best
            outcome = f"{words.seats[best]} took trick {number + 1}{appearance.outcome(game, number, words)}"
            outcome += " That ends the hand." if number + 1 == game.num_tricks < game.hand_size else ""
        tricks.append(Trick(plays, best, outcome, _suit_of(table, appearance.trump_in(game, number))))
    return tricks


def _progress(table: Table, game: Row) -> str:
    if not game.hands_left:
        return "Game over"
    # An agent may be shown an observation from a longer game than its own table's.
    hands = max(table.num_hands, int(game.hands_left))
    hand = f"Hand {hands - game.hands_left + 1} of {f'a game to {table.play_to}' if table.play_to else hands}"
    if hand_is_over(game):
        return f"{hand}, finished"
    stage = _STAGES.get(game.phase, f"trick {game.tricks_done + 1} of {game.hand_size}")
    return f"{hand}, {stage}" if hands > 1 else stage.capitalize()


def _result(table: Table, game: Row, names: Sequence[str]) -> str:
    if not (best := winners(table, game)):
        return "The hand is over." if game.hands_left else "The game ended in a forfeit."
    total = points(game.totals[best[0]] / table.description.score_unit)
    if len(table.teams) == 1:
        return f"The team finished with a total of {total}."
    verb = "won" if len(best) == len(table.teams[0]) else "shared the win"
    return f"{joined([names[player] for player in best])} {verb}, with a total of {total}."
