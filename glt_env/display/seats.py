"""What a scene shows of each seat, and of the seats that share a score. This is where a viewer's secrets are kept."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..engine.appearance import counted, face_down, joined, points
from ..engine.arrays import Integers
from ..engine.cards import Cards, members
from ..engine.passing import picks_made_by, received_by
from ..engine.row import NOBODY, PASSING, PLAYING, Row, Rows
from ..engine.rule_calls import RuleError
from ..engine.tricks import hand_is_over
from ..games.table import Table
from ..games.trick_game.hand import Hand
from .contracts import Contract


class Seat(NamedTuple):
    index: int  # type: ignore[assignment]
    name: str
    role: str
    """What else to say of the seat, such as that it dealt or declares."""
    cards: list[int]
    """Sorted as a player would hold them."""
    hidden: int
    """How many more cards it has, face down."""
    face_up: list[int]
    """Those of its cards that everyone may see."""
    pile: list[int]
    """How many cards of each suit it has gathered this hand."""
    prizes: list[int]
    """Gathered cards that count singly, as the queen of spades does in Hearts."""
    total: str
    tally: str
    """Its bid and its tricks, in a game that counts them."""
    moved: dict[str, list[int]]
    """The cards that it has "passed", "received", "picked up" or "discarded", if the viewer may know."""
    remark: str
    """What the game itself says of the seat, unless it says the same of its whole team."""


class Side(NamedTuple):
    """Seats that share a score: a team, a player alone, or a seat that the rules play."""

    seats: tuple[int, ...]
    name: str
    total: str
    remark: str
    score: str
    """For a hand that has just finished, and otherwise empty."""
    reason: str
    """What its seats bid and took in the hand."""
    won: bool


def seats_and_sides(
    table: Table,
    games: Rows,
    game: Row,
    names: Sequence[str],
    viewer: int | None,
    contract: Contract,
    gains: Integers | None,
) -> tuple[list[Seat], list[Side]]:
    """`game` is the first row, and `gains` what each seat's total has gained, if the hand has just been scored."""
    remarks, unit = _remarks(table, games, game), table.description.score_unit
    seats, sides = {}, []
    for team in (*table.teams, *((seat,) for seat in range(game.players, game.seats))):
        shared = remarks[team[0]] if len(team) > 1 and len({remarks[seat] for seat in team}) == 1 else ""
        for seat in team:
            seats[seat] = _seat(table, game, seat, names[seat], viewer, contract, "" if shared else remarks[seat])
        sides.append(
            Side(
                seats=team,
                name=joined([names[seat] for seat in team]),
                total=seats[team[0]].total,
                remark=shared,
                score="" if gains is None else points(gains[team[0]] / unit),
                reason=shared or _reason(table, [seats[seat] for seat in team]),
                won=team[0] in winners(table, game),
            )
        )
    return [seats[seat] for seat in sorted(seats)], sides


def winners(table: Table, game: Row) -> list[int]:
    if game.hands_left or not hand_is_over(game):
        return []
    totals = game.totals[: game.players].tolist()
    best = min(totals) if table.description.low_score_wins else max(totals)
    return [player for player, total in enumerate(totals) if total == best]


def gathered(table: Table, seat: Seat) -> list[str]:
    """The words for a seat's pile, if it has one."""
    appearance, names = table.description.appearance, table.description.card_names
    piles = [f"{suit.name} ({number})" for suit, number in zip(appearance.suits, seat.pile, strict=True) if number]
    piles += [" ".join(names[card] for card in seat.prizes)] if seat.prizes else []
    return [f"{appearance.pile_label} {', '.join(piles)}"] if piles else []


def label_of(table: Table, action: int) -> str:
    """An action as players say it. A bid of 0 is nil in a game whose rules speak of that."""
    label = table.action_names[action].removeprefix("bid ")
    return "nil" if label == "0" and re.search(r"\b[Nn]il\b", table.description.doc) else label


