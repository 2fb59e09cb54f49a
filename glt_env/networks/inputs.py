"""Which entries of the state each part of a standard network reads. The two kinds differ in nothing else.

They are found from an environment's fields and groups alone, so they suit any game. Those of the policy all lie in the
state's first part, which is the mover's observation. A player who moves is on turn and nobody else is, so `turn` gives
a constant one and a constant zero.
"""

import numpy as np

from ..engine.arrays import Flags, Integers
from ..envs.base import TableEnv


def suit_inputs(env: TableEnv, totals: bool) -> dict[str, Integers]:
    """The position as it stands: who has played each card, but not when, and nothing that tells suits apart."""
    if len(env.action_names) > len(env.card_names):
        raise ValueError("suit-network scores only cards, and this game has bids; use history-network")
    groups = env.state_groups
    by_rank = _planes(env, *groups["ranks"], "hand", "unseen"), _planes(env, "played_by")[1:]
    return _inputs(
        env,
        by_suit=[_by_suit(env, np.concatenate([*by_rank, _constant(env, np.ones_like(env.card_suits, bool)[None])]))],
        by_action=_planes(env, *groups["cards"]).T,
        by_game=[*groups["progress"], *(groups["race"] if totals else ())],
        hidden=list(groups["hidden_ranks"]),
    )


def history_inputs(env: TableEnv, totals: bool) -> dict[str, Integers]:
    """All that the player has seen of this hand, and which suit, rank or bid a row is about.

    A field with an entry for each card is read suit by suit, and any other by the trunk.
    """
    groups, suit_of = env.state_groups, np.array(env.card_suits)
    read_apart = {name for group in ("cards", "suits", "totals", "race") for name in groups[group]}
    seen = [name for name in env.observation_fields if name not in read_apart]
    counts = {*groups["progress"], *groups.get("bidding", ())}  # on a small deck, one may be as long by chance
    planes = [
        name for name, field in env.state_fields.items() if field.shape[-1] == len(suit_of) and name not in counts
    ]

    rank_of = np.arange(len(suit_of)) - np.searchsorted(suit_of, suit_of)
    which_card = np.hstack([np.eye(number.max() + 1, dtype=bool)[number] for number in (suit_of, rank_of)])
    cards = np.hstack([_planes(env, *groups["cards"]).T, _constant(env, which_card)])
    # A bid is in unary, so that what is learned about one carries over to its neighbours.
    bids = _constant(env, np.tri(len(env.action_names) - len(suit_of), dtype=bool))
    by_action = _constant(env, np.zeros(np.add(cards.shape, bids.shape), bool))
    by_action[: len(cards), : cards.shape[1]], by_action[len(cards) :, cards.shape[1] :] = cards, bids

    which_suit = _constant(env, np.eye(suit_of.max() + 1, dtype=bool))
    return _inputs(
        env,
        by_suit=[_by_suit(env, _planes(env, *(name for name in seen if name in planes))), which_suit],
        by_action=by_action,
        by_game=[*(name for name in seen if name not in planes), *(groups["race"] if totals else ())],
        hidden=[name for name in planes if name not in env.observation_fields],
    )


INPUTS = {"suit-network": suit_inputs, "history-network": history_inputs}
"""By the `kind` in an architecture."""


def _inputs(
    env: TableEnv, by_suit: list[Integers], by_action: Integers, by_game: list[str], hidden: list[str]
) -> dict[str, Integers]:
    """The arrays under their names in a policy file. The totals come last, so that a later run can add them."""
    suit_of = np.array(env.card_suits, np.int64)
    names, first_cards = env.state_groups["suits"], np.unique(suit_of, return_index=True)[1]
    flags = _entries(env, *names).reshape(-1, env.state_fields[names[0]].shape[-1])
    whole_suits = (flags[:, first_cards] if flags.shape[1] == len(suit_of) else flags).T  # by the card, or by the suit
    return {
        "suit_of": suit_of,
        "suit_inputs": np.hstack([*by_suit, whole_suits]),
        "card_inputs": by_action,
        "table_inputs": _entries(env, *by_game),
        "hidden_inputs": _by_suit(env, _planes(env, *hidden)),
    }


def _entries(env: TableEnv, *names: str) -> Integers:
    slices = [env.state_fields[name].slice for name in names]
    return np.concatenate([np.arange(where.start, where.stop, dtype=np.int64) for where in slices])


def _constant(env: TableEnv, flags: Flags) -> Integers:
    """Entries that always read as these flags."""
    one, zero = _entries(env, "turn")[:2]
    return np.where(flags, int(one), int(zero)).astype(np.int64)


def _planes(env: TableEnv, *names: str) -> Integers:
    """[planes, cards]"""
    return _entries(env, *names).reshape(-1, len(env.card_suits))


def _by_suit(env: TableEnv, planes: Integers) -> Integers:
    """[suits, planes x the longest suit]: each suit's run of every plane, padded with zeros."""
    suit_of = np.array(env.card_suits)
    sizes = np.bincount(suit_of)
    rows = _constant(env, np.zeros((len(sizes), len(planes), sizes.max()), bool))
    for suit, size in enumerate(sizes):
        rows[suit, :, :size] = planes[:, suit_of == suit]
    return rows.reshape(len(sizes), -1)
