"""Which entries of the state each part of the standard network reads."""

import numpy as np

from ..engine.arrays import Integers
from ..envs.base import TableEnv


def suit_inputs(env: TableEnv, totals: bool) -> dict[str, Integers]:
    """Indices into `state()`. Those of the policy all lie in its first part, which is the mover's observation."""
    groups, suit_of = env.state_groups, np.array(env.card_suits, np.int64)
    one = _entries(env, "turn")[0]  # a player who moves is on turn, so the observation has a constant one
    others_played = _planes(env, "played_by")[1:]
    suit_sizes = np.full((1, len(suit_of)), one)
    by_rank = np.concatenate([_planes(env, *groups["ranks"], "hand", "unseen"), others_played, suit_sizes])
    first_cards = np.unique(suit_of, return_index=True)[1]
    whole_suits = _planes(env, *groups["suits"])[:, first_cards].T
    return {
        "suit_of": suit_of,
        "suit_inputs": np.concatenate([_by_suit(env, by_rank), whole_suits], axis=1),
        "card_inputs": _planes(env, *groups["cards"]).T,
        "table_inputs": _entries(env, *groups["progress"], *(groups["race"] if totals else ())),
        "hidden_inputs": _by_suit(env, _planes(env, *groups["hidden_ranks"])),
    }


def _entries(env: TableEnv, *names: str) -> Integers:
    slices = [env.state_fields[name].slice for name in names]
    return np.concatenate([np.arange(where.start, where.stop, dtype=np.int64) for where in slices])


def _planes(env: TableEnv, *names: str) -> Integers:
    """[planes, cards]"""
    return _entries(env, *names).reshape(-1, len(env.card_suits))


def _by_suit(env: TableEnv, planes: Integers) -> Integers:
    """[suits, planes x the longest suit]: each suit's run of every plane, padded with zeros."""
    suit_of = np.array(env.card_suits)
    sizes, zero = np.bincount(suit_of), _entries(env, "turn")[1]  # nobody else is on turn
    rows = np.full((len(sizes), len(planes), sizes.max()), zero)
    for suit, size in enumerate(sizes):
        rows[suit, :, :size] = planes[:, suit_of == suit]
    return rows.reshape(len(sizes), -1)
