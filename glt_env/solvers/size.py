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


def size_of(table: Table) -> GameSize:
    return _size_of(tuple(table.identity.items()))


@lru_cache(maxsize=64)
def _size_of(identity: tuple[tuple[str, object], ...]) -> GameSize:
    """Knuth's estimate (1975): the mean, over random playouts, of the product of the numbers of legal cards."""
    table = Table(**dict(identity))  # type: ignore[arg-type]
    setup = table.setup
    deals = math.comb(setup.cards, setup.opening) * _arrangements([setup.hand_size] * setup.players, setup.face_down)
    lines = math.prod((np.maximum(masks.sum(axis=1), 1.0) for masks in random_play(table)), start=np.ones(PLAYOUTS))
    return GameSize(deals, round(deals * lines.mean()))


def random_play(table: Table) -> Iterator[Bits]:
    """The masks at each move of the same seeded hands, played uniformly at random."""
    simulator, random = Simulator.start(table, np.arange(PLAYOUTS, dtype=np.uint64)), np.random.default_rng(0)
    step = simulator.current(Detail.NONE)
    while not step.hand_done.any():
        yield step.action_mask
        actions = (step.action_mask * (1 + random.random(step.action_mask.shape))).argmax(axis=1)
        step = simulator.step(actions, detail=Detail.NONE)


def require_solvable(table: Table) -> GameSize:
    size = size_of(table)
    if not size.solvable:
        raise GameTooLargeError(
            f"one hand of {table} has about {rounded(size.endings, 2)} endings, and the limit for solving a whole hand"
            f" is {MAX_ENDINGS:,}. Use a small deck of Good Little Tricks, such as suits=(2, 3, 4). On a full deck,"
            " endgame_gain measures the last tricks exactly, and the agent resolve solves them."
        )
    return size


def most_worlds(table: Table, tricks: int, hidden_hands: int) -> int:
    """The ways that the cards can lie at the start of the last `tricks` tricks, if the play has shown nothing."""
    game = Simulator.start(table, np.zeros(1, np.uint64))
    masks = game.current(Detail.NONE).action_mask
    for _ in range(table.num_players * (table.setup.hand_size - tricks)):
        masks = game.step(masks.argmax(axis=1), detail=Detail.NONE).action_mask
    face_down = table.setup.opening + table.setup.face_down - int(game.rows["face_up"][0]).bit_count()
    return _arrangements([tricks] * hidden_hands, face_down)


def most_lines(table: Table, tricks: int, hidden_hands: int) -> int:
    """`most_worlds`, times the orders in which one player can play their cards."""
    return most_worlds(table, tricks, hidden_hands) * math.factorial(tricks)


def most_tricks(table: Table, lines: int, hidden_hands: int) -> int:
    """The longest endgame that has at most this many lines."""
    tricks = 1
    while tricks < table.setup.hand_size and most_lines(table, tricks + 1, hidden_hands) <= lines:
        tricks += 1
    return tricks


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
