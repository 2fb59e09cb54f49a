"""The double-dummy solver beside DDS, which is written in C++: `python -m benchmarks.double_dummy`."""

import time
from collections.abc import Iterator
from statistics import median
from typing import Any

import numpy as np
import tyro

import glt_env

STRAINS = ("C", "D", "H", "S", "NT")


def bridge_leads(deals: int, seed: int) -> Iterator[tuple[glt_env.Env, Any]]:
    """Random deals at the opening lead, in each strain in turn, for us and for DDS."""
    from endplay.types import Deal, Denom, Player

    chance, env = np.random.default_rng(seed), glt_env.env("bridge", num_hands=1)
    for number in range(deals):
        cards, strain = chance.permutation(52).reshape(4, 13), STRAINS[number % 5]
        hands = [[env.card_names[card] for card in sorted(hand, reverse=True)] for hand in cards]
        dotted = [".".join("".join(rank for rank, own in hand if own == suit) for suit in "SHDC") for hand in hands]
        env.reset(options={"deals": [cards.ravel()], "dealer": 0})
        for call in (f"bid 1{strain}", "pass", "pass", "pass"):
            env.step(call)
        yield env, Deal(f"N:{' '.join(dotted)}", first=Player.east, trump=Denom.find(strain))


def by_dds(deal: Any) -> dict[str, int]:
    """The tricks from here on of the side on turn, by card."""
    from endplay.dds import solve_board

    return {card.rank.abbr + card.suit.name[0].upper(): tricks for card, tricks in solve_board(deal)}


def bridge(deals: int, seed: int) -> None:
    ours, theirs = [], []
    for env, deal in bridge_leads(deals + 1, seed):
        began = time.perf_counter()
        values = glt_env.double_dummy(env)
        between = time.perf_counter()
        expected = by_dds(deal)
        ours.append(between - began)
        theirs.append(time.perf_counter() - between)
        if {card: values[env.card_names.index(card)] for card in expected} != expected:
            raise RuntimeError(f"the solvers disagree on {deal}")
    print(f"Every opening lead of {deals} bridge deals takes {sum(ours[1:]) / sum(theirs[1:]):.2f} times DDS's time.")
    _show("glt-env", ours)
    _show("DDS", theirs)


def skat(deals: int, seed: int) -> None:
    """The contracts are those that `heuristic` bids."""
    env, seconds = glt_env.env("skat", num_hands=1), list[float]()
    bidder, phase = glt_env.make_agent("heuristic", env), env.observation_fields["phase"].slice
    env.reset(seed=seed)
    while len(seconds) <= deals:
        observation, _, is_over, _, _ = env.last()
        if is_over:
            env.reset()
        elif observation["observation"][phase][0]:
            began = time.perf_counter()
            glt_env.double_dummy(env)
            seconds.append(time.perf_counter() - began)
            env.reset()
        else:
            env.step(bidder.act(observation))
    _show(f"Every opening lead of {deals} Skat deals", seconds)


def _show(label: str, seconds: list[float]) -> None:
    """The first includes compiling, and is left out."""
    print(
        f"{label}: a mean of {1000 * np.mean(seconds[1:]):.1f} ms, and a median of {1000 * median(seconds[1:]):.1f} ms"
    )


def main(deals: int = 300, seed: int = 1) -> None:
    """Time both solvers on the same deals, in turns and on one core. It needs endplay, and a quiet machine."""
    bridge(deals, seed)
    skat(deals, seed)


if __name__ == "__main__":
    tyro.cli(main, prog="python -m benchmarks.double_dummy")
