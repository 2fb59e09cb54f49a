"""A game so far, as OpenSpiel sees it: a row of our engine, the deal in progress, and what everyone has seen."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import comb
from typing import NamedTuple, Self

import numpy as np

from ...engine.bits import Bits
from ...engine.cards import members
from ...engine.row import Row, Rows
from ...envs.illegal import refusal
from ...envs.simulator import Simulator
from ...games.table import Table
from .. import kernels

# OpenSpiel's ids for these two.
CHANCE, TERMINAL = -1, -4


class Dealing:
    """The deal as chance nodes: which card may be dealt next, and how likely it is.

    The full deck is dealt in any order. A small deck is there to be solved, so each player's cards, and those that
    start face up, come in ascending order. Its tree then has every deal once: 1,680 for nine cards, not 362,880.
    """

    def __init__(self, table: Table) -> None:
        setup = table.setup
        self._cards = setup.cards
        if setup.cards < Table(table.game).setup.cards:
            sizes = [*[setup.hand_size] * setup.players, setup.opening, *[1] * setup.face_down]
        else:
            sizes = [1] * setup.cards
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
    log: str = ""
    """What everyone has seen, with a {} for the observer's own cards in each hand."""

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

    def legal_cards(self) -> list[int]:
        return members(self.rows()["legal"][0])

    def view(self, player: int) -> tuple[Bits, Bits]:
        """The player's observation and mask, each as a batch of one."""
        return Simulator(self.table, self.rows()).observe(np.array([player], np.int64))

    def after(self, card: int) -> "Playthrough":
        """The game once this card is dealt or played."""
        if self.player == TERMINAL:
            raise ValueError("the game is over, so no action can be applied; start from game.new_initial_state()")
        return self._after_dealing(card) if self.player == CHANCE else self._after_playing(card)

    def _after_dealing(self, card: int) -> "Playthrough":
        table = self.table
        if not 0 <= card < table.setup.cards or card in self.dealt:
            raise ValueError(f"card {card} cannot be dealt; the cards left are {self.dealing.undealt(self.dealt)}")
        dealt = self.dealt + bytes([card])
        if len(dealt) < table.setup.cards:
            return self._replace(dealt=dealt)
        rows = self.rows()
        row = rows[0]
        row["deal"][: len(dealt)] = list(dealt)
        kernels.begin_hand(rows)
        log = f"{self.log}\nhand {row['hands_done'] + 1}, {{}}:{_news(table, row, played=0, face_up=0)}"
        if trump := int(row["trump"]):
            log += f" ({table.description.suit_names[table.description.suits.index(trump)]} trump)"
        return self._replace(current_row=rows.tobytes(), player=int(row["turn"]), dealt=dealt, log=log)

    def _after_playing(self, card: int) -> "Playthrough":
        table, rows = self.table, self.rows()
        row = rows[0]
        if card < 0 or not int(row["legal"]) >> card & 1:
            raise refusal(table, row, card)
        played, face_up = int(row["played"]) | 1 << card, int(row["face_up"])
        hand_is_over = kernels.play_card(rows, card)
        log = f"{self.log} {self.player}:{table.description.card_names[card]}{_news(table, row, played, face_up)}"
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
        return np.frombuffer(bytearray(data), self.table.row_type)


def _news(table: Table, row: Row, played: int, face_up: int) -> str:
    """The cards that the rules have turned up (+) or played (*), beyond those already known."""
    names, news = table.description.card_names, ""
    for mark, cards in (("+", int(row["face_up"]) & ~face_up), ("*", int(row["played"]) & ~played)):
        if cards:
            news += "".join(f" {mark}{names[card]}" for card in members(cards))
    return news
