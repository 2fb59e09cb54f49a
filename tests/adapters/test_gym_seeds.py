"""Gymnasium's rules for `seed`, `np_random` and `np_random_seed`, in the single and the vector environment."""

import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest

import glt_env

both = pytest.mark.parametrize(
    "make",
    [partial(glt_env.GymEnv, opponent="random", seat=2), partial(glt_env.GymVectorEnv, 2, opponent="random", seat=2)],
    ids=["single", "vector"],
)


def start(env, **reset):
    """The first observation, which shows the deal and two random opponents' cards."""
    return env.reset(**reset)[0]["observation"].tobytes()


@both
@pytest.mark.parametrize("read_first", [False, True])
def test_np_random_seed_replays_unseeded_episodes(make, read_first):
    env = make()
    early = env.np_random_seed if read_first else None
    episodes = [start(env), start(env)]
    seed, other = env.np_random_seed, make()
    assert early in (None, seed)
    assert seed >= 2**64
    assert [start(other, seed=seed), start(other)] == episodes
    assert episodes[0] != episodes[1]
    assert other.np_random_seed == seed


@both
def test_the_high_bits_of_a_seed_count(make):
    assert start(make(), seed=5) != start(make(), seed=2**64 + 5)


@both
def test_an_assigned_generator_fixes_what_follows(make):
    envs = fresh, used, different = make(), make(), make()
    start(used, seed=1)
    fresh.np_random, used.np_random, different.np_random = map(np.random.default_rng, (7, 7, 8))
    episodes = [[start(env), start(env)] for env in envs]
    assert episodes[0] == episodes[1] != episodes[2]
    assert used.np_random_seed == -1


@both
def test_a_wrapper_that_draws_from_np_random_changes_no_deal(make):
    first, second = make(), make()
    start(first, seed=0), start(second, seed=0)
    second.np_random.random()
    assert start(first) == start(second)


@both
@pytest.mark.parametrize(("seed", "distinct"), [(None, 4), (0, 1)])
def test_copies_go_their_own_ways_unless_someone_chose_a_seed(make, seed, distinct):
    env = make()
    start(env, seed=seed)
    assert len({start(pickle.loads(pickle.dumps(env))) for _ in range(4)}) == distinct


@both
@pytest.mark.parametrize("seed", [-1, 1.5, "7", True])
def test_a_bad_seed_is_refused_and_the_series_goes_on(make, seed):
    env, twin = make(), make()
    start(env, seed=0), start(twin, seed=0)
    with pytest.raises(ValueError, match="seed must be a whole number"):
        env.reset(seed=seed)
    assert start(env) == start(twin)


def test_none_among_a_vectors_seeds_continues_that_game():
    native, single = (gymnasium.make_vec("Greem-v0", 3, mode) for mode in ("vector_entry_point", "sync"))
    for seed in (2**100, [None, 9, None], [None] * 3, [4, None, 2**70], None):
        assert start(native, seed=seed) == start(single, seed=seed)


def test_none_among_the_first_seeds_is_a_fresh_one():
    first, second = (glt_env.GymVectorEnv(2).reset(seed=[1, None])[0]["observation"] for _ in range(2))
    assert (first == second).all(axis=1).tolist() == [True, False]
