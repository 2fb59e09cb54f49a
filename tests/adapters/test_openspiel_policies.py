"""Small decks in OpenSpiel, and policies carried in both directions."""

from collections import Counter

import numpy as np
import pytest

pytest.importorskip("pyspiel")

import pyspiel
from open_spiel.python import policy as spiel
from open_spiel.python.algorithms import cfr, exploitability

import glt_env

SIX_CARDS = {"num_players": 3, "suits": (2, 4), "sweeps": False, "lead_trump": True}
NINE_CARDS = {"num_players": 3, "suits": (2, 3, 4)}


def deals(state, probability=1.0):
    if not state.is_chance_node():
        yield state, probability
        return
    for card, chance in state.chance_outcomes():
        yield from deals(state.child(card), probability * chance)


class Leaning(glt_env.Policy):
    """A mixed strategy that depends on the whole observation."""

    def logits(self, observations, masks):
        return observations @ np.random.default_rng(0).normal(0, 0.2, (observations.shape[1], masks.shape[1]))


def test_small_decks_and_house_rules_are_game_parameters():
    game = glt_env.openspiel_game(num_players=2, suits=(3, 4, 5), sweeps=False, lead_trump=True)
    named = pyspiel.load_game("python_good_little_tricks(players=2,suits=3 4 5,sweeps=False,lead_trump=True)")
    assert str(named) == str(game) == str(pyspiel.load_game(str(game)))
    assert named.num_distinct_actions() == 12


@pytest.mark.parametrize(
    "options",
    [NINE_CARDS | {"sweeps": False}, {"num_players": 2, "suits": (3, 4, 5)}, {"num_players": 4, "suits": (2, 4, 5)}],
    ids=str,
)
@pytest.mark.parametrize("reward", ["margin", "points"])
def test_random_sim_on_small_decks(options, reward):
    game = glt_env.openspiel_game(**options, num_hands=2, reward=reward)
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize(("options", "number"), [(NINE_CARDS, 1680), ({"num_players": 4, "suits": (2, 4)}, 360)])
def test_a_small_deck_has_each_deal_once_and_all_equally_likely(options, number):
    game = glt_env.openspiel_game(**options, num_hands=1)
    states, probabilities = zip(*deals(game.new_initial_state()), strict=True)
    seen = Counter(tuple(map(state.information_state_string, range(game.num_players()))) for state in states)
    assert len(states) == len(seen) == number
    assert probabilities == pytest.approx([1 / number] * number)
    histories, rng = {tuple(state.history()) for state in states}, np.random.default_rng(0)
    assert all(tuple(state.resample_from_infostate(1, rng.random).history()) in histories for state in states[::50])


def test_a_small_deck_can_also_be_dealt_by_hand_in_any_order():
    state = glt_env.openspiel_game(**NINE_CARDS).new_initial_state()
    for card in range(8, -1, -1):
        assert sum(chance for _, chance in state.chance_outcomes()) == pytest.approx(1)
        state.apply_action(card)
    assert state.legal_actions() == [6, 7, 8]


@pytest.mark.parametrize(
    "options",
    [SIX_CARDS, pytest.param(NINE_CARDS, marks=pytest.mark.slow)],
    ids=["six cards", "nine cards"],
)
def test_openspiels_nash_conv_agrees_with_ours(options):
    game, agent = glt_env.openspiel_game(**options, num_hands=1), Leaning(glt_env.env(**options), sample=True)
    theirs = exploitability.nash_conv(game, game.as_policy(agent), return_only_nash_conv=False)
    ours = glt_env.nash_conv(agent, **options)
    assert theirs.player_improvements == pytest.approx(np.array(ours.gains), abs=1e-5)
    assert ours.nash_conv > 0.1


def test_a_policy_from_openspiels_cfr_is_as_exploitable_here_as_there():
    game = glt_env.openspiel_game(**SIX_CARDS, num_hands=1)
    solver = cfr.CFRPlusSolver(game)
    solver.evaluate_and_update_policy()
    solver.evaluate_and_update_policy()
    policy = solver.average_policy()
    ours = glt_env.nash_conv(game.as_agent(policy), **SIX_CARDS).nash_conv
    assert ours == pytest.approx(exploitability.nash_conv(game, policy), abs=1e-5)
    assert ours < glt_env.nash_conv("random", **SIX_CARDS).nash_conv


def test_an_agent_is_a_policy_with_the_probabilities_that_it_plays_by():
    game, env = glt_env.openspiel_game(), glt_env.env()
    env.reset(seed=0)
    observation = env.last()[0]
    state = game.state_from(observation, seed=0)
    legal, likeliest = state.legal_actions(), glt_env.make_agent("ppo", env).act(observation)
    assert game.as_policy("ppo")(state) == {card: float(card == likeliest) for card in legal}
    assert game.as_policy("random")(state) == pytest.approx(dict.fromkeys(legal, 1 / len(legal)))
    draws = [[policy.sample_action(state) for _ in range(9)] for policy in map(game.as_policy, ["random"] * 2, [0, 0])]
    assert draws[0] == draws[1]
    with pytest.raises(ValueError, match="player on turn"):
        game.as_policy("random").action_probabilities(state, 1)


@pytest.mark.parametrize(
    "make", [spiel.UniformRandomPolicy, lambda game: pyspiel.UniformPolicy()], ids=["Python", "C++"]
)
def test_a_policy_plays_as_an_agent_in_a_longer_game(make):
    game, batch = glt_env.openspiel_game(num_hands=1), glt_env.batch_env(4)
    agent, step = game.as_agent(make(game)), batch.reset(seed=0)
    probabilities = glt_env.make_agent(agent, batch, seed=0).action_probabilities(step.observation, step.action_mask)
    assert probabilities == pytest.approx(step.action_mask / step.action_mask.sum(axis=1, keepdims=True))


def test_a_policy_that_favours_an_illegal_card_is_refused():
    class Stubborn:
        def action_probabilities(self, state):
            return {99: 1.0}

    with pytest.raises(ValueError, match=r"Stubborn gave .* sum to 1"):
        glt_env.evaluate(glt_env.openspiel_game().as_agent(Stubborn()), games=1)
