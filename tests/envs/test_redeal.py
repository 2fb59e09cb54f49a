"""`redeal` draws uniformly from the deals that fit, which the oracle finds by trying every one."""

import math
import random
from collections import Counter
from itertools import combinations, count

import numpy as np
import pytest

import glt_env
from tests.oracle import DUMMY, Game
from tests.oracle.fields import Fields, fields_of
from tests.oracle.lockstep import engine_after, field, oracle_after, play_on, random_actions, random_deals, started
from tests.tables import every_table_and_house_rule

MOST_TO_TRY = 400
DRAWS_EACH = 100


def rooms(oracle):
    """How many unseen cards each of player 0's rivals holds, and then each place in the stock."""
    return [len(oracle.hand.held[player]) for player in oracle.players[1:]] + [1] * len(oracle.hand.face_down())


def splits(cards, sizes):
    if not sizes:
        yield ()
        return
    for first in combinations(sorted(cards), sizes[0]):
        for rest in splits(set(cards) - set(first), sizes[1:]):
            yield (first, *rest)


def number_of_splits(sizes):
    return math.factorial(sum(sizes)) // math.prod(map(math.factorial, sizes))


def endgames(options, wanted):
    """Random positions small enough to enumerate, at most one a deal, as (oracle, cards played)."""
    env = glt_env.env(**options)
    for seed in count():
        assert seed < 5000, "no such position"
        rng, cards = random.Random(seed), []
        oracle = Game(random_deals(env, rng), rng.randrange(env.num_players), **options)
        while not oracle.over:
            if number_of_splits(rooms(oracle)) <= MOST_TO_TRY and wanted(oracle):
                yield oracle, cards
                break
            cards.append(rng.choice(oracle.hand.legal()))
            oracle.play(cards[-1])


def worlds_that_fit(options, oracle, cards):
    hidden = fields_of(oracle, 0).hidden
    for world in splits(hidden, rooms(oracle)):
        moved = dict(zip(hidden, [card for part in world for card in part], strict=True))
        deal = [moved.get(card, card) for card in oracle.hand.deal]
        if oracle_after(options, [deal], cards, oracle.hand.dealer):
            yield world


def assert_uniform(options, oracle, cards):
    """Returns the worlds that fit."""
    fitting = list(worlds_that_fit(options, oracle, cards))
    env = engine_after(options, oracle.deals, cards, oracle.hand.dealer)
    worlds = glt_env.redeal(env.observe("player_0"), env, DRAWS_EACH * len(fitting), seed=0)
    states, hands = worlds.state(), [worlds.observe(player) for player in oracle.players[1:]]
    stock = field(env, states, "face_down")[:, : len(oracle.hand.face_down())]
    places = np.concatenate([np.stack([field(env, hand, "hand") for hand in hands], axis=1), stock], axis=1)
    drawn = Counter(map(bytes, places))
    expected = [np.array([np.isin(range(places.shape[2]), part) for part in world], np.int8) for world in fitting]
    assert set(drawn) == set(map(bytes, expected))
    chi_squared, freedom = sum((times - DRAWS_EACH) ** 2 for times in drawn.values()) / DRAWS_EACH, len(fitting) - 1
    assert chi_squared < freedom + 5 * math.sqrt(2 * freedom) + 5
    return fitting


@every_table_and_house_rule
@pytest.mark.parametrize("positions", [2, pytest.param(30, marks=pytest.mark.slow)])
def test_redeals_are_uniform_where_a_rival_has_failed_to_follow(options, positions):
    def a_void_matters(oracle):
        seen = fields_of(oracle, 0)
        return any(oracle.hand.held[rival] and seen.may_hold(rival) != seen.hidden for rival in oracle.players[1:])

    options = {**options, "num_hands": 1}
    for _, (oracle, cards) in zip(range(positions), endgames(options, a_void_matters), strict=False):
        assert len(assert_uniform(options, oracle, cards)) < number_of_splits(rooms(oracle))


