"""Starting games: seeds, and the deals and dealer that a user may choose."""

import warnings
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import as_integer, whole_number
from ..games.core.row import Games
from ..games.flow import Deals
from ..games.table import Table
from . import kernels

START_OPTIONS = ("deals", "dealer")


def start_games(table: Table, seeds: NDArray[np.uint64], episodes: Any, options: Sequence[Any]) -> tuple[Games, Deals]:
    """New rows, dealt, and their chosen deals. `options` has one entry for each game, or one for all."""
    starts = list(map(partial(_read_options, table), options))
    games = table.rows(len(seeds))
    games["seed"], games["episode"] = seeds, episodes
    games["dealer"] = [dealer for dealer, _ in starts]
    games["chosen_deals"] = [len(chosen) for _, chosen in starts]
    deals = np.zeros((len(starts), games["chosen_deals"].max(), table.setup.cards), np.int8)
    for index, (_, chosen) in enumerate(starts):
        if chosen:
            deals[index, : len(chosen)] = chosen
    kernels.start(games, deals)
    return games, deals


def no_deals(table: Table) -> Deals:
    return np.zeros((1, 0, table.setup.cards), np.int8)


def _read_options(table: Table, options: Any) -> tuple[int, list[list[int]]]:
    last_player = table.num_players - 1
    if options is None:
        return last_player, []
    if not isinstance(options, Mapping):
        raise ValueError(f"reset options must be a dict, not {type(options).__name__}")
    for key in options.keys() - set(START_OPTIONS):
        if near := get_close_matches(str(key).lower(), START_OPTIONS, n=1, cutoff=0.7):
            warnings.warn(f"The reset option {key!r} is ignored. Did you mean {near[0]!r}?", stacklevel=4)
    dealer, deals = options.get("dealer"), options.get("deals")
    dealer = last_player if dealer is None else whole_number("dealer", dealer, 0, last_player)
    if deals is None:
        return dealer, []
    if not _is_list(deals):
        raise ValueError(f"deals must be a list of deals, not {deals!r}")
    chosen = [_checked_deal(table, deal, hand) for hand, deal in enumerate(deals)]
    if len(chosen) > table.num_hands:
        raise ValueError(f"there are {len(chosen)} deals for a game with num_hands={table.num_hands}")
    return dealer, chosen


def _checked_deal(table: Table, deal: Any, hand: int) -> list[int]:
    cards = table.setup.cards
    wanted = f"deals[{hand}] must list each card id from 0 to {cards - 1} once"
    if not _is_list(deal):
        raise ValueError(f"{wanted}, but it is {deal!r}. For one deal, pass deals=[deal].")
    if len(deal) != cards:
        raise ValueError(f"{wanted}, but it has {len(deal)} entries")
    ids = [as_integer(card) for card in deal]
    if missing := set(range(cards)).difference(ids):
        raise ValueError(f"{wanted}, but it lacks {', '.join(map(str, sorted(missing)))}")
    return [int(card) for card in deal]


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)
