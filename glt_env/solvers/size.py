"""How large a game is, worked out before any tree is built."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..engine.bits import Bits
from ..engine.row import CONTRACT_ROW, Rows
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
    face_down = max(setup.widow - setup.opening, 0)
    deals *= math.comb(setup.hidden_stock, face_down) * (setup.hand_size if setup.shows_dealers_card else 1)
    lines = math.prod((masks.sum(axis=1).clip(1) for masks in random_play(table)), start=np.ones(PLAYOUTS))
    return GameSize(deals, round(deals * lines.mean()))


def random_play(table: Table) -> Iterator[Bits]:
    """The masks at each move of the same seeded hands, played uniformly at random. A finished hand's are zeros."""
    return _played_at_random(_start(table))


def _start(table: Table) -> Simulator:
    """Single hands of the longest kind, which is one with a pass."""
    number = next((number for number, offset in enumerate(table.setup.pass_cycle) if offset), 0)
    return Simulator.start(table.replace(num_hands=1), np.arange(PLAYOUTS, dtype=np.uint64), options=[{"hand": number}])


def _played_at_random(simulator: Simulator) -> Iterator[Bits]:
    random, masks = np.random.default_rng(0), simulator.current(Detail.NONE).action_mask
    while masks.any():
        yield masks
        actions = (masks * (1 + random.random(masks.shape))).argmax(axis=1)
        masks = simulator.step(actions, detail=Detail.NONE).action_mask


@lru_cache(maxsize=8)
def _last_positions(table: Table) -> Rows:
    simulator = _start(table)
    deque(_played_at_random(simulator), maxlen=0)
    return simulator.rows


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
    hands, stock = [tricks] * hidden_hands, setup.hidden_stock
    if table.row_type == CONTRACT_ROW:
        hands[0] = setup.hand_size if (_last_positions(table)["sits_out"] >= 0).any() else tricks
    if setup.widow:  # which cards were picked up, and which discarded in what order
        unseen, stock = setup.widow - setup.opening, stock + setup.opening
        exchanges = math.comb(setup.hand_size + unseen, unseen) * math.perm(stock, setup.widow)
        return _arrangements([*hands, stock], 0) * (
            math.comb(stock, unseen) if tricks == setup.hand_size else exchanges
        )
    deals = _arrangements([*hands, stock], face_down)
    if tricks == setup.hand_size or not any(setup.pass_cycle if public else setup.pass_cycle[:1]):
        return deals
    picks = math.perm(setup.hand_size, setup.pass_cards)
    return int(
        deals * (picks**setup.players if public else picks ** (setup.players - 2) * math.factorial(setup.pass_cards))
    )


def most_lines(table: Table, tricks: int, public: bool = False) -> int:
    """`most_worlds`, times the orders of one player's cards, and any picks and bids still to come."""
    setup = table.setup
    if table.row_type == CONTRACT_ROW and tricks == setup.hand_size:  # an auction has no simple count
        return most_worlds(table, tricks, public) * math.ceil(size_of(table).endings / size_of(table).deals)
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
