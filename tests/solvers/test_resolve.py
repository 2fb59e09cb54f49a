"""The policy that solves the last tricks."""

import numpy as np
import pytest

import glt_env
from glt_env.solvers import subgames
from tests.agents.helpers import positions
from tests.solvers.obvious import table


def test_it_plays_as_its_policy_until_the_endgame_and_then_differs():
    games = glt_env.batch_env(12, num_hands=1, autoreset=False)
    ppo, resolve = (glt_env.make_agent(name, games) for name in ("ppo", "resolve:policy=ppo"))
    step, same = games.reset(seed=0), []
    for _ in range(games.steps_per_hand):
        usual, own = (agent.probabilities(step.observation, step.action_mask) for agent in (ppo, resolve))
        same.append(np.allclose(usual, own, atol=1e-5))
        step = games.step(resolve.act_batch(step.observation, step.action_mask))
    assert same == [True] * 18 + [False] * 6 + [True] * 3


def test_it_is_a_function_of_the_observation_alone():
    games = glt_env.batch_env(4, num_players=2, autoreset=False)
    agent, step, seen = glt_env.make_agent("resolve:sample=true", games, seed=0), games.reset(seed=0), []
    for _ in range(2 * games.steps_per_hand):  # two hands, so that the totals and the dealer change
        seen.append((step.observation, step.action_mask, agent.probabilities(step.observation, step.action_mask)))
        step = games.step(agent.act_batch(step.observation, step.action_mask))
    observations, masks, expected = (np.concatenate(arrays)[::-3] for arrays in zip(*seen, strict=True))
    fresh = glt_env.make_agent("resolve", games)
    assert fresh.probabilities(observations, masks) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("players", "tricks"), [pytest.param(2, 4, marks=pytest.mark.slow), (3, 3)])
def test_a_best_response_gains_almost_nothing_in_the_solved_tricks(players, tricks):
    before, after = (
        glt_env.endgame_gain(f"{name}:sample=true", tricks, 32, num_players=players).gain
        for name in ("ppo-v2", "resolve")
    )
    assert after < 0.05
    assert before > 0.2


@pytest.mark.slow
def test_it_still_plays_when_the_true_deal_was_left_out_of_the_subgame(monkeypatch):
    monkeypatch.setattr("glt_env.solvers.subgames.LIKELIEST_DEALS", 2)
    assert glt_env.evaluate("resolve:tricks=4", "random", games=20, num_hands=1).margin > 0


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("resolve:tricks=5", {}, "Use tricks=4 or fewer"),
        ("resolve", {"game": "greem"}, "No endgame is that small"),
        ("resolve:policy=heuristic", {}, "needs a policy"),
        ("resolve:iterations=0", {}, "iterations must be"),
    ],
)
def test_bad_options_are_refused(spec, options, message):
    with pytest.raises(ValueError, match=message):
        glt_env.make_agent(spec, table(**options))


def test_its_memory_is_bounded_and_forgetting_changes_no_move(monkeypatch):
    arrays = positions(10)
    expected = glt_env.make_agent("resolve:tricks=2", table()).probabilities(*arrays)
    monkeypatch.setattr(subgames, "CACHE_BYTES", 4 * subgames.BYTES_TO_KEEP_ONE)
    agent = glt_env.make_agent("resolve:tricks=2", table())
    assert (agent.probabilities(*arrays) == expected).all()
    assert 0 < len(agent._solver._recent) + len(agent._solver._older) <= 4
