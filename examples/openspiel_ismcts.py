"""OpenSpiel's own ISMCTS bot, playing from observations alone. Needs: pip install ".[openspiel]" """

import numpy as np
import tyro
from open_spiel.python.algorithms.ismcts import ISMCTSBot
from open_spiel.python.algorithms.mcts import RandomRolloutEvaluator

import glt_env


def main(simulations: int = 100, games: int = 20, game: str = "glt", seed: int = 0) -> None:
    """Score the bot against random players.

    Args:
        simulations: simulations for each decision; 2 or more.
        games: one-hand games to score it on, each from every seat.
    """
    spiel_game = glt_env.openspiel_game(game, num_hands=1)
    rng = np.random.RandomState(seed)
    rollouts = RandomRolloutEvaluator(random_state=rng)
    bot = ISMCTSBot(spiel_game, rollouts, uct_c=10.0, max_simulations=simulations, random_state=rng)
    # Left to itself, the bot resamples from a stream that no seed fixes.
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.random_sample))
    agent = spiel_game.as_agent(bot)
    print(glt_env.evaluate(agent, against="random", games=games, seed=seed, game=game, num_hands=1))


if __name__ == "__main__":
    tyro.cli(main)
