"""`mixture`, `best_response` and `exact_margins`."""

import pickle
from collections import UserList
from decimal import Decimal

import numpy as np
import pytest

import glt_env
from examples import psro
from tests.agents.helpers import first_legal, positions
from tests.solvers.obvious import Quirky

NINE_CARDS = {"num_players": 3, "suits": (2, 3, 4)}
SMALL_GAMES = [NINE_CARDS]


@pytest.mark.parametrize("options", SMALL_GAMES, ids=str)
def test_a_mixture_makes_the_weighted_mean_of_its_members_margins_in_each_seat(options):
    members, weights = ["heuristic" if "suits" in options else first_legal, Quirky, "random"], [0.5, 0.3, 0.2]
    mixed = glt_env.mixture(members, weights, **options)
    for seat in (0, 2):
        margins = [
            glt_env.exact_margins([agent if place == seat else Quirky for place in range(3)], **options)
            for agent in (mixed, *members)
        ]
        assert margins[0] == pytest.approx(np.average(margins[1:], axis=0, weights=weights), abs=1e-6)


def test_a_mixture_keeps_to_the_member_that_its_first_choice_shows():
    def last_legal(observation):
        return np.flatnonzero(observation["action_mask"])[-1]

    mixed = glt_env.mixture(UserList([first_legal, last_legal]), (Decimal(3), np.float32(1)))
    batch, agent = glt_env.batch_env(600, num_hands=1), glt_env.make_agent(mixed, glt_env.env(), seed=0)
    step, lows, highs = batch.reset(seed=0), 0, 0
    for _ in range(batch.steps_per_hand):
        actions = agent.act_batch(step.observation, step.action_mask)
        chose = (step.player == 0) & (step.action_mask.sum(axis=1) > 1)
        lows += chose & (actions == step.action_mask.argmax(axis=1))
        highs += chose & (actions != step.action_mask.argmax(axis=1))
        step = batch.step(actions)
    assert not (lows * highs).any()
    assert (lows > 0).mean() == pytest.approx(0.75, abs=0.055)


def test_a_mixture_is_a_policy_that_always_samples():
    mixed, arrays = glt_env.mixture(["ppo", "heuristic"], seed=0), positions(2)
    twin = pickle.loads(pickle.dumps(mixed))
    assert (twin.act_batch(*arrays) == mixed.act_batch(*arrays)).all()
    assert mixed.probabilities(*positions(2, features=False)) == pytest.approx(mixed.action_probabilities(*arrays))
    assert glt_env.evaluate(mixed, "random", games=20, num_hands=1).margin > 0
    with pytest.raises(ValueError, match="always samples"):
        mixed.sample = False


@pytest.mark.parametrize(
    ("agents", "weights", "words"),
    [
        ([], None, "one or more agents"),
        ("ppo", None, "one or more agents"),
        (["ppo", "random"], [1], "2 numbers"),
        (["ppo", "random"], [1, -0.1], "none negative"),
        (["ppo", "random"], [0, 0], "not all zero"),
        (["ppo", "random"], [1, np.nan], "2 numbers"),
        (["ppo", "random"], [1, "1"], "2 numbers"),
        (["ppo", "pimc"], None, "no probabilities"),
    ],
)
def test_a_bad_mixture_is_refused(agents, weights, words):
    with pytest.raises(ValueError, match=words):
        glt_env.mixture(agents, weights)


@pytest.mark.parametrize("slips", [1, 0.05])
def test_a_member_that_draws_its_moves_in_secret_is_refused(slips):
    random = np.random.default_rng(0)

    def wayward(observation):
        legal = np.flatnonzero(observation["action_mask"])
        return random.choice(legal) if random.random() < slips else legal[0]

    with pytest.raises(glt_env.RandomisedAgentError, match="wayward gave two different answers"):
        glt_env.mixture([wayward, "heuristic"])


def test_a_member_that_gives_its_odds_mixes_as_random_does():
    class Dice(glt_env.Agent):
        def act(self, observation):
            return self.random_stream.choice(np.flatnonzero(observation["action_mask"]))

        def action_probabilities(self, observations, masks):
            return masks / masks.sum(axis=1, keepdims=True)

    own, ours = (glt_env.mixture([member, "heuristic"]).probabilities(*positions(2)) for member in (Dice, "random"))
    assert own == pytest.approx(ours, abs=1e-6)


@pytest.mark.parametrize("options", SMALL_GAMES, ids=str)
def test_a_saved_best_response_gains_what_nash_conv_says_in_each_seat(options, tmp_path):
    exact = glt_env.nash_conv(Quirky, **options)
    glt_env.best_response(Quirky, **options).save(tmp_path / "reply.safetensors")
    assert glt_env.exact_margins([Quirky] * 3, **options) == pytest.approx(exact.values)
    for seat in range(3):
        lineup = [tmp_path / "reply.safetensors" if place == seat else Quirky for place in range(3)]
        assert glt_env.exact_margins(lineup)[seat] == pytest.approx(exact.values[seat] + exact.gains[seat])


def test_a_lineup_needs_an_agent_for_each_seat():
    with pytest.raises(ValueError, match="lineup of 3 agents"):
        glt_env.exact_margins(["random"] * 2, **NINE_CARDS)
    with pytest.raises(ValueError, match="a list"):
        glt_env.exact_margins("cfr", **NINE_CARDS)


@pytest.mark.parametrize(
    "measure",
    [
        lambda agent: glt_env.nash_conv(agent, suits=(2, 4)),
        lambda agent: glt_env.best_response(agent, suits=(2, 4)),
        lambda agent: glt_env.exact_margins(["random", agent, "random"], suits=(2, 4)),
        lambda agent: glt_env.beliefs(positions(1)[0][14], glt_env.env(num_hands=1), agent, noise=0.1),
    ],
)
@pytest.mark.filterwarnings("error")
def test_an_exact_measure_warns_only_of_an_agent_that_draws_its_own_moves(measure):
    random = np.random.default_rng(0)
    measure(first_legal)
    with pytest.warns(UserWarning, match="one draw"):
        measure(lambda observation: random.choice(np.flatnonzero(observation["action_mask"])))


@pytest.mark.slow
def test_psro_gets_close_to_an_equilibrium(capsys):
    psro.main()
    assert float(capsys.readouterr().out.split()[-1]) < 0.01