@pytest.mark.parametrize("num_players", [3, 4])
def test_a_trump_lead_shows_a_hand_of_only_trumps(num_players):
    def only_the_lead_tells(oracle):
        hand = oracle.hand
        if len(hand.trick) != 1 or hand.led_suit != hand.trump() or hand.trick[0].seat == 0:
            return False
        leader, by_following = hand.trick[0].seat, Fields(oracle, 0)
        return hand.held[leader] and any(hand.suit_of(card) != hand.trump() for card in by_following.may_hold(leader))

    options = {"num_players": num_players, "num_hands": 1}
    oracle, cards = next(endgames(options, only_the_lead_tells))
    for world in assert_uniform(options, oracle, cards):
        assert {oracle.hand.suit_of(card) for card in world[oracle.hand.trick[0].seat - 1]} == {oracle.hand.trump()}


def test_the_dummys_failure_to_follow_says_nothing_about_its_stack():
    def suits_the_dummy_missed(hand):
        led = [(hand.suit_of(trick[0].card), hand.suit_of(dict(trick)[DUMMY])) for trick in hand.tricks]
        return {suit for suit, played in led if suit != played}

    def one_is_in_the_stack(oracle):
        return suits_the_dummy_missed(oracle.hand) & set(map(oracle.hand.suit_of, oracle.hand.stack))

    options = {"num_players": 2, "num_hands": 1}
    oracle, cards = next(endgames(options, one_is_in_the_stack))
    stacked = {oracle.hand.suit_of(card) for world in assert_uniform(options, oracle, cards) for (card,) in world[1:]}
    assert stacked & suits_the_dummy_missed(oracle.hand)


@every_table_and_house_rule
def test_every_world_looks_the_same_to_the_observer_and_plays_to_the_end(options):
    env, rng = started(options, num_hands=2), random.Random(0)
    for moves in (0, 5, 11, 13, 17, 100):
        play_on(env, moves, rng.choice)
        for agent in (env.agent_selection, rng.choice(env.agents)):
            observation = env.observe(agent)
            worlds = glt_env.redeal(observation, env, 8, seed=moves)
            step = worlds.current()
            assert (worlds.observe(0) == observation["observation"]).all()
            assert (step.action_mask * (step.player == 0)[:, None] == observation["action_mask"]).all()
        for _ in range(2 * env.steps_per_hand):
            step = worlds.step(random_actions(step.action_mask, np.random.default_rng(0)))
        assert step.done.all()


@every_table_and_house_rule
def test_later_hands_are_dealt_afresh_in_each_world(options):
    env = started(options, num_hands=2)
    play_on(env, env.steps_per_hand - 1)
    worlds = glt_env.redeal(env.observe("player_0"), env, 20, seed=0)
    assert worlds.step(worlds.current().action_mask.argmax(axis=1)).hand_done.all()
    play_on(env, 1)
    assert len({env.state().tobytes(), *map(bytes, worlds.state())}) == 21


def test_the_seed_decides_the_worlds_and_env_gives_only_the_options():
    env = started({})
    observation = env.last()[0]
    first = glt_env.redeal(observation, env, 16, seed=0).state()
    np.testing.assert_array_equal(glt_env.redeal(observation, glt_env.batch_env(1), 16, seed=0).state(), first)
    assert not set(map(bytes, first)) & set(map(bytes, glt_env.redeal(observation, env, 16, seed=1).state()))


def test_bad_arguments_are_refused():
    env = started({})
    observation = env.last()[0]
    with pytest.raises(ValueError, match="num_worlds"):
        glt_env.redeal(observation, env, 0)
    with pytest.raises(ValueError, match="shape"):
        glt_env.redeal(observation, glt_env.env(num_players=4), 1)
    with pytest.raises(ValueError, match="environment"):
        glt_env.redeal(observation, "glt", 1)
    with pytest.raises(ValueError, match="observation"):
        glt_env.redeal({"action_mask": observation["action_mask"]}, env, 1)


@every_table_and_house_rule
def test_arrays_that_no_game_gives_are_refused(options):
    env, rng = started(options), np.random.default_rng(0)
    play_on(env, 8)
    real = env.last()[0]["observation"]
    one_card_short = real.copy()
    hand = field(env, one_card_short, "hand")
    hand[hand.argmax()] = 0
    for array in [np.zeros_like(real), np.ones_like(real), one_card_short, *rng.integers(2, size=(20, len(real)))]:
        with pytest.raises(ValueError, match="observation"):
            glt_env.redeal(array, env, 4)
