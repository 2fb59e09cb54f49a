"""Listing worlds and weighing them."""

import numpy as np
import pytest

import glt_env
from tests.solvers.obvious import Quirky, all_deals, played_to, table


@pytest.mark.parametrize(
    ("options", "tricks_left"),
    [
        ({"num_players": 2}, 5),
        ({"num_players": 3}, 4),
        ({"num_players": 5}, 2),
        ({"game": "greem", "num_players": 3}, 2),
        ({"game": "greem", "num_players": 4, "reveal_trump": True}, 2),
    ],
    ids=str,
)
def test_the_worlds_are_those_that_redeal_draws(options, tricks_left):
    game = played_to(tricks_left, "random", seed=3, extra_moves=1, **options)
    observation = game.observe(0)[0]
    worlds, weights = glt_env.beliefs(observation, game)
    listed = {state.tobytes() for state in worlds.state()}
    drawn = {state.tobytes() for state in glt_env.redeal(observation, game, 25 * len(worlds), seed=0).state()}
    assert len(listed) == len(worlds) > 1
    assert listed == drawn
    assert (worlds.observe(0) == observation).all()
    assert weights == pytest.approx(1 / len(worlds))


@pytest.mark.parametrize(("sample", "noise"), [(True, 0.0), (False, 0.0), (False, 0.2)])
def test_the_weights_follow_bayes_rule(sample, noise):
    options = {"suits": (2, 3, 4)}
    agent, deals = Quirky(table(**options), seed=1, sample=sample), all_deals(**options)
    truth, chances = table(**options), np.ones(len(deals))
    truth.reset(seed=0, options={"deals": [[0, 1, 5, 2, 6, 7, 3, 4, 8]]})
    for _ in range(3):
        seen, step = truth.current(), deals.current()
        card = agent.act_batch(seen.observation, seen.action_mask)[0]
        if seen.player[0] != 0:
            usual = agent.action_probabilities(step.observation, step.action_mask)[:, card]
            chances *= (1 - noise) * usual + noise / step.action_mask.sum(axis=1)
        possible = np.flatnonzero(step.action_mask[:, card])
        deals, chances = deals[possible], chances[possible]
        deals.step(np.full(len(deals), card))
        truth.step([card])
    fits = (deals.observe(0) == truth.observe(0)).all(axis=1)
    expected = dict(zip(map(bytes, deals.state()[fits]), chances[fits] / chances[fits].sum(), strict=True))

    worlds, weights = glt_env.beliefs(truth.observe(0)[0], truth, model=agent, noise=noise)
    assert weights.max() > 1.2 / len(weights)
    assert dict(zip(map(bytes, worlds.state()), weights, strict=True)) == pytest.approx(expected, abs=1e-6)


def test_a_model_that_explains_nothing_is_an_error_that_suggests_noise():
    game = played_to(3, "random")
    observation = game.observe(0)[0]
    with pytest.raises(ValueError, match="noise="):
        glt_env.beliefs(observation, game, model="ppo")
    assert glt_env.beliefs(observation, game, model="ppo", noise=0.1)[1].sum() == pytest.approx(1)


def test_bad_arguments_are_refused():
    game = played_to(10, "random", game="greem")
    with pytest.raises(glt_env.GameTooLargeError, match=r"1,000,000.*redeal"):
        glt_env.beliefs(game.observe(0)[0], game)
    with pytest.raises(ValueError, match="one observation"):
        glt_env.beliefs(game.observe(0), game)
    with pytest.raises(ValueError, match="noise must be"):
        glt_env.beliefs(game.observe(0)[0], game, noise=2)
