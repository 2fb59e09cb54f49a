"""How large a game is, worked out before any tree is built."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..engine.bits import Bits
from ..envs.simulator import Simulator
from ..games.table import Table
from ..games.views import Detail

MAX_ENDINGS = 30_000_000
"""The largest tree that is built. It takes about 3 GB."""
PLAYOUTS = 4096


class GameTooLargeError(ValueError):
    """An exact method was asked for a game, an endgame or a list of worlds that is past its limit."""


@dataclass(frozen=True)
class GameSize:
    """The size of the tree of one hand."""

    deals: int
    """The number of different deals."""
    endings: int
    """An estimate of the number of different hands that can be played, over all the deals."""

    @property
    def solvable(self) -> bool:
        """Whether `nash_conv` and `solve` accept the game. Their limit is 30 million endings."""
        return self.endings <= MAX_ENDINGS

    def __repr__(self) -> str:
        verdict = "solvable" if self.solvable else "too large to solve"
        return f"<GameSize: {rounded(self.deals)} deals, about {rounded(self.endings, 2)} endings, {verdict}>"


@lru_cache(maxsize=64)
def size_of(table: Table) -> GameSize:
    """Knuth's estimate (1975): the mean, over random playouts, of the product of the numbers of legal actions."""
    setup = table.setup
    hands = [setup.hand_size] * setup.players
    deals = math.comb(setup.cards, setup.opening) * _arrangements([*hands, setup.hidden_stock], setup.face_down)
    lines = math.prod((masks.sum(axis=1) for masks in random_play(table)), start=np.ones(PLAYOUTS))
    return GameSize(deals, round(deals * lines.mean()))


def random_play(table: Table) -> Iterator[Bits]:
    """The masks at each move of the same seeded hands, of the longest kind, played uniformly at random."""
    number, random = max(range(table.hand_cycle), key=table.moves_in_hand), np.random.default_rng(0)
    simulator = Simulator.start(table, np.arange(PLAYOUTS, dtype=np.uint64), options=[{"hand": number}])
    masks = simulator.current(Detail.NONE).action_mask
    for _ in range(table.moves_in_hand(number)):
        yield masks
        masks = simulator.step(
            (masks * (1 + random.random(masks.shape))).argmax(axis=1), detail=Detail.NONE
        ).action_mask


def require_solvable(table: Table) -> GameSize:
    size = size_of(table)
    if not size.solvable:
        raise GameTooLargeError(
            f"one hand of {table} has about {rounded(size.endings, 2)} endings, and the limit for solving a whole hand"
            f" is {MAX_ENDINGS:,}. Use a small deck, such as suits=(2, 3, 4) in Good Little Tricks. On a full deck,"
            " endgame_gain measures the last tricks exactly, and the agent resolve solves them."
        )
    return size


def most_worlds(table: Table, tricks: int, public: bool) -> int:
    """The most worlds that fit a player's view, or with `public` the table's, when the last `tricks` tricks begin.

    If those are all the tricks, that is before any pass and bids.
    """
    setup = table.setup
    hidden_hands, face_down = setup.players - (not public), setup.face_down
    if face_down:  # the rules turn them up in their own time
        game = Simulator.start(table, np.zeros(1, np.uint64))
        masks = game.current(Detail.NONE).action_mask
        for _ in range(setup.players * (setup.hand_size - tricks)):
            masks = game.step(masks.argmax(axis=1), detail=Detail.NONE).action_mask
        face_down += setup.opening - int(game.rows["face_up"][0]).bit_count()
    deals = _arrangements([*[tricks] * hidden_hands, setup.hidden_stock], face_down)
    if tricks == setup.hand_size or not any(setup.pass_cycle if public else setup.pass_cycle[:1]):
        return deals
    picks = math.perm(setup.hand_size, setup.pass_cards)
    return int(
        deals * (picks**setup.players if public else picks ** (setup.players - 2) * math.factorial(setup.pass_cards))
    )


def most_lines(table: Table, tricks: int, public: bool = False) -> int:
    """`most_worlds`, times the orders of one player's cards, and any picks and bids still to come."""
    setup = table.setup
    picks = math.perm(setup.hand_size, setup.pass_cards) if any(setup.pass_cycle) else 1
    before_play = (picks * max(setup.num_bids, 1)) ** setup.players if tricks == setup.hand_size else 1
    return int(most_worlds(table, tricks, public) * math.factorial(tricks) * before_play)


def most_tricks(table: Table, lines: int, public: bool = False) -> int:
    """The longest endgame that has at most this many lines."""
    tricks = 1
    while tricks < table.setup.hand_size and most_lines(table, tricks + 1, public) <= lines:
        tricks += 1
    return tricks


def advice_on_endgames(table: Table, most: int, how: str) -> str:
    """What to do about an endgame that is too large, given the `most` tricks that are not. One has no choice in it."""
    if most > 1:
        return how
    causes = {"the hidden stock": table.setup.hidden_stock, "the hidden passes": any(table.setup.pass_cycle)}
    cause = " and ".join(name for name, applies in causes.items() if applies)
    return f"No endgame is that small at this table{f', because of {cause}' if cause else ''}."


def _arrangements(hand_sizes: list[int], face_down: int) -> int:
    """The ways to deal hands of these sizes and an ordered stock, when any card can lie anywhere."""
    return math.factorial(sum(hand_sizes) + face_down) // math.prod(map(math.factorial, hand_sizes))


def require_margin(table: Table) -> None:
    if table.reward != "margin":
        raise ValueError(
            f"the exact methods work with the margin in one hand, so they cannot use reward={table.reward!r}."
            " Leave the reward out. An agent that was trained on another reward can still be measured."
        )


def rounded(number: float, digits: int = 12) -> str:
    """A count with commas, or as a power of ten if it is too long to read."""
    return f"{float(f'{number:.{digits}g}'):,.0f}" if number < 1e12 else f"{number:.1e}".replace("e+", "e")
