"""Starting games: seeds, and the deals, dealer and hand number that a user may choose."""

import warnings
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks import checked_seed, is_list, whole_number
from ..display.names import parser_for
from ..engine.row import Rows
from ..games.flow import Deals
from ..games.table import MAX_HANDS, Table
from . import kernels

START_OPTIONS = ("deals", "dealer", "hand")


class Seeding(NamedTuple):
    """The row fields that decide each game's deals."""

    seeds: NDArray[np.uint64]
    episodes: NDArray[np.uint64] | int
    unseeded: NDArray[np.bool_] | bool


class _Start(NamedTuple):
    dealer: int
    hand: int
    deals: list[list[int]]


def unseeded_rows(table: Table, number: int) -> Rows:
    """Rows that stand for the games before an environment's first reset."""
    rows = table.rows(number)
    rows["unseeded"] = True
    return rows


def next_seeds(previous: Rows, seed: object) -> Seeding:
    """How the games after these are seeded, given a user's seed: None, a number, or a list of one for each game."""
    if seed is None:
        return _carried_on(previous)
    if not is_list(seed):
        return Seeding(_counting_from(checked_seed(seed), len(previous)), 0, False)
    if len(seed) != len(previous):
        raise ValueError(f"there are {len(seed)} seeds for {len(previous)} games")
    if isinstance(seed, np.ndarray) and seed.dtype == np.uint64 and seed.ndim == 1:
        return Seeding(seed, 0, False)
    given = np.array([entry is not None for entry in seed])
    seeds = np.array([0 if entry is None else checked_seed(entry) for entry in seed], np.uint64)
    carried = _carried_on(previous)
    return Seeding(np.where(given, seeds, carried.seeds), carried.episodes * ~given, carried.unseeded & ~given)


def _carried_on(previous: Rows) -> Seeding:
    """A game that nobody seeded draws a new seed each time, so that copies of its environment go their own ways."""
    seeds, unseeded = previous["seed"], previous["unseeded"]
    if unseeded.any():
        seeds = np.where(unseeded, _counting_from(checked_seed(None), len(previous)), seeds)
    return Seeding(seeds, previous["episode"] + np.uint64(1), unseeded)


def _counting_from(seed: int, number: int) -> NDArray[np.uint64]:
    return np.uint64(seed) + np.arange(number, dtype=np.uint64)


def start_games(
    table: Table, seeds: NDArray[np.uint64], episodes: ArrayLike, options: Sequence[object]
) -> tuple[Rows, Deals]:
    """New rows, dealt, and their chosen deals. `options` has one entry for each game, or one for all."""
    starts = list(map(partial(_read_options, table), options))
    games = table.rows(len(seeds))
    games["seed"], games["episode"] = seeds, episodes
    games["dealer"] = [start.dealer for start in starts]
    games["number"] = [start.hand for start in starts]
    games["chosen_deals"] = [len(start.deals) for start in starts]
    deals = np.zeros((len(starts), games["chosen_deals"].max(), table.setup.cards), np.int8)
    for index, start in enumerate(starts):
        if start.deals:
            deals[index, : len(start.deals)] = start.deals
    kernels.start(games, deals)
    return games, deals


def no_deals(table: Table) -> Deals:
    return np.zeros((1, 0, table.setup.cards), np.int8)


def _read_options(table: Table, options: object) -> _Start:
    last_player = table.num_players - 1
    if options is None:
        return _Start(last_player, 0, [])
    if not isinstance(options, Mapping):
        raise ValueError(f"reset options must be a dict, not {type(options).__name__}")
    for key in options.keys() - set(START_OPTIONS):
        if near := get_close_matches(str(key).lower(), START_OPTIONS, n=1, cutoff=0.7):
            warnings.warn(f"The reset option {key!r} is ignored. Did you mean {near[0]!r}?", stacklevel=5)
    dealer, deals = options.get("dealer"), options.get("deals")
    dealer = last_player if dealer is None else whole_number("dealer", dealer, 0, last_player)
    number = 0 if options.get("hand") is None else whole_number("hand", options["hand"], 0, MAX_HANDS - 1)
    if deals is None:
        return _Start(dealer, number, [])
    if not is_list(deals):
        raise ValueError(f"deals must be a list of deals, not {deals!r:.80}. For one deal, pass deals=[deal].")
    parser = parser_for(table)
    chosen = [parser.deal(deal, f"deals[{hand}]") for hand, deal in enumerate(deals)]
    if len(chosen) > table.num_hands:
        raise ValueError(f"there are {len(chosen)} deals for a game with num_hands={table.num_hands}")
    return _Start(dealer, number, chosen)
