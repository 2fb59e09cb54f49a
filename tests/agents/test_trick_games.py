"""The agents in games with passes, bids and teams, and in a user's game, which has no heuristic or policy."""

import numpy as np
import pytest

import glt_env
from glt_env import Deck, TrickGame
from glt_env.envs.base import table_of
from glt_env.envs.simulator import Simulator
from glt_env.worlds.weighing import OpponentModel, believe
from tests.agents.helpers import Uniform, positions

SEARCHES = ["pimc:worlds=2", "ismcts:simulations=8", f"expert:worlds=2,policy=py:{Uniform.__module__}:Uniform"]


def register(bonus=0):
    @glt_env.register_game
    def whist_for_pairs():
        def score(hand, seat):
            return bonus + hand.tricks_won[seat] + hand.tricks_won[(seat + 2) % 4]

        deck, teams = Deck(["Clubs", "Hearts", "Spades"], "23456"), [(0, 2), (1, 3)]
        return TrickGame(deck=deck, players=4, hand_size=3, teams=teams, score=score, score_range=(0, 9))


register()


@pytest.mark.parametrize("game", ["hearts", "oh_hell", "spades", "whist_for_pairs"])
@pytest.mark.parametrize("spec", ["random", *SEARCHES])
def test_an_agent_takes_legal_actions_in_every_phase(spec, game):
    observations, masks = (array[:16] for array in positions(1, game=game))
    agent = glt_env.make_agent(spec, glt_env.env(game), seed=0)
    assert masks[range(len(masks)), agent.act_batch(observations, masks)].all()
    if spec.startswith(("pimc", "expert")):
        assert (np.isnan(agent.action_values(observations[::5], masks[::5])) == (masks[::5] == 0)).all()


@pytest.mark.parametrize("spec", ["pimc:worlds=16", "ismcts:simulations=100"])
def test_search_beats_random_play_in_a_game_without_a_heuristic(spec):
    assert glt_env.evaluate(spec, "random", games=150, game="whist_for_pairs", num_hands=1).margin_ci[0] > 0


@pytest.mark.slow
@pytest.mark.parametrize("game", ["hearts", "oh_hell", "spades"])
@pytest.mark.parametrize("spec", ["pimc", "ismcts"])
def test_search_beats_the_heuristic(spec, game):
    assert glt_env.evaluate(spec, "heuristic", games=200, game=game, num_hands=1).margin_ci[0] > 0


def test_the_expert_expects_its_own_policy_of_its_partner_and_the_named_agent_of_its_opponents():
    env, places = glt_env.env("whist_for_pairs", num_hands=1), {"policy": set(), "opponents": set()}
    dealer = env.observation_fields["dealer"].slice

    class Noting(Uniform):
        def logits(self, observations, masks):
            places[self.name].update(observations[:, dealer].argmax(axis=1).tolist())
            return super().logits(observations, masks)

    agents = {name: Noting(env) for name in places}
    for name, agent in agents.items():
        agent.name = name
    observations, masks = positions(1, game="whist_for_pairs")
    glt_env.make_agent("expert", env, 0, worlds=16, **agents).act_batch(observations[:1], masks[:1])
    assert places == {"policy": {1, 3}, "opponents": {0, 2}}  # the dealer is an opponent of the first leader


@pytest.mark.parametrize("moves", [5, 12, 30])
def test_drawn_beliefs_keep_all_that_the_observer_has_seen_of_a_pass(moves):
    env, observation = glt_env.env("hearts", num_hands=1), positions(1, game="hearts")[0][moves]
    table, model = table_of(env), OpponentModel(glt_env.make_agent("heuristic", env)._as_strategy, noise=0.2)
    position = table.rebuild(observation[None])
    rows, weights = believe(table, position, [model], 200, np.random.default_rng(0))
    assert weights.sum() == pytest.approx(1)
    assert (Simulator(table, rows).observe()[0] == observation).all()
    assert (np.sort(rows["deal"]) == np.arange(52)).all()


def test_the_agents_that_a_game_lacks_say_what_to_use():
    env = glt_env.env("whist_for_pairs")
    with pytest.raises(ValueError, match=r"has no heuristic\. Use random, pimc"):
        glt_env.make_agent("heuristic", env)
    for spec in ("expert", "resolve"):
        with pytest.raises(glt_env.NoPolicyError, match="policy="):
            glt_env.make_agent(spec, env)


def test_an_agent_never_searches_by_rules_that_have_been_replaced():
    agent = glt_env.make_agent("pimc", glt_env.env("whist_for_pairs"))
    register()
    assert glt_env.make_agent(agent, glt_env.env("whist_for_pairs")) is agent
    register(bonus=1)
    with pytest.raises(ValueError, match="registered with other rules"):
        glt_env.make_agent(agent, glt_env.env("whist_for_pairs"))
    register()


def test_an_agent_plays_whichever_way_the_cards_pass():
    agent = glt_env.make_agent("pimc:worlds=1", glt_env.env("hearts", pass_to="nobody"))
    assert glt_env.evaluate(agent, "random", games=1, num_hands=2, pass_to="across").games == 1


def test_a_rule_that_is_not_must_if_able_is_searched_and_solved():
    @glt_env.register_game
    def odd_rule():
        def legal_cards(hand, held):
            return held if glt_env.count_cards(held & 0b111) == 2 else held & hand.led or held

        def score(hand, seat):
            return hand.tricks_won[seat]

        deck = Deck(["Clubs", "Hearts"], "234")
        return TrickGame(deck=deck, players=2, hand_size=3, legal_cards=legal_cards, score=score, score_range=(0, 3))

    for spec in SEARCHES:
        assert glt_env.evaluate(spec, "random", games=4, game="odd_rule").games == 4
    assert glt_env.nash_conv("cfr", game="odd_rule").nash_conv < 0.01
