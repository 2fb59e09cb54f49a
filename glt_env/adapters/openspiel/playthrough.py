"""A game so far, as OpenSpiel sees it: a row of our engine, the deal in progress, and what everyone has seen."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from math import comb
from typing import NamedTuple, Self

import numpy as np

from ...engine.bits import Bits
from ...engine.cards import members
from ...engine.row import PASSING, Row, Rows, legal_actions
from ...envs.illegal import refusal
from ...envs.simulator import Simulator
from ...games.table import Table
from .. import kernels

# OpenSpiel's ids for these two.
CHANCE, TERMINAL = -1, -4
LARGEST_SMALL_DECK = 26


class Dealing:
    """The deal as chance nodes: which card may be dealt next, and how likely it is.

    A stock that stays hidden is not dealt. A large deck is dealt in any order. A small deck is there to be solved, so
    each player's cards, and those that start face up, come in ascending order. Its tree then has every deal once: 1,680
    for nine cards, not 362,880.
    """

    def __init__(self, table: Table) -> None:
        setup = table.setup
        self._cards = setup.cards
        self.size = setup.cards - setup.hidden_stock
        if setup.cards <= LARGEST_SMALL_DECK:
            sizes = [*[setup.hand_size] * setup.players, setup.opening, *[1] * setup.face_down]
        else:
            sizes = [1] * self.size
        # The start and stop of each run of places in the deal whose cards ascend.
        self._runs = list(pairwise(accumulate(sizes, initial=0)))

    def undealt(self, dealt: Sequence[int]) -> list[int]:
        return [card for card in range(self._cards) if card not in dealt]

    def outcomes(self, dealt: Sequence[int]) -> list[tuple[int, float]]:
        """Each card that can come next, with its probability."""
        undealt = self.undealt(dealt)
        start, stop = next(run for run in self._runs if len(dealt) < run[1])
        highest = max(dealt[start:], default=-1)
        candidates = [card for card in undealt if card > highest]
        needed = stop - len(dealt)
        if len(candidates) < needed:  # the caller has been dealing in an order of their own
            return [(card, 1 / len(undealt)) for card in undealt]
        # The rest of the run is a uniform subset of the candidates, and the next card is that subset's lowest.
        subsets = comb(len(candidates), needed)
        return [
            (card, comb(len(candidates) - 1 - lower, needed - 1) / subsets)
            for lower, card in enumerate(candidates[: len(candidates) - needed + 1])
        ]

    def in_order(self, deal: Sequence[int]) -> list[int]:
        """The same deal, in an order that the chance nodes can give."""
        return [card for start, stop in self._runs for card in sorted(deal[start:stop])]


class Playthrough(NamedTuple):
    """It never changes, so the clones of a state can share one. Rows are kept as bytes for the same reason."""

    table: Table
    dealing: Dealing
    first_row: bytes
    """The row before the first deal."""
    current_row: bytes
    totals: tuple[float, ...]
    """Each player's rewards for the finished hands."""
    player: int = CHANCE
    finished_hands: bytes = b""
    """A row for each finished hand, as that hand ended."""
    dealt: bytes = b""
    """This hand's deal, so far."""
    log: tuple[str, ...] = ()
    """For each hand that has been dealt, what everyone has seen."""

    @classmethod
    def start(cls, table: Table) -> Self:
        rows = table.rows(1)
        rows["hands_left"], rows["dealer"] = table.num_hands, table.num_players - 1
        return cls(table, Dealing(table), rows.tobytes(), rows.tobytes(), (0.0,) * table.num_players)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def restarted(self, rows: Rows | None = None) -> "Playthrough":
        """The game before its first deal. The dealer, totals and hand counts of `rows` stand in for earlier hands."""
        first = self.first_row if rows is None else rows.tobytes()
        return Playthrough(self.table, self.dealing, first, first, (0.0,) * self.table.num_players)

    def rows(self) -> Rows:
        """A copy of the current row, as an array of one."""
        return self._rows_in(self.current_row)

    def finished_rows(self) -> Rows:
        return self._rows_in(self.finished_hands)

    def dealt_rows(self) -> Rows:
        """A row for each hand that has been dealt in full, the current one included."""
        return self._rows_in(self.finished_hands + (self.current_row if self.player >= 0 else b""))

    def legal_actions(self) -> list[int]:
        return legal_actions(self.rows()[0])

    def lines(self, cards: Callable[[Row], str]) -> str:
        """A line for each hand, which starts with what `cards` says of its row."""
        hands = zip(self.dealt_rows(), self.log, strict=True)
        return "".join(f"\nhand {row['hands_done'] + 1}, {cards(row)}:{log}" for row, log in hands)

    def names(self, cards: Iterable[int]) -> str:
        return " ".join(self.table.action_names[card] for card in cards)

    def picks(self, row: Row, player: int) -> str:
        """The cards that a player has picked to pass, in order."""
        size = self.table.setup.pass_cards
        return self.names(row["picks"][player * size :][: int(row["passed"][player]).bit_count()])

    def view(self, player: int) -> tuple[Bits, Bits]:
        """The player's observation and mask, each as a batch of one."""
        return Simulator(self.table, self.rows()).observe(np.array([player], np.int64))

    def after(self, action: int) -> "Playthrough":
        """The game once this card is dealt, or this move is made."""
        if self.player == TERMINAL:
            raise ValueError("the game is over, so no action can be applied; start from game.new_initial_state()")
        return self._after_dealing(action) if self.player == CHANCE else self._after_moving(action)

    def _after_dealing(self, card: int) -> "Playthrough":
        table = self.table
        if not 0 <= card < table.setup.cards or card in self.dealt:
            raise ValueError(f"card {card} cannot be dealt; the cards left are {self.dealing.undealt(self.dealt)}")
        dealt = self.dealt + bytes([card])
        if len(dealt) < self.dealing.size:
            return self._replace(dealt=dealt)
        rows = self.rows()
        row = rows[0]
        row["deal"][: table.setup.cards] = [*dealt, *self.dealing.undealt(dealt)]
        kernels.begin_hand(rows)
        news = _news(table, row, played=0, face_up=0)
        if trump := int(row["trump"]):
            news += f" ({table.description.suit_names[table.description.suits.index(trump)]} trump)"
        if row["pass_offset"]:
            news += f" (pass {row['pass_offset']} to the left)"
        return self._replace(current_row=rows.tobytes(), player=int(row["turn"]), dealt=dealt, log=(*self.log, news))

    def _after_moving(self, action: int) -> "Playthrough":
        table, rows = self.table, self.rows()
        row = rows[0]
        choice = action - int(row["first_action"])
        if choice < 0 or not int(row["legal"]) >> choice & 1:
            raise refusal(table, row, action)
        move = "pass" if row["phase"] == PASSING else table.action_names[action]
        played, face_up = int(row["played"]) | 1 << action, int(row["face_up"])
        hand_is_over = kernels.make_move(rows, choice)
        log = (*self.log[:-1], f"{self.log[-1]} {self.player}:{move}{_news(table, row, played, face_up)}")
        if not hand_is_over:
            return self._replace(current_row=rows.tobytes(), player=int(row["turn"]), log=log)
        finished_hands = self.finished_hands + rows.tobytes()
        scores, rewards = np.zeros(table.num_players), np.zeros(table.num_players)
        # This shuffles the next hand too, which the chance nodes then deal afresh.
        kernels.settle(rows, np.zeros((0, table.setup.cards), np.int8), scores, rewards)
        return self._replace(
            current_row=rows.tobytes(),
            totals=tuple((rewards + self.totals).tolist()),
            player=CHANCE if row["hands_left"] else TERMINAL,
            finished_hands=finished_hands,
            dealt=b"",
            log=log,
        )

    def _rows_in(self, data: bytes) -> Rows:
        rows = np.frombuffer(bytearray(data), self.table.row_type)
        self.table.adopt(rows)  # the bytes may come from another process
        return rows


def _news(table: Table, row: Row, played: int, face_up: int) -> str:
    """The cards that the rules have turned up (+) or played (*), beyond those already known."""
    names, news = table.description.card_names, ""
    for mark, cards in (("+", int(row["face_up"]) & ~face_up), ("*", int(row["played"]) & ~played)):
        if cards:
            news += "".join(f" {mark}{names[card]}" for card in members(cards))
    return news
