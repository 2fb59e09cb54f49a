"""How an agent's hands look to a card player: `python -m benchmarks.card_play`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tyro
from numpy.typing import NDArray

import glt_env

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
GAMES = ("hearts", "oh_hell", "spades", "euchre", "skat", "bridge")
NEAR_THE_MOON = 20
"""A player who has this many points, and all that have been taken, is plainly shooting."""


def main(agent: str = "ppo", games: tuple[str, ...] = GAMES, hands: int = 20_000) -> None:
    """Print how often contracts are made and plain mistakes occur, with the agent in every seat."""
    readings = dict(zip(GAMES, (hearts, oh_hell, spades, euchre, skat, bridge), strict=True))
    for game in games:
        print(game)
        readings[game](agent, hands)


@dataclass
class Views:
    """An observation of each of many hands."""

    env: glt_env.BatchEnv
    observations: NDArray[np.int8]

    def __getitem__(self, name: str) -> Flags:
        field = self.env.observation_fields[name]
        return np.asarray(self.observations[:, field.slice].reshape(-1, *field.shape) == 1)

    def called(self, name: str) -> Flags:
        return np.asarray(
            self["called_by"][:, :, self.env.action_names.index(name) - len(self.env.card_names)].any(axis=1)
        )


def play(
    agent: str,
    game: str,
    hands: int,
    deals: Integers | None = None,
    watch: Callable[[Views, Flags, Integers], None] | None = None,
) -> tuple[Views, NDArray[np.float64]]:
    """Player 0's view of the finished hands, and their scores. `watch` gets each mover's view, mask and action."""
    env = glt_env.batch_env(hands, game=game, num_hands=1, autoreset=False)
    player, scores = glt_env.make_agent(agent, env, seed=1), np.zeros((hands, env.num_players))
    starts = [{"hand": hand % 4, "deals": None if deals is None else deals[hand : hand + 1]} for hand in range(hands)]
    step = env.reset(seed=1, options=starts)
    while not step.done.all():
        playing, actions = ~step.done, np.zeros(hands, np.int64)
        actions[playing] = player.act_batch(step.observation[playing], step.action_mask[playing])
        if watch:
            watch(Views(env, step.observation), step.action_mask == 1, actions)
        step = env.step(actions)
        scores += step.hand_scores
    return Views(env, step.observation), scores


def show(event: str, happened: Flags) -> None:
    print(f"  {event} in {happened.sum():,} of {happened.size:,} cases ({happened.sum() / max(happened.size, 1):.2%})")


def hearts(agent: str, hands: int) -> None:
    """A stop is certain if the last player can take a heart, and not the queen, from someone who has all the points."""
    points = np.array([13 if name == "QS" else name[1] == "H" for name in glt_env.env("hearts").card_names])
    every = np.arange(hands)
    passed_over, taken_late, passed_over_late = np.zeros((3, hands), bool)

    def watch(views: Views, masks: Flags, actions: Integers) -> None:
        at_stake, won, takers = views["trick"] @ points, views["won"] @ points, views["takes_lead"]
        leaders = won[every, views["best_seat"].argmax(axis=1)]
        is_a_chance = views["trick_size"][:, 3] & (at_stake > 0) & (at_stake < 13) & (leaders == won.sum(axis=1))
        is_a_chance &= takers.any(axis=1) & (masks & ~takers).any(axis=1)
        stops, is_late = takers[every, actions], leaders + at_stake >= NEAR_THE_MOON
        passed_over[is_a_chance & ~stops] = True
        taken_late[is_a_chance & is_late & stops] = True
        passed_over_late[is_a_chance & is_late & ~stops] = True

    moons = play(agent, "hearts", hands, watch=watch)[1].sum(axis=1) > 26
    show("the moon is shot", moons)
    show("a moon follows a certain stop that was passed over", passed_over[moons])
    show(
        f"a certain stop is taken from a shooter with {NEAR_THE_MOON} points", taken_late[taken_late | passed_over_late]
    )
    show("where it is passed over, the moon is shot", moons[passed_over_late])


def _bids_and_tricks(views: Views) -> tuple[Integers, Integers]:
    """[hands, seats] each."""
    bids, aces = views["bids"].argmax(axis=2), 13 * views["trump"].argmax(axis=1) + 12
    print(f"  the bids add up to {bids.sum(axis=1).mean():.2f} tricks")
    show("the holder of the ace of trumps bids 0", bids[views["played_by"][np.arange(len(bids)), :, aces]] == 0)
    return bids, views["tricks_won"].sum(axis=2)


def oh_hell(agent: str, hands: int) -> None:
    bids, tricks = _bids_and_tricks(play(agent, "oh_hell", hands)[0])
    show("a bid is made exactly", bids == tricks)


def spades(agent: str, hands: int) -> None:
    bids, tricks = _bids_and_tricks(play(agent, "spades", hands)[0])
    show("a contract is made", (tricks[:, :2] + tricks[:, 2:]) >= (bids[:, :2] + bids[:, 2:]))
    show("a bid is nil", bids == 0)
    show("a nil is made", tricks[bids == 0] == 0)
    chance = np.random.default_rng(1)
    for top in range(6, 14):  # player 0 bids first, and gets that many of the last cards of the deck
        deals = np.array([[*range(52 - top, 52), *chance.permutation(52 - top)] for _ in range(hands // 20)])
        bids = play(agent, "spades", len(deals), deals)[0]["bids"].argmax(axis=2)
        show(f"with the top {top} spades it bids at least {top}", bids[:, 0] >= top)


def _show_contracts(agent: str, game: str, hands: int, kinds: Callable[[Views], dict[str, Flags]]) -> None:
    views, scores = play(agent, game, hands)
    declarers = views["roles"][:, 0]
    is_played, is_made = declarers.sum(axis=1) > 0, (scores * declarers).sum(axis=1) > 0
    show("a hand is passed out", ~is_played)
    show("the contract is made", is_made[is_played])
    for kind, is_one in kinds(views).items():
        show(f"it is {kind}", is_one[is_played])
        show("  and is then made", is_made[is_one & is_played])


def euchre(agent: str, hands: int) -> None:
    _show_contracts(agent, "euchre", hands, lambda views: {"played alone": views.called("alone")})


def skat(agent: str, hands: int) -> None:
    _show_contracts(
        agent, "skat", hands, lambda views: {kind: views.called(kind) for kind in ("grand", "null", "hand")}
    )


def bridge(agent: str, hands: int) -> None:
    def kinds(views: Views) -> dict[str, Flags]:
        levels = (views["bid_height"].sum(axis=1) + 4) // 5
        return {"in no trump": ~views["trumps"].any(axis=1), "a slam": levels >= 6}

    _show_contracts(agent, "bridge", hands, kinds)


if __name__ == "__main__":
    tyro.cli(main)
