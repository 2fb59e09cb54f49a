"""Playing Spades with a stranger: ad hoc teamwork (Stone et al., 2010, "Ad hoc autonomous agent teams").

It measures cross-play between independently trained partners, as in Hu et al. (2020), arXiv:2003.02979, and then an
agent that adapts to its partner's bidding over the hands of a game.
"""

import math
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tyro
from numpy.typing import NDArray
from scipy import stats

import glt_env
import training

SETTINGS = training.Config(game="spades", games=512, width=64, threads=1, eval_against=())
PARTNER = 2
"""An observation counts seats from the observer's."""
PRIOR_HANDS = 3
"""The estimate of a partner's error starts as if this many hands had shown none."""
ROUNDING = 0.25
"""Less than a half, since a contract that is one too high costs far more than one that is one too low."""


def shifted(env: glt_env.Env, action: int, mask: Any, tricks: int) -> int:
    """A bid raised by that many tricks, or the nearest that is allowed. A card or a nil stays as it is."""
    nil = env.action_names.index("bid 0")
    bids = nil + 1 + np.flatnonzero(mask[nil + 1 :])
    return int(bids[np.abs(bids - action - tricks).argmin()]) if action > nil else action


class Biased:
    """A policy that always bids some tricks too many, or too few."""

    def __init__(self, env: glt_env.Env, policy: glt_env.AgentLike, tricks: int) -> None:
        self.env, self.policy, self.tricks = env, glt_env.make_agent(policy, env), tricks

    def act_batch(self, observations: Any, masks: Any) -> list[int]:
        turns = zip(self.policy.act_batch(observations, masks), masks, strict=True)
        return [shifted(self.env, action, mask, self.tricks) for action, mask in turns]


class Adaptive(glt_env.StatefulAgent):
    """A policy that corrects the team's contract, by how many more tricks its partner has taken than they bid."""

    def __init__(self, env: glt_env.Env, policy: glt_env.AgentLike) -> None:
        super().__init__(env)
        self.env, self.policy = env, glt_env.make_agent(policy, env)

    def begin_game(self) -> None:
        self.errors: list[int] = []

    def act(self, observation: Any) -> int:
        correction = math.floor(sum(self.errors) / (len(self.errors) + PRIOR_HANDS) + ROUNDING)
        return shifted(self.env, self.policy.act(observation), observation["action_mask"], correction)

    def end_hand(self, observation: Any) -> None:
        bid, tricks = self.read(observation, "bids").argmax(), self.read(observation, "tricks_won").sum()
        if bid:  # a nil says nothing about how they count tricks
            self.errors.append(int(tricks - bid))

    def read(self, observation: Any, name: str) -> Any:
        field = self.env.observation_fields[name]
        return observation["observation"][field.slice].reshape(field.shape)[PARTNER]


def margins(agent: glt_env.AgentLike, partner: glt_env.AgentLike, games: int, hands: int) -> NDArray[np.float64]:
    """[games]: the team's margin a hand against two heuristics. Every call meets the same deals."""
    lineup: list[glt_env.AgentLike] = [agent, "heuristic", partner, "heuristic"]
    return glt_env.match(lineup, games, seed=1, game="spades", num_hands=hands).margins[:, 0]


def estimate(values: NDArray[np.float64]) -> str:
    return f"{values.mean():+6.1f} ±{stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.1f}"


def report(runs: list[Path], games: int, hands: int) -> None:
    print("Cross-play: the margin a hand against the heuristic, with 95% intervals, by each partner's seed")
    table = np.array([[margins(first, second, games * hands, 1) for second in runs] for first in runs])
    for seed, row in enumerate(table):
        print(seed, *map(estimate, row), sep="   ")
    is_self_play = np.eye(len(runs), dtype=bool)
    print("Self-play less cross-play:", estimate(table[is_self_play].mean(axis=0) - table[~is_self_play].mean(axis=0)))

    env = glt_env.raw_env("spades")
    partners: dict[str, glt_env.AgentLike] = {"another seed": runs[1], "the heuristic": "heuristic"}
    partners |= {f"a bias of {tricks:+d}": Biased(env, runs[1], tricks) for tricks in (-2, 1)}
    print(f"What adapting gains a hand for seed 0, in games of {hands} hands")
    for name, partner in partners.items():
        gains = margins(Adaptive(env, runs[0]), partner, games, hands) - margins(runs[0], partner, games, hands)
        print(f"Beside {name}: {estimate(gains)}")


def main(runs: tuple[Path, ...] = (), seeds: int = 3, steps: int = 3_000_000, games: int = 100, hands: int = 8) -> None:
    """Train partners by self-play, and seat each beside the others.

    Args:
        runs: two or more Spades runs to use, in place of training.
        seeds: how many partners to train.
        steps: for each one.
        games: for each figure.
        hands: in each game.
    """
    with TemporaryDirectory() as folder:
        configs = [replace(SETTINGS, seed=seed, steps=steps, out=f"{folder}/{seed}") for seed in range(seeds)]
        report(list(runs or map(training.train, configs)), games, hands)


if __name__ == "__main__":
    tyro.cli(main)
