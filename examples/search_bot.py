"""A search bot of your own: try each legal card in many redeals, and let the heuristic finish the hand."""

from typing import Any

import numpy as np
import tyro

import glt_env


class RolloutBot:
    def __init__(self, env: glt_env.Env, worlds: int, seed: int) -> None:
        self.env, self.worlds = env, worlds
        self.rng = np.random.default_rng(seed)
        self.heuristic = glt_env.make_agent("heuristic", env)

    def act(self, observation: dict[str, Any]) -> int:
        cards = np.flatnonzero(observation["action_mask"])
        if len(cards) == 1:
            return int(cards[0])
        worlds = glt_env.redeal(observation, self.env, self.worlds, seed=int(self.rng.integers(2**63)))
        # Every card meets the same worlds, so luck cancels out of the comparison.
        trials = worlds[np.tile(np.arange(self.worlds), len(cards))]
        step = trials.step(np.repeat(cards, self.worlds))
        while not step.hand_done.all():  # every trial has the same number of moves left
            step = trials.step(self.heuristic.act_batch(step.observation, step.action_mask))
        margins = step.rewards[:, 0].reshape(len(cards), self.worlds)  # the observer is player 0
        return int(cards[margins.mean(axis=1).argmax()])


def main(worlds: int = 32, games: int = 100, game: str = "glt", seed: int = 0) -> None:
    """Score the bot against the heuristic.

    Args:
        worlds: redeals for each decision.
        games: one-hand games to score it on, each from every seat.
    """
    bot = RolloutBot(glt_env.env(game, num_hands=1), worlds, seed)
    print(glt_env.evaluate(bot, against="heuristic", games=games, seed=seed, game=game, num_hands=1))


if __name__ == "__main__":
    tyro.cli(main)
