"""From a player's own account of a hand to their observation. The hand is replayed with the other hands hidden."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._checks import as_integer, is_list, whole_number
from ..display.names import parser_for
from ..engine.bits import Bits
from ..engine.cards import members
from ..engine.passing import UNSEEN_PICK
from ..engine.row import BIDDING, CONTRACT_ROW, NO_CARD, NOBODY, PASSING, PLAYING, Rows, legal_actions
from ..envs.illegal import refusal
from ..envs.simulator import Simulator
from ..envs.trial import try_rules
from ..games.table import MAX_HANDS, Table
from . import kernels
from .sampling import sample_worlds

Names = str | Iterable[int | str]
Moves = str | Iterable[int | str | None]


class WrongStory(ValueError):
    """`moves_told` is how many of the moves could have happened."""

    moves_told = 0


def observation_of(
    hand: Names,
    moves: Moves,
    *,
    seat: int,
    dealer: int | None = None,
    shown: Names = (),
    first_hand: int = 0,
    **options: Any,
) -> dict[str, Bits]:
    """The observation of a player who knows only their own cards, as `env.observe` gives it.

    Cards and calls are ids or names. Each list may also be one line of text, in which "?" is a move that was not seen.

    Args:
        hand: the cards that they were dealt.
        moves: everyone's moves in this hand, in order. One that they did not see, such as another's discard, is None.
        seat: theirs.
        dealer: by default, the last player.
        shown: the cards that the rules showed them, in order: a turned-up card, a pass that they received, the skat,
            the dummy.
        first_hand: the hand's number, which decides the pass in Hearts and the vulnerability in bridge.
        **options: as for `env`.

    Raises:
        ValueError: if the story is impossible. It names the first wrong move.
    """
    table = Table(**options)
    try_rules(table)
    players = table.num_players
    seat = whole_number("seat", seat, 0, players - 1)
    dealer = players - 1 if dealer is None else whole_number("dealer", dealer, 0, players - 1)
    story = _Story(
        table, seat, _cards(table, "hand", hand), _cards(table, "shown", shown), _listed(table, "moves", moves)
    )
    rows = story.told(dealer, whole_number("first_hand", first_hand, 0, MAX_HANDS - 1))
    observations, masks = Simulator(table, rows).observe(np.array([seat]))
    return {"observation": observations[0], "action_mask": masks[0]}


def _listed(table: Table, label: str, given: object) -> list[Any]:
    if isinstance(given, str):
        return parser_for(table).split(given)
    if not isinstance(given, Iterable) or (isinstance(given, np.ndarray) and not is_list(given)):
        raise ValueError(f"{label} must be a list, not {given!r:.40}")
    return list(given)


def _cards(table: Table, label: str, given: object) -> list[int]:
    cards = []
    for name in _listed(table, label, given):
        card = as_integer(name)
        cards.append(card if card is not None and 0 <= card < table.setup.cards else parser_for(table).card(name))
        if cards.count(cards[-1]) > 1 and label == "hand":
            raise ValueError(f"the hand has {table.action_names[cards[-1]]} twice")
    return cards


def _set_of(cards: Iterable[int]) -> int:
    return sum({1 << card for card in cards})


class _Story:
    def __init__(self, table: Table, seat: int, hand: list[int], shown: list[int], moves: Sequence[object]) -> None:
        if len(hand) != table.setup.hand_size:
            raise ValueError(f"the hand must be the {table.setup.hand_size} cards that were dealt, not {len(hand)}")
        self._table, self._seat, self._hand, self._shown, self._moves = table, seat, hand, shown, moves

    def told(self, dealer: int, number: int) -> Rows:
        rows = self._after(self._dealt(dealer, number), None)
        self._require_possible(rows, "the hand and the cards that were shown do not fit together")
        for place, move in enumerate(self._moves):
            try:
                rows = self._after(rows, self._choice(rows, move), self._moves[place + 1 :])
                if rows["tricks_done"][0] == rows["num_tricks"][0]:
                    raise ValueError("it ends the hand, so there is nothing left to choose")
                self._require_possible(rows, "no deal of the unseen cards allows it, after the moves before it")
            except ValueError as error:
                wrong = WrongStory(f"move {place + 1} ({move!r:.40}) cannot be right: {error}")
                wrong.moves_told = place
                raise wrong from None
        if unused := [card for card in self._shown if not rows["face_up"][0] >> card & 1 and card not in self._hand]:
            raise ValueError(f"the rules have not shown {self._table.action_names[unused[0]]}; take it out of shown")
        return rows

    def _dealt(self, dealer: int, number: int) -> Rows:
        """A row with the player's own cards, and those of the stock that were turned up."""
        setup, rows = self._table.setup, self._table.rows(1)
        rows["dealer"], rows["number"], rows["hands_left"] = dealer, number, self._table.num_hands
        rows["hands"][0, self._seat] = _set_of(self._hand)
        first = setup.players * setup.hand_size
        if setup.face_down:
            rows["deal"][0, first : first + len(self._shown)] = self._shown[: setup.cards - first]
        elif setup.shows_dealers_card:
            rows["deal"][0, (dealer + 1) * setup.hand_size - 1] = self._next_shown(1, "the dealer's last card")[0]
        else:
            rows["deal"][0, first : first + setup.opening] = self._next_shown(setup.opening, "what was turned up")
        return rows

    def _next_shown(self, count: int, what: str) -> list[int]:
        if len(self._shown) < count:
            raise ValueError(f"shown lacks {what}: it needs {count - len(self._shown)} more")
        cards, self._shown = self._shown[:count], self._shown[count:]
        return cards

    def _after(self, rows: Rows, choice: int | None, later: Sequence[object] = ()) -> Rows:
        """Make a choice, or start the hand. If that shows something, put it in its place and do so again."""
        before, after, setup = rows[0], self._moved(rows, choice)[0], self._table.setup
        if self._table.row_type == CONTRACT_ROW:
            is_new = {name: choice is None or after[name] != before[name] for name in ("exchanger", "open_seat")}
            if is_new["exchanger"] and after["exchanger"] == self._seat:
                first, count = setup.players * setup.hand_size + setup.opening, setup.widow - setup.opening
                before["deal"][first : first + count] = self._next_shown(count, "the cards that were picked up")
            if is_new["open_seat"] and after["open_seat"] not in (NOBODY, self._seat):
                count = setup.hand_size - int(after["hands"][after["open_seat"]]).bit_count()
                before["shown" if choice is None else "to_be_shown"] = _set_of(self._next_shown(count, "the open hand"))
        elif choice is not None and before["phase"] == PASSING != after["phase"]:
            giver = (self._seat - before["pass_offset"]) % setup.players
            before["passed"][giver] = _set_of(self._next_shown(setup.pass_cards, "the cards that were received"))
        if setup.opening_card != NO_CARD and after["phase"] == PLAYING and not after["played"]:
            before["opener"] = self._opener(self._moved(rows, choice), self._moves if choice is None else later)
        return self._moved(rows, choice)

    def _moved(self, rows: Rows, choice: int | None) -> Rows:
        moved = rows.take([0])
        if choice is None:
            kernels.restart(moved, self._seat)
        else:
            kernels.replay(moved, moved, np.zeros(1, np.int64), self._seat, 0, np.array([choice], np.int64))
        return moved

    def _opener(self, rows: Rows, plays: Sequence[object]) -> int:
        """Count back from the player's own first card. Without one, they are taken to be on turn."""
        row, players = rows[0], self._table.num_players
        own = members(row["hands"][self._seat])
        if row["passed"][self._seat] >> row["opening_card"] & 1:
            return int(self._seat + row["pass_offset"]) % players
        earlier = next((place for place, card in enumerate(plays) if self._action(row, card) in own), len(plays))
        if row["opening_card"] not in own and not earlier % players:
            raise ValueError("it does not show who led first; give the moves up to this player's turn")
        return (self._seat - earlier) % players

    def _action(self, row: Any, move: object) -> int | None:
        if not isinstance(move, str):
            return as_integer(move)
        readings, is_a_call = parser_for(self._table).readings(move), row["phase"] == BIDDING
        return min(readings, key=lambda action: (action >= self._table.setup.cards) != is_a_call, default=None)

    def _choice(self, rows: Rows, move: object) -> int:
        row = rows[0]
        if row["turn"] != self._seat and row["phase"] not in (PLAYING, BIDDING):
            if move is not None:
                raise ValueError(f"player_{row['turn']} picks a card unseen here, so give None, or ? in text")
            return UNSEEN_PICK
        if (action := self._action(row, move)) is None:
            raise ValueError(f"player_{row['turn']} makes a move that everyone sees here, so give its name")
        mover = int(row["mover"] if self._table.row_type == CONTRACT_ROW else row["turn"])
        is_open = self._table.row_type == CONTRACT_ROW and mover == row["open_seat"]
        is_hidden = row["phase"] == PLAYING and mover != self._seat and not is_open
        if not is_hidden and action not in legal_actions(row):
            raise refusal(self._table, row, action)
        if is_hidden and action not in members(self._may_play(row, mover)):
            raise ValueError(f"player_{mover} is on turn, and cannot hold or play that")
        return action - int(row["first_action"])

    def _may_play(self, row: Any, mover: int) -> int:
        setup = self._table.setup
        if setup.opening_card != NO_CARD and not row["played"]:
            return 1 << setup.opening_card
        elsewhere = int(np.bitwise_or.reduce(row["hands"]) | row["played"] | row["face_up"])
        elsewhere |= int(row["discards"]) if setup.widow else 0
        if mover != (self._seat + row["pass_offset"]) % setup.players:
            elsewhere |= int(row["passed"][self._seat])
        rulebook = self._table.description.rulebook
        lacks = 0 if rulebook and rulebook.misreads else int(row["lacks"][mover])
        return ((1 << setup.cards) - 1 & ~elsewhere | int(row["hands"][mover])) & ~lacks

    def _require_possible(self, rows: Rows, otherwise: str) -> None:
        setup = self._table.setup
        if setup.face_down and int(rows["face_up"][0]) != _set_of(self._shown[: int(rows["face_up"][0]).bit_count()]):
            raise ValueError("shown lacks a card that has been turned up")
        try:
            sample_worlds(self._table.rebuild(Simulator(self._table, rows).observe(np.array([self._seat]))[0]), 1, 0)
        except ValueError:
            raise ValueError(otherwise) from None
