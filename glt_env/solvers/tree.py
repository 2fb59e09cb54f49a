"""The game tree below some worlds, in sequence form (Koller, Megiddo and von Stengel, 1996).

A sequence is one action at one information state, and stands for all of that player's choices up to it. An ending's
probability is then the product of one number for each player, so the solvers never need the inner nodes: only the
endings, and each player's tree of information states.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._jobs import progress_bar
from ..engine.arrays import Floats, Integers
from ..engine.row import Rows
from ..games.table import Table
from ..worlds.grouping_kernels import distinct, views
from ..worlds.listing import Worlds, list_deals
from ..worlds.strategies import Strategy, ask_each
from . import tree_kernels
from .sequence_kernels import Endings, InformationStates, Sequences
from .size import MAX_ENDINGS, GameTooLargeError, require_solvable

Scalar = TypeVar("Scalar", bound=np.generic)
ROWS_AT_ONCE, MOST_ROWS_AT_ONCE = 4096, 2_000_000
# The estimate that admits a game may be a few percent low.
_MOST_ENDINGS_BUILT = 1.25 * MAX_ENDINGS


@dataclass(frozen=True)
class GameTree:
    """The first sequences are the empty ones, one for each position and player. `at_roots` picks them out."""

    positions: int
    players: int
    states: InformationStates
    endings: Endings
    keys: Integers
    """[states]: the key of each information state's view."""
    strategy: Floats
    """[sequences]: each action's probability. It is uniform if the tree was built with no strategy."""
    pruned: Floats
    """[sequences]: the probability of the lines that were dropped after each of player 0's sequences."""

    def at_roots(self, by_sequence: Floats) -> Floats:
        """[positions, players]"""
        return by_sequence[: self.positions * self.players].reshape(self.positions, self.players)


def whole_tree(
    table: Table, strategies: Sequence[Strategy] | None, task: str, progress: bool, number: int = 0
) -> GameTree:
    """The tree of a first hand with that number, over every deal. `task` labels the progress bar."""
    with progress_bar(task, require_solvable(table).endings, progress) as advance:
        deals = list_deals(table, number)
        return build_tree(deals, np.full(len(deals), 1 / len(deals)), strategies, advance=advance)


def build_tree(
    worlds: Worlds,
    weights: Floats,
    strategies: Sequence[Strategy] | None = None,
    prune: float | None = None,
    advance: Callable[[int], None] = lambda endings: None,
) -> GameTree:
    """Play every world out in every way. A strategy is asked once for each information state that has a choice.

    Args:
        weights: each world's probability.
        strategies: each player's. Without them, all play uniformly.
        prune: makes a tree that serves only player 0's response to the others. It drops a line once its world and the
            other players' cards are at most `prune` times as likely as they would be with uniform beliefs and play.
            Whatever player 0 does, the dropped lines therefore have a probability of at most `prune` in all.
            It also ends a line early once player 0's margin is settled, which loses nothing.
        advance: is told of the endings as they are found, for a progress bar.
    """
    builder = _Builder(worlds, strategies, prune, advance)
    empty_sequences = worlds.owners[:, None] * builder.players + np.arange(builder.players)
    uniform = 1 / np.bincount(worlds.owners)[worlds.owners]
    lines = _Lines(worlds.owners, empty_sequences.astype(np.int32), weights, np.stack([weights, uniform], axis=1))
    if prune is not None:
        kept = builder.unpruned(lines, prune)
        worlds, lines = worlds[kept], lines.take(kept)
    for part in _whole_groups(lines.groups):
        builder.expand(worlds[part].rows(), lines.take(part))
    return builder.finish()


class _Lines(NamedTuple):
    """Histories that are still growing."""

    groups: Integers
    """[lines]: lines of one position with the same public moves are adjacent, and share a number."""
    sequences: Sequences
    """[lines, players]: each player's latest sequence."""
    weights: Floats
    """[lines]: the probability of the line's world."""
    reach: Floats
    """[lines, 2]: for pruning, the probability of the world and the others' cards; as played, and if uniform."""

    def take(self, chosen: Integers | slice) -> "_Lines":
        return _Lines._make(field[chosen] if isinstance(chosen, slice) else field.take(chosen, 0) for field in self)


