"""An agent alone at a table of OpenSpiel's ISMCTS: `python -m benchmarks.against_openspiel --game hearts`.

The bots search in OpenSpiel's own game, which follows ours move by move. Its Hearts cannot resample a hand with a pass,
so nobody passes, and its Spades cannot resample at all. Its Oh Hell resamples only the cards that were dealt, so there
the bots know the stock. Its Hearts resamples without regard to voids, which handicaps them.
"""

from typing import Any, Literal

import numpy as np
import pyspiel
import tyro

import glt_env

PLAYERS, CARDS, RANKS = 4, 52, 13
# For each game: our options, OpenSpiel's, its chance moves before the deal, and the cards in a hand.
TABLES: dict[str, tuple[dict[str, Any], dict[str, int], list[int], int]] = {
    "hearts": ({"pass_to": "nobody"}, {}, [0], 13),
    "oh_hell": ({}, {"players": PLAYERS, "num_tricks_fixed": 7}, [7, PLAYERS - 1], 7),
}


def main(
    game: Literal["hearts", "oh_hell"], agent: str = "ppo", deals: int = 200, simulations: int = 1000, seed: int = 1
) -> None:
    """Print the agent's margin with its 95% interval. With the defaults, it takes some minutes.

    Args:
        deals: each is played from every seat. The interval is the normal one, which needs 50 or so.
        simulations: for each of a bot's moves, with random rollouts.
    """
    env = glt_env.env(game, num_hands=1, **TABLES[game][0])
    player, random, margins = glt_env.make_agent(agent, env, seed), np.random.default_rng(seed), []
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)  # the bot does not keep it alive
    most_visited = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    bot = pyspiel.ISMCTSBot(seed, evaluator, 10.0, simulations, -1, most_visited, False, False)
    for _ in range(deals):
        deal = random.permutation(CARDS).tolist()
        margins.append(np.mean([margin(game, env, deal, seat, player, bot) for seat in range(PLAYERS)]))
    mean, half_width = np.mean(margins), 1.96 * np.std(margins, ddof=1) / np.sqrt(deals)
    print(f"{agent} v ISMCTS in {game}: {mean:+.2f} ±{half_width:.2f} points a hand, over {deals} deals")


def margin(game: str, env: glt_env.Env, deal: list[int], seat: int, player: glt_env.Agent, bot: Any) -> float:
    """The player's margin in one hand. OpenSpiel's returns are higher for the better score in both games."""
    _, parameters, first_moves, hand_size = TABLES[game]
    theirs = [PLAYERS * (card % RANKS) + card // RANKS for card in range(CARDS)]
    theirs += range(CARDS, len(env.action_names))
    in_hands = PLAYERS * hand_size
    round_the_table = [*np.reshape(deal[:in_hands], (PLAYERS, hand_size)).T.ravel(), *deal[in_hands : in_hands + 1]]
    state = pyspiel.load_game(game, parameters).new_initial_state()
    for action in [*first_moves, *(theirs[card] for card in round_the_table)]:
        state.apply_action(action)
    env.reset(options={"deals": [deal]})
    while not state.is_terminal():
        action = player.act(env.last()[0]) if state.current_player() == seat else theirs.index(bot.step(state))
        env.step(action)
        state.apply_action(theirs[action])
    returns = state.returns()
    return float(returns[seat] - np.delete(returns, seat).mean())


if __name__ == "__main__":
    tyro.cli(main)
