"""The deal as chance nodes, one for each card."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import comb

from ...games.table import Table


class Dealing:
    """Which card may be dealt next, and how likely it is.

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