def _remarks(table: Table, games: Rows, game: Row) -> list[str]:
    declared = table.description.trick_game
    if declared is None or declared.remark is None:
        return [table.description.appearance.remark(game, seat) for seat in range(game.seats)]
    row = games[:1].copy()[0]
    if table.setup.widow:
        row["discards_told"] = 0  # everyone reads a remark
    try:
        remarks = [declared.remark(Hand(row), seat) for seat in range(game.seats)]
        if wrong := [remark for remark in remarks if not isinstance(remark, str) or not remark.isprintable()]:
            raise TypeError(f'it must return one line of text, or "", but it returned {wrong[0]!r:.80}')
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise RuleError(f"In the game {table.game}, the rule remark failed with {cause}") from error
    return remarks


def _reason(table: Table, seats: list[Seat]) -> str:
    parts = [", ".join(filter(None, [seat.tally, *gathered(table, seat), seat.remark])) for seat in seats]
    if len(seats) == 1:
        return parts[0]
    return "; ".join(f"{seat.name} {part}" for seat, part in zip(seats, parts, strict=True) if part)


def _seat(table: Table, game: Row, seat: int, name: str, viewer: int | None, contract: Contract, remark: str) -> Seat:
    def in_order(cards: Cards) -> list[int]:
        return sorted(members(cards), key=contract.sorted_cards.index if contract.sorted_cards else None)

    is_player, is_seen = seat < game.players, viewer in (None, seat)
    face_up = game.hands[seat] & game.shown if is_player else game.hands[seat]
    cards = in_order(game.hands[seat] if is_seen else face_up)
    counting = table.description.appearance.counting()
    won = int(game.won[seat]) & counting
    singly = sum(suit for suit in table.description.suits if suit & ~counting)
    return Seat(
        seat,
        name,
        _role(table, game, seat, viewer, contract) if is_player else "cannot win",
        cards,
        hidden=_cards_held(game, seat) - len(cards) if is_player else face_down(game),
        face_up=in_order(face_up),
        pile=[(won & suit & ~singly).bit_count() for suit in table.description.suits],
        prizes=members(won & singly),
        total=points(game.totals[seat] / table.description.score_unit),
        tally=_tally(table, game, seat),
        moved={verb: in_order(cards) for verb, cards in _moved(game, seat).items() if cards and is_seen},
        remark=remark,
    )


def _role(table: Table, game: Row, seat: int, viewer: int | None, contract: Contract) -> str:
    roles = ["dealer"] if seat == game.dealer else []
    for number, team in enumerate(table.teams, 1):
        if 1 < len(team) < game.players and seat in team:
            roles += [f"team {number}"] if viewer is None else ["partner"] if viewer in team and viewer != seat else []
    return ", ".join(roles + [role for holder, role in contract.roles if holder == seat])


def _cards_held(game: Row, player: int) -> int:
    """From the moves alone, since a player's position has nobody else's hand."""
    gone = picks_made_by(game, player) if game.phase == PASSING else int(game.played_by[player]).bit_count()
    to_discard = game.widow - game.picks_made if player == getattr(game, "exchanger", NOBODY) else 0
    return game.hand_size + to_discard - gone


def _moved(game: Row, seat: int) -> dict[str, Cards]:
    if seat == getattr(game, "exchanger", NOBODY):
        return {"picked up": game.taken, "discarded": game.discards}
    return {"passed": game.passed[seat], "received": received_by(game, seat)} if game.pass_offset else {}


def _tally(table: Table, game: Row, seat: int) -> str:
    declared = table.description.trick_game
    if declared is None or not game.num_tricks or seat == getattr(game, "sits_out", NOBODY):
        return ""
    bid = (
        [f"bid {label_of(table, game.cards + int(game.bids[seat]))}"] if declared.bids and game.bids[seat] >= 0 else []
    )
    taken = str(game.tricks_won[seat]) if bid else counted(game.tricks_won[seat], "trick")
    return ", ".join([*bid, f"took {taken}"] if game.phase == PLAYING else bid)
