"""Every field of the observation and the state holds what its documentation says."""

import math
import random

import numpy as np
import pytest

import glt_env
from tests.oracle.fields import fields_of
from tests.oracle.lockstep import field, ids, side_by_side
from tests.tables import every_table_and_house_rule


def assert_fields(env, array, layout, expected):
    assert set(np.unique(array)) <= {0, 1}
    for name, (_, shape) in layout.items():
        if name not in expected.estimates:
            assert hasattr(expected, name), f"tests/oracle/fields.py does not state the field {name!r}"
            assert field(env, array, name).tolist() == np.array(getattr(expected, name)(shape), int).tolist(), name


@every_table_and_house_rule
@pytest.mark.parametrize("games", [1, pytest.param(7, marks=pytest.mark.slow)])
def test_fields_match_the_oracle(options, games):
    for seed in range(games):
        rng = random.Random(seed)
        for env, oracle, _ in side_by_side(options, seed=seed, num_hands=2 + seed % 7):
            viewer = 0 if oracle.over else oracle.hand.turn
            assert_fields(env, env.state(), env.state_fields, fields_of(oracle, viewer))
            other = rng.choice([player for player in oracle.players if player != viewer])
            observation = env.observe(f"player_{other}")["observation"]
            assert_fields(env, observation, env.observation_fields, fields_of(oracle, other))


@every_table_and_house_rule
def test_the_state_starts_with_the_observation_of_the_player_on_turn(options):
    for env, _, _ in side_by_side(options, num_hands=2):
        observation = env.last()[0]["observation"]
        assert env.state()[: len(observation)].tolist() == observation.tolist()


@every_table_and_house_rule
def test_fields_tile_their_arrays_and_groups_list_them_in_order(options):
    env = glt_env.env(**options)
    for fields, groups, space in [
        (env.observation_fields, env.observation_groups, env.observation_space("player_0")["observation"]),
        (env.state_fields, env.state_groups, env.state_space),
    ]:
        end = 0
        for where, shape in fields.values():
            assert (where.start, where.stop) == (end, end + math.prod(shape))
            end = where.stop
        assert space.shape == (end,)
        assert [name for names in groups.values() for name in names] == list(fields)
    assert list(env.observation_groups)[:3] == ["totals", "order", "position"]


@every_table_and_house_rule
def test_a_sure_winner_wins(options):
    checked = 0
    for seed in range(8):
        promises = []
        for env, oracle, _ in side_by_side(options, seed=seed, num_hands=1):
            if not oracle.over:
                sure = ids(field(env, env.last()[0]["observation"], "sure_winner"))
                promises += [(len(oracle.hand.tricks), oracle.hand.turn, card) for card in sure]
        for trick, player, card in promises:
            if (player, card) in oracle.hand.tricks[trick]:
                assert oracle.hand.winners[trick] == player
                checked += 1
    assert checked


@pytest.mark.parametrize("num_players", [3, 4])
def test_the_greem_forecast_closes_in_on_the_truth(num_players):
    errors, guesses = [], []
    for seed in range(12):
        for env, oracle, _ in side_by_side({"game": "greem", "num_players": num_players}, seed=seed):
            observation = env.observe("player_1")["observation"]
            forecast = (
                field(env, observation, "likely_worth").reshape(4, 13).sum(axis=1) / 3 - 1
            )  # to the nearest third
            truth = np.array(fields_of(oracle, 1).true_worths(), float)
            errors.append((forecast - truth) ** 2)
            guesses.append((truth.mean() - truth) ** 2)

            stake, trick = field(env, observation, "stake"), [card // 13 for _, card in oracle.hand.trick]
            assert abs(stake.sum() - min(forecast[trick].sum() + 3, len(stake))) <= 0.5 + len(trick) / 6 + 1e-9
        assert abs(forecast - truth).max() <= 0.5
    assert np.mean(errors) < 0.75 * np.mean(guesses)
