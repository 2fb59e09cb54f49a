"""The AEC environment keeps PettingZoo's contract, and the promises of its own."""

import copy
import pickle
import random

import numpy as np
import pytest
from pettingzoo import AECEnv
from pettingzoo.test import api_test, seed_test

import glt_env
from tests.oracle.lockstep import is_over, legal, play_on, side_by_side, snapshot, started
from tests.tables import every_table_and_house_rule


@every_table_and_house_rule
@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # its advice against dict observations and empty masks
@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
def test_pettingzoo_api(options, on_illegal):
    env = glt_env.env(**options, num_hands=2, on_illegal=on_illegal)
    assert isinstance(env, AECEnv)
    api_test(env, num_cycles=100)


@every_table_and_house_rule
def test_pettingzoo_seeds(options):
    seed_test(lambda: glt_env.env(**options, num_hands=2), num_cycles=100)


@every_table_and_house_rule
def test_every_agent_takes_every_turn_and_all_end_together(options):
    env = started(options, num_hands=2)
    agents = [f"player_{player}" for player in range(env.num_players)]
    moves, departures = [], []
    for agent in env.agent_iter():
        _, _, terminated, _, _ = env.last()
        assert set(env.terminations.values()) == {terminated}
        assert not any(env.truncations.values())
        (departures if terminated else moves).append(agent)
        env.step(None if terminated else legal(env)[0])
    assert env.possible_agents == sorted(departures) == agents
    assert sorted(moves) == sorted(agents * (2 * env.steps_per_hand // env.num_players))
    assert env.agents == []


def test_agent_iter_stops_at_its_limit():
    assert len(list(started({}).agent_iter(max_iter=4))) == 4


@every_table_and_house_rule
def test_only_the_agent_on_turn_has_a_mask_and_all_fits_its_space(options):
    for env, oracle, _ in side_by_side(options, num_hands=1):
        for player, agent in enumerate(env.possible_agents):
            observation = env.observe(agent)
            assert observation in env.observation_space(agent)
            assert observation["action_mask"].dtype == np.int8
            assert observation["action_mask"].any() == (not oracle.over and player == oracle.hand.turn)
        assert env.state() in env.state_space
    assert env.action_space("player_0").n == len(env.card_names)
    assert list(env.card_names) == oracle.hand.names
    assert list(env.card_suits) == [oracle.hand.suit_of(card) for card in range(len(env.card_names))]


@every_table_and_house_rule
def test_infos_are_numeric_with_the_same_keys_throughout(options):
    infos = [dict(info) for env, _, _ in side_by_side(options, num_hands=2) for info in env.infos.values()]
    assert {tuple(info) for info in infos} == {tuple(infos[0])}
    assert all(type(value) in (int, float) for info in infos for value in info.values())


@every_table_and_house_rule
def test_what_was_returned_never_changes(options):
    kept = []
    for env, _, _ in side_by_side(options, num_hands=2):
        returned = [env.last(), env.state(), *map(env.observe, env.possible_agents)]
        kept.append((returned, copy.deepcopy(returned)))
    env.reset()
    for returned, as_it_was in kept:
        np.testing.assert_equal(returned, as_it_was)


@every_table_and_house_rule
def test_writing_to_what_was_returned_changes_nothing(options):
    env = started(options)
    for _ in range(3):
        before = snapshot(env)
        for array in [env.state(), *(array for agent in env.agents for array in env.observe(agent).values())]:
            array[:] = 1
        assert snapshot(env) == before
        play_on(env, 1)


@every_table_and_house_rule
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["deep", "pickle"])
def test_a_copy_keeps_the_game_and_its_future_deals(options, clone):
    cards = range(len(glt_env.env(**options).card_names))
    env = started(options, 5, {"deals": [list(cards), list(reversed(cards))]}, num_hands=3, reward="points")
    play_on(env, 7)
    twin, at_the_copy = clone(env), snapshot(env)

    def future(env):
        story, rng = [], random.Random(0)
        while play_on(env, 1, rng.choice):
            story.append(snapshot(env))
        env.reset()
        return [*story, snapshot(env)]

    expected = future(env)
    assert snapshot(twin) == at_the_copy
    assert future(twin) == expected


def test_an_environment_can_be_copied_before_its_first_reset():
    env = pickle.loads(pickle.dumps(glt_env.env(game="greem", reveal_trump=True)))
    env.reset(seed=1)
    assert snapshot(env) == snapshot(started({"game": "greem", "reveal_trump": True}, 1))


@every_table_and_house_rule
def test_a_reset_in_mid_game_leaves_nothing_behind(options):
    env = started(options, 1, {"dealer": 0}, num_hands=2)
    play_on(env, env.steps_per_hand)
    env.reset(seed=2)
    fresh = started(options, 2, num_hands=2)
    while not is_over(fresh):
        assert snapshot(env) == snapshot(fresh)
        env.step(*play_on(fresh, 1))


@pytest.mark.parametrize(
    "use",
    [
        lambda env: env.step(0),
        lambda env: env.observe("player_0"),
        lambda env: env.state(),
        lambda env: env.to_batch(),
        lambda env: next(env.agent_iter()),
    ],
    ids=["step", "observe", "state", "to_batch", "agent_iter"],
)
def test_use_before_reset_says_so(use):
    with pytest.raises(RuntimeError, match="reset"):
        use(glt_env.env())


def test_stepping_past_the_end_says_so():
    env = started({}, num_hands=1)
    play_on(env)
    with pytest.raises(ValueError, match="None"):
        env.step(0)
    for _ in env.possible_agents:
        env.step(None)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(None)


@pytest.mark.parametrize("agent", ["player_3", "dummy", 0, None])
def test_an_unknown_agent_is_refused(agent):
    with pytest.raises(ValueError, match="player_0"):
        started({}).observe(agent)
