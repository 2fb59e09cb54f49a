"""Searches with a user's own beliefs and playouts, with exact worlds, and with the real one."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import glt_env
from glt_env.envs.base import simulator_of
from tests.games.contract_games import SMALL, name_of
from tests.games.test_contracts import hidden_part, histories_that_fit

SEARCHES = ["pimc:worlds=4", "ismcts:simulations=40", "expert:worlds=4"]


def at_move(game, moves, **options):
    env = glt_env.env(game, num_hands=1, **options)
    env.reset(seed=5)
    bot = glt_env.make_agent("heuristic", env)
    for _ in range(moves):
        env.step(bot.act(env.last()[0]))
    return env


def the_real_world(env):
    """As weights."""
    others = env.state()[env.state_fields["other_hands"].slice].reshape(-1, len(env.card_names))
    return np.vstack([np.ones_like(others[0]), others, 1 - others.sum(axis=0)])


@pytest.mark.parametrize("options", SMALL, ids=name_of)
def test_weighted_worlds_match_a_count_by_brute_force(options):
    random, fits = np.random.default_rng(0), []
    for observer in [0, 1, 2]:
        for seen, batch in histories_that_fit(options, observer, random):
            players, cards = batch.num_players, len(batch.card_names)
            where, chances = random.uniform(0.3, 2, (players + 1, cards)), Counter()
            for world in hidden_part(batch, observer):
                holders = [
                    next((seat for seat in range(players) if world[seat] >> card & 1), -1) for card in range(cards)
                ]
                chances[world] += where[holders, range(cards)].prod()
            drawn = Counter(hidden_part(glt_env.redeal(seen, batch, 4000, seed=0, where=where), 0))
            assert drawn.keys() <= chances.keys()
            if len(chances) > 1:
                expected = [4000 * chance / chances.total() for chance in chances.values()]
                fits.append(chisquare([drawn[world] for world in chances], expected).pvalue)
    assert min(fits) > 1e-4


@pytest.mark.parametrize(("game", "moves"), [("glt", 4), ("hearts", 20), ("oh_hell", 9), ("skat", 20), ("bridge", 3)])
def test_zeros_and_ones_choose_a_world(game, moves):
    env = at_move(game, moves)
    worlds = glt_env.redeal(env.last()[0], env, 20, where=the_real_world(env))
    hands = env.state_fields["other_hands"].slice
    assert (worlds.state()[:, hands] == env.state()[hands]).all()


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (np.ones((3, 27)), "shape"),
        (-np.ones((4, 27)), "negative"),
        (np.full((4, 27), np.nan), "finite"),
        (np.zeros((4, 27)), "above zero"),
    ],
)
def test_bad_weights_are_refused(where, cause):
    env = at_move("glt", 0)
    with pytest.raises(ValueError, match=cause):
        glt_env.redeal(env.last()[0], env, 1, where=where)
    with pytest.raises(ValueError, match=cause):
        glt_env.make_agent("pimc", env, beliefs=lambda observation: where).act(env.last()[0])


def test_certain_beliefs_and_exact_worlds_give_the_double_dummy_margins():
    env = at_move("euchre", 9)
    view, weights = env.last()[0], the_real_world(env)
    agent = glt_env.make_agent("pimc:exact=true,worlds=3", env, beliefs=lambda observation: weights)
    margins, tricks = agent.action_values([view["observation"]], [view["action_mask"]])[0], glt_env.double_dummy(env)
    legal, row = view["action_mask"] == 1, simulator_of(env).rows[0]
    is_a_maker, march = (row["turn"] - row["declarer"]) % 2 == 0, 4 if row["sits_out"] >= 0 else 2
    makers = tricks[legal] if is_a_maker else 5 - tricks[legal]
    expected = np.select([makers < 3, makers < 5], [-2, 1], march)
    assert margins[legal].tolist() == (expected if is_a_maker else -expected).tolist()


@pytest.mark.parametrize("spec", SEARCHES)
def test_every_search_draws_from_its_beliefs(spec):
    env = at_move("glt", 13)
    view, weights = env.last()[0], the_real_world(env)
    assert view["action_mask"].sum() > 1
    asked = []
    agent = glt_env.make_agent(spec, env, 0, beliefs=lambda observation: asked.append(observation) or weights)
    assert view["action_mask"][agent.act(view)]
    assert (asked[0]["observation"] == view["observation"]).all()


def lowest_card(observation):
    return observation["action_mask"].argmax()


@pytest.mark.parametrize("spec", ["pimc:worlds=2", "ismcts:simulations=64"])
def test_any_agent_can_play_the_hands_out(spec):
    env = at_move("glt", 21 if spec.startswith("ismcts") else 6)
    view, weights = env.last()[0], the_real_world(env)
    agent = glt_env.make_agent(spec, env, 0, beliefs=lambda observation: weights, playouts=lowest_card)
    values = agent.action_values([view["observation"]], [view["action_mask"]])[0]
    assert np.isfinite(values[view["action_mask"] == 1]).all()
    for card in np.flatnonzero(view["action_mask"]) if spec.startswith("pimc") else ():
        game = env.to_batch(autoreset=False)
        mover, step = game.current().player[0], game.step([card])
        while not step.done[0]:
            step = game.step(step.action_mask.argmax(axis=1))
        assert values[card] == step.rewards[0, mover]


def test_an_oracle_wins_and_every_report_says_that_it_peeked():
    summary = glt_env.evaluate("pimc:exact=true,peek=true,worlds=8", "pimc:worlds=8", 150, game="euchre", num_hands=1)
    assert summary.peeked
    assert summary.margin_ci[0] > 0
    assert "peek" in str(summary)
    assert not glt_env.evaluate("pimc:worlds=1", "random", 2, game="euchre", num_hands=1).peeked


@pytest.mark.parametrize("spec", SEARCHES)
def test_whatever_has_only_an_observation_refuses_an_oracle(spec):
    env = at_move("glt", 0)
    oracle = glt_env.make_agent(spec, env, peek=True)
    assert glt_env.evaluate(oracle, "random", 1, num_hands=1).peeked
    for use in (
        lambda: oracle.act(env.last()[0]),
        lambda: glt_env.make_agent("pimc", env, playouts=oracle),
        lambda: glt_env.nash_conv("pimc:peek=true", suits=(2, 4)),
        lambda: glt_env.GymEnv(opponent=oracle, seat=2).reset(seed=0),
    ):
        with pytest.raises(ValueError, match="peek"):
            use()


def test_only_a_game_of_two_sides_is_solved_exactly():
    with pytest.raises(ValueError, match="two sides"):
        glt_env.make_agent("pimc:exact=true", glt_env.env("hearts"))
