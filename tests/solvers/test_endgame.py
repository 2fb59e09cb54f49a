"""The exact response in the last tricks."""

import numpy as np
import pytest

import glt_env
from glt_env.envs.base import table_of
from glt_env.solvers.best_response import action_values
from glt_env.worlds.listing import list_worlds
from glt_env.worlds.weighing import OpponentModel, posterior
from tests.solvers.obvious import Quirky, margins_by_card, played_to, table


@pytest.mark.parametrize(
    ("options", "tricks_left"),
    [({"num_players": 2}, 4), ({"num_players": 3}, 3), ({"game": "greem", "num_players": 3}, 2)],
    ids=str,
)
def test_card_values_agree_with_an_obvious_search(options, tricks_left):
    agent = Quirky(table(**options))
    steps = [played_to(tricks_left, agent, seed, seed % 2, **options).current() for seed in range(8)]
    observations = np.concatenate([step.observation for step in steps if step.action_mask.sum() > 1])[:2]
    assert len(observations) == 2
    rules = table_of(table(**options))
    worlds = list_worlds(rules, rules.rebuild(observations))
    values = action_values(
        worlds,
        posterior(worlds, OpponentModel(agent.action_probabilities)),
        [agent.action_probabilities] * rules.num_players,
    )
    for observation, row in zip(observations, values, strict=True):
        expected = margins_by_card(*glt_env.beliefs(observation, table(**options), agent), agent, 0)
        assert {card: row[card] for card in np.flatnonzero(~np.isnan(row))} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("players", "agent"), [(3, "random"), (3, "heuristic"), (2, Quirky)])
def test_a_whole_hand_as_the_endgame_gives_nash_conv(players, agent):
    options = {"num_players": players, "suits": (2, 3, 4)}
    exact = glt_env.nash_conv(agent, **options)
    late = glt_env.endgame_gain(agent, tricks=3, samples=600, prune=0, **options)
    low, high = late.gain_ci
    assert low < exact.nash_conv / players < high < 1.5 * low
    assert late.gains == pytest.approx(exact.gains, abs=0.2)
    assert late.pruning_error == 0


def test_pruning_moves_the_gain_by_no_more_than_it_says():
    whole, pruned = (glt_env.endgame_gain("ppo:sample=true", 3, 40, prune=prune) for prune in (0, 0.2))
    assert 0 < abs(whole.gain - pruned.gain) <= pruned.pruning_error <= 0.2 * 81


@pytest.mark.slow
def test_ppo_gives_up_the_known_amount_in_three_tricks():
    late = glt_env.endgame_gain("ppo", tricks=3, samples=1000)
    assert late.gain == pytest.approx(0.86, abs=0.2)


def test_the_result_shows_itself():
    late = glt_env.endgame_gain("heuristic", tricks=3, samples=50)
    assert repr(late).startswith(f"<EndgameGain of heuristic: {late.gain:.3f} (")
    assert late.to_frame()["gain_low"].item() == late.gain_ci[0]
    assert f"{late.gain:.3f}" in late._repr_html_()


def test_the_seed_fixes_the_result_and_the_threads_do_not_change_it():
    one, two, other = (
        glt_env.endgame_gain("heuristic", 3, 100, seed, threads=threads) for seed, threads in ((0, 1), (0, 2), (1, 1))
    )
    assert one == two
    assert one.gain != other.gain


def test_an_agent_that_hides_its_randomness_is_refused():
    random = np.random.default_rng(0)
    for agent in ("pimc:worlds=1", lambda observation: random.choice(np.flatnonzero(observation["action_mask"]))):
        with pytest.raises(glt_env.RandomisedAgentError, match="two different answers"):
            glt_env.endgame_gain(agent, 2, 10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tricks": 7}, "6 tricks or fewer"),
        ({"tricks": 3, "game": "greem"}, "2 tricks or fewer"),
        ({"tricks": 10}, "tricks must be"),
        ({"samples": 0}, "samples must be"),
        ({"prune": -1}, "prune must be"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        glt_env.endgame_gain("random", **arguments)
