"""How an agent's hands look to a card player: `python -m benchmarks.card_play`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tyro
from numpy.typing import NDArray

import glt_env
from glt_env.engine.row import PLAYING, Rows
from glt_env.envs.base import simulator_of
from glt_env.games import hearts, skat, spades

Integers = NDArray[np.int64]
Watcher = Callable[[Rows, Integers], None]
NEAR_THE_MOON = 20
"""A player who has this many points, and all that have been taken, is plainly shooting."""


def main(
    agent: str = "ppo",
    games: tuple[str, ...] = ("hearts", "oh_hell", "spades", "euchre", "skat", "bridge"),
    hands: int = 20_000,
) -> None:
    """Print how often contracts are made and plain mistakes occur, with the agent in every seat."""
    for game in games:
        print(game)
        READINGS[game](agent, hands)


def play(
    agent: str, game: str, hands: int, deals: Any = None, watch: Watcher | None = None
) -> tuple[Rows, NDArray[Any]]:
    """The finished hands, and their scores. `watch` sees each position, with the action that is about to be taken."""
    env = glt_env.batch_env(hands, game=game, num_hands=1, autoreset=False)
    player = glt_env.make_agent(agent, env, seed=1)
    starts = [
        {"hand": hand % 4, "dealer": hand % env.num_players, "deals": None if deals is None else [deals[hand]]}
        for hand in range(hands)
    ]
    step, scores = env.reset(seed=1, options=starts), np.zeros((hands, env.num_players))
    while not step.done.all():
        playing, actions = ~step.done, np.zeros(hands, np.int64)
        actions[playing] = player.act_batch(step.observation[playing], step.action_mask[playing])
        if watch:
            watch(simulator_of(env).rows, actions)
        step = env.step(actions)
        scores += step.hand_scores
    return simulator_of(env).rows, scores


def show(event: str, happened: NDArray[np.bool_]) -> None:
    print(f"  {event} in {happened.sum():,} of {happened.size:,} cases ({happened.sum() / max(happened.size, 1):.2%})")


def read_hearts(agent: str, hands: int) -> None:
    """A stop is certain if the last player can take a heart, and not the queen, from someone who has all the points."""
    all_hearts, queen = hearts.DECK.suit("Hearts"), hearts.DECK.cards("QS")
    passed_over, taken = np.zeros(hands, bool), list[bool]()

    def watch(rows: Rows, actions: Integers) -> None:
        trick = rows["tricks"][np.arange(hands), rows["tricks_done"].clip(0, 12)]
        is_last = (rows["phase"] == PLAYING) & (np.bitwise_count(trick) == 3) & (trick & queen == 0)
        for index in np.flatnonzero(is_last & (trick & all_hearts != 0) & (rows["legal"] & rows["beating"] != 0)):
            row = rows[index]
            shooters = int(row["won"][row["winning"]] | trick[index]) & (all_hearts | queen)
            if shooters == row["played"] & (all_hearts | queen) and row["legal"] & ~row["beating"]:
                stops = bool(row["beating"] >> actions[index] & 1)
                passed_over[index] |= not stops
                if shooters.bit_count() + 12 * bool(shooters & queen) >= NEAR_THE_MOON:
                    taken.append(stops)

    moons = play(agent, "hearts", hands, watch=watch)[1].sum(axis=1) > 26
    show("the moon is shot", moons)
    show("a moon follows a certain stop that was passed over", passed_over[moons])
    show(f"a certain stop is taken from a shooter with {NEAR_THE_MOON} points", np.array(taken))


def _show_bids_of_nothing(rows: Rows) -> None:
    aces = rows["trump"] & ~(rows["trump"] >> 1)
    show(
        "the holder of the ace of trumps bids 0",
        rows["bids"][:, :4][rows["played_by"][:, :4] & aces[:, None] != 0] == 0,
    )


def read_oh_hell(agent: str, hands: int) -> None:
    rows = play(agent, "oh_hell", hands)[0]
    show("a bid is made exactly", rows["bids"][:, :4] == rows["tricks_won"][:, :4])
    _show_bids_of_nothing(rows)


def read_spades(agent: str, hands: int) -> None:
    rows = play(agent, "spades", hands)[0]
    bids, tricks = rows["bids"][:, :4], rows["tricks_won"][:, :4]
    print(f"  the bids add up to {bids.sum(axis=1).mean():.2f} of 13 tricks")
    show("a contract is made", (tricks[:, :2] + tricks[:, 2:]) >= (bids[:, :2] + bids[:, 2:]))
    show("a bid is nil", bids == 0)
    show("a nil is made", tricks[bids == 0] == 0)
    _show_bids_of_nothing(rows)

    chance, cards = np.random.default_rng(1), spades.DECK.all.bit_length()
    for top in range(6, 14):  # player 0 gets that many of the top spades, which are the last cards of the deck
        deals = [[*range(cards - top, cards), *chance.permutation(cards - top)] for _ in range(hands // 20)]
        rows = play(agent, "spades", len(deals), deals)[0]
        is_allowed = (rows["bids"][:, 2] + top <= 13) | np.isin(rows["dealer"], (2, 3))  # or partner bid later
        show(f"with the top {top} spades it bids at least {top}", rows["bids"][is_allowed, 0] >= top)


def _declared(agent: str, game: str, hands: int) -> tuple[Rows, NDArray[np.bool_]]:
    """The hands that were played, and whether the declarer scored in each."""
    rows, scores = play(agent, game, hands)
    played = np.flatnonzero(rows["declarer"] >= 0)
    won = scores[played, rows["declarer"][played]] > 0
    show("a hand is passed out", rows["declarer"] < 0)
    show("the contract is made", won)
    return rows.take(played), won


def _show_kind(kind: str, is_of_it: NDArray[np.bool_], won: NDArray[np.bool_]) -> None:
    print(f"  {is_of_it.mean():.2%} are {kind}, and {won[is_of_it].sum():,} of those {is_of_it.sum():,} are made")


def read_euchre(agent: str, hands: int) -> None:
    rows, won = _declared(agent, "euchre", hands)
    _show_kind("played alone", rows["sits_out"] >= 0, won)
    _show_kind("made in the first round", rows["picked_up"] != 0, won)


def read_skat(agent: str, hands: int) -> None:
    rows, won = _declared(agent, "skat", hands)
    _show_kind("grand", rows["order"] == skat.GAME_NAMES.index("grand"), won)
    _show_kind("null", rows["order"] == skat.NULL_ORDER, won)
    _show_kind("hand games", rows["called"] & skat.HAND != 0, won)


def read_bridge(agent: str, hands: int) -> None:
    rows, won = _declared(agent, "bridge", hands)
    levels = np.array([(int(called).bit_length() - 4) // 5 + 1 for called in rows["called"]])  # three calls come first
    _show_kind("in no trump", rows["trump"] == 0, won)
    _show_kind("slams", levels >= 6, won)


READINGS = {
    "hearts": read_hearts,
    "oh_hell": read_oh_hell,
    "spades": read_spades,
    "euchre": read_euchre,
    "skat": read_skat,
    "bridge": read_bridge,
}

if __name__ == "__main__":
    tyro.cli(main)