class _Builder:
    """Breadth first within a few thousand rows, so that the strategy gets batches, and depth first beyond that."""

    def __init__(
        self, worlds: Worlds, strategies: Sequence[Strategy] | None, prune: float | None, advance: Callable[[int], None]
    ) -> None:
        self.players = worlds.table.num_players
        self._table, self._positions = worlds.table, len(worlds.positions)
        self._asked, self._prune, self._advance = strategies, prune, advance
        self._num_sequences = self._positions * self.players
        self._num_endings = 0
        # Each list holds the pieces of one array of the finished tree.
        self._keys = [np.empty(0, np.int64)]
        self._turns = [np.empty(0, np.int8)]
        self._parents = [np.empty(0, np.int32)]
        self._firsts = [np.empty(0, np.int32)]
        self._strategy = [np.ones(self._num_sequences)]
        self._ending_sequences = [np.empty((0, self.players), np.int32)]
        self._payoffs = [np.empty((0, self.players))]
        self._pruned_sequences = [np.empty(0, np.int32)]
        self._pruned_reach = [np.empty(0)]

    def expand(self, games: Rows, lines: _Lines) -> None:
        """Add all that lies below these rows, which make up whole groups."""
        keys, choices = views(games)
        if not choices.any():
            return
        turns = games["turn"].copy()
        known_sequences = self._num_sequences
        first_sequence, strategy = self._add_states(games, lines, keys, choices)

        parents, cards, ranks, groups = np.empty((4, choices.sum()), np.int64)
        tree_kernels.list_moves(games, lines.groups, parents, cards, ranks, groups)
        children = lines.take(parents)._replace(groups=groups)
        chosen = np.flatnonzero(choices[parents] > 1)
        choosers = parents[chosen]
        sequences = first_sequence[choosers] + ranks[chosen]
        children.sequences[chosen, turns[choosers]] = sequences

        if self._prune is not None:
            by_others = turns[choosers] != 0
            children.reach[chosen[by_others], 0] *= strategy[sequences[by_others] - known_sequences]
            children.reach[chosen[by_others], 1] /= choices[choosers[by_others]]
            kept = self.unpruned(children, self._prune)
            children, parents, cards = children.take(kept), parents[kept], cards[kept]

        for part in _whole_groups(children.groups):
            self._move(games.take(parents[part]), cards[part], children.take(part))

    def unpruned(self, lines: _Lines, prune: float) -> Integers:
        """The lines to keep. The probability of the others is noted."""
        as_played, if_uniform = lines.reach.T
        keep = as_played > prune * if_uniform
        lost = ~keep & (as_played > 0)
        self._pruned_sequences.append(lines.sequences[lost, 0])
        self._pruned_reach.append(as_played[lost])
        return np.flatnonzero(keep)

    def finish(self) -> GameTree:
        self._firsts.append(np.array([self._num_sequences], np.int32))
        pruned = np.zeros(self._num_sequences)
        np.add.at(pruned, _join(self._pruned_sequences), _join(self._pruned_reach))
        return GameTree(
            positions=self._positions,
            players=self.players,
            states=InformationStates(_join(self._turns), _join(self._parents), _join(self._firsts)),
            endings=Endings(_join(self._ending_sequences), _join(self._payoffs)),
            keys=_join(self._keys),
            strategy=_join(self._strategy),
            pruned=pruned,
        )

    def _add_states(self, games: Rows, lines: _Lines, keys: Integers, choices: Integers) -> tuple[Integers, Floats]:
        """Returns the first sequence of each row that has a choice, and the probabilities of the new sequences."""
        choosers = np.flatnonzero(choices > 1)
        numbers, firsts = distinct(lines.groups[choosers], keys[choosers])
        examples = choosers[firsts]
        widths, turns = choices[examples], games["turn"][examples]
        starts = self._num_sequences + widths.cumsum() - widths
        if self._asked is None:
            strategy = np.repeat(1 / widths, widths)
        else:
            probabilities, legal = ask_each(self._asked, turns.astype(np.int64), self._table, games.take(examples))
            strategy = probabilities[legal]
        self._num_sequences += len(strategy)
        self._keys.append(keys[examples])
        self._turns.append(turns)
        self._parents.append(lines.sequences[examples, turns])
        self._firsts.append(starts.astype(np.int32))
        self._strategy.append(strategy)
        first_sequence = np.zeros(len(games), np.int64)
        first_sequence[choosers] = starts[numbers]
        return first_sequence, strategy

    def _move(self, games: Rows, cards: Integers, lines: _Lines) -> None:
        ended, margins = np.empty(len(games), np.int64), np.empty((len(games), self.players))
        cut_short = self._prune is not None
        found = tree_kernels.make_moves(games, cards, cut_short, self._table.rows(1), ended, margins)
        if found:
            self._ending_sequences.append(lines.sequences.take(ended[:found], axis=0))
            self._payoffs.append(margins[:found] * lines.weights[ended[:found], None])
            self._num_endings += found
            if self._num_endings > _MOST_ENDINGS_BUILT:
                raise GameTooLargeError(f"this tree has more than {MAX_ENDINGS:,} endings. Ask for fewer tricks.")
            self._advance(found)
        if found < len(games):
            self.expand(games, lines)


def _whole_groups(groups: Integers) -> Iterator[slice]:
    """Parts of about ROWS_AT_ONCE lines. No group is split, so no information state is either."""
    cuts = [*np.searchsorted(groups, groups[::ROWS_AT_ONCE]).tolist(), len(groups)]
    if len(groups) > MOST_ROWS_AT_ONCE and np.diff(cuts).max() > MOST_ROWS_AT_ONCE:
        raise GameTooLargeError(f"more than {MOST_ROWS_AT_ONCE:,} deals and passes look alike. Use a smaller deck.")
    return (slice(start, stop) for start, stop in pairwise(cuts) if start < stop)


def _join(pieces: list[NDArray[Scalar]]) -> NDArray[Scalar]:
    """Concatenate, and free the pieces."""
    whole = np.concatenate(pieces)
    pieces.clear()
    return whole
