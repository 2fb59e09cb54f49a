"""An observation alone tells the whole public story of its hand."""

import random

import numpy as np

import glt_env
from glt_env.envs.base import table_of
from glt_env.envs.simulator import Simulator
from tests.oracle import DUMMY
from tests.oracle.decoder import decode
from tests.oracle.fields import fields_of
from tests.oracle.lockstep import legal, play_on, random_actions, random_deals, side_by_side, started
from tests.tables import every_table_and_house_rule


def relative(seat, observer, players):
    return seat if seat == DUMMY else (seat - observer) % players


def observe_rebuilt(batch, observations):
    table = table_of(batch)
    return Simulator(table, table.rebuild(observations)).observe(np.zeros(len(observations), np.int64))[0]


@every_table_and_house_rule
def test_a_decoder_recovers_every_play_and_reveal_in_order(options):
    for env, oracle, _ in side_by_side(options, num_hands=2):
        hand, players = oracle.hand, oracle.num_players
        for observer in oracle.players:
            seen = decode(env, env.observe(f"player_{observer}")["observation"])
            expected = fields_of(oracle, observer)
            assert seen.plays == [(relative(seat, observer, players), card) for seat, card in hand.plays]
            assert seen.turned_up == [sorted(cards) for cards in expected.reveals() if cards]
            assert (seen.hand, seen.dealer) == (hand.held[observer], relative(hand.dealer, observer, players))
            assert seen.hands_left == 2 - len(oracle.finished_hands)
            assert list(seen.totals.values()) == [oracle.total(seat) * expected.score_unit for seat in expected.seats]


@every_table_and_house_rule
def test_the_last_observation_replays_every_earlier_one(options):
    for seed in range(6):
        env = started(options, seed, num_hands=1)
        lived = [env.observe("player_1")["observation"].tobytes()]
        while play_on(env, 1, random.Random(len(lived)).choice):
            lived.append(env.observe("player_1")["observation"].tobytes())
        seen = decode(env, env.observe("player_1")["observation"])

        moves = [(seat, card) for seat, card in seen.plays if seat != DUMMY]
        deal = [card for _, card in sorted(moves)] + [card for cards in seen.turned_up for card in cards]
        env.reset(options={"deals": [deal], "dealer": seen.dealer})
        replayed = [env.observe("player_0")["observation"].tobytes()]
        for _, card in moves:
            env.step(card)
            replayed.append(env.observe("player_0")["observation"].tobytes())
        assert replayed == lived
        assert len(set(lived)) == len(lived)


@every_table_and_house_rule
def test_rebuild_gives_back_the_position_that_was_observed(options):
    batch = glt_env.batch_env(64, **options, num_hands=2, autoreset=False)
    step, rng = batch.reset(seed=0), np.random.default_rng(0)
    for _ in range(2 * batch.steps_per_hand + 1):
        observations = batch.observe(rng.integers(batch.num_players, size=len(batch)))
        assert not table_of(batch).rebuild(observations)["hands"][:, 1 : batch.num_players].any()
        np.testing.assert_array_equal(observe_rebuilt(batch, observations), observations)
        step = batch.step(random_actions(step.action_mask, rng))


@every_table_and_house_rule
def test_observations_are_relative_to_the_seat(options):
    env, turned = glt_env.env(**options, num_hands=2), glt_env.env(**options, num_hands=2)
    players, dealt = env.num_players, env.steps_per_hand
    deals = random_deals(env, random.Random(0))
    moved_left = [np.roll(deal[:dealt], dealt // players).tolist() + deal[dealt:] for deal in deals]
    env.reset(options={"deals": deals, "dealer": 0})
    turned.reset(options={"deals": moved_left, "dealer": 1})
    for _ in range(2 * dealt):
        card = legal(env)[-1]
        env.step(card)
        turned.step(card)
        for player in range(players):
            np.testing.assert_equal(env.observe(f"player_{player}"), turned.observe(f"player_{(player + 1) % players}"))


@every_table_and_house_rule
def test_totals_are_exact_after_100_hands(options):
    *_, (env, oracle, _) = side_by_side(options, num_hands=100)
    expected = fields_of(oracle, 0)
    totals = decode(env, env.observe("player_0")["observation"]).totals
    assert totals == {seat: oracle.total(seat) * expected.score_unit for seat in expected.seats}
    assert env.infos["player_0"]["score"] == float(oracle.total(0))


def test_the_total_of_taking_every_trick_for_100_hands_fits():
    highest_first = sorted(range(52), key=lambda card: -(card % 13))
    *_, (env, oracle, _) = side_by_side({"game": "greem"}, [highest_first] * 100, 3, choose=min, num_hands=100)
    assert oracle.total(0) > 4000
    observation = env.observe("player_0")["observation"]
    assert decode(env, observation).totals[0] == 12 * oracle.total(0)
    np.testing.assert_array_equal(observe_rebuilt(env, observation[None])[0], observation)
