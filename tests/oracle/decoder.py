"""Reads a hand's history out of an observation, using only the layout that the docs describe."""

from types import SimpleNamespace

from tests.oracle.hand import DUMMY
from tests.oracle.lockstep import field, ids

HISTORY_GROUPS = ("totals", "order", "position")


def number(bits, signed=False):
    value = sum(int(bit) << place for place, bit in enumerate(bits))
    return value - (1 << len(bits)) if signed and bits[-1] else value


def decode(env, observation):
    """What the observer has seen, with the observer as player 0."""
    history = {name for group in HISTORY_GROUPS for name in env.observation_groups[group]}

    def read(name):
        assert name in history or name not in env.observation_fields
        return field(env, observation, name)

    players = env.num_players
    seats = [*range(players), DUMMY][: len(read("played_by"))]
    (dealer,) = ids(read("dealer"))
    clockwise = [DUMMY] * (DUMMY in seats) + [(dealer + 1 + i) % players for i in range(players)]
    leaders = [seats[place] for row in read("leaders") for place in ids(row)]
    plays = []
    for leader, trick in zip(leaders, read("played_in"), strict=False):
        first = clockwise.index(leader)
        for seat in clockwise[first:] + clockwise[:first]:
            plays += [(seat, card) for card in ids(trick & read("played_by")[seats.index(seat)])]
    return SimpleNamespace(
        dealer=dealer,
        hand=ids(read("hand")),
        leaders=leaders,
        plays=plays,
        turned_up=[ids(row) for row in read("turned_up") if row.any()],
        totals={seat: number(bits, signed=True) for seat, bits in zip(seats, read("totals"), strict=True)},
        hands_left=number(read("hands_left")),
    )
