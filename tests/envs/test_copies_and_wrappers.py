"""What other libraries do to an environment: copy it, share its memory, and cut its games short."""

import mmap
import pickle

import numpy as np
import pytest

import glt_env
from tests.oracle.lockstep import play_on, started


def next_states_of_copies(env):
    copies = [pickle.loads(pickle.dumps(env)) for _ in range(4)]
    for twin in copies:
        assert np.array_equal(twin.state(), env.state())
        twin.reset()
    return {twin.state().tobytes() for twin in copies}


@pytest.mark.parametrize("make", [glt_env.env, lambda: glt_env.batch_env(2)])
def test_copies_go_their_own_ways_unless_someone_chose_a_seed(make):
    env = make()
    env.reset()
    assert len(next_states_of_copies(env)) == 4
    env.reset(seed=0)
    env.reset()
    assert len(next_states_of_copies(env)) == 1


def test_none_among_a_batchs_seeds_goes_on_to_that_games_next():
    batch, alone = glt_env.batch_env(2), started({}, seed=1)
    batch.reset(seed=0)
    batch.reset(seed=[2**64 - 1, None])
    alone.reset()
    assert np.array_equal(batch.state(), [started({}, seed=2**64 - 1).state(), alone.state()])


def through_read_only_memory(env, folder):
    """As Ray's object store and joblib's memory maps hand an object over."""
    buffers, maps = [], []
    data = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    for number, buffer in enumerate(buffers):
        raw = buffer.raw().tobytes()
        (folder / str(number)).write_bytes(raw + b"\0")
        with (folder / str(number)).open("rb") as file:
            maps.append(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[: len(raw)])
    return pickle.loads(data, buffers=maps)


def test_a_game_in_read_only_memory_plays_on(tmp_path):
    env = started({}, start={"deals": [range(27)]})
    twin = through_read_only_memory(env, tmp_path)
    assert play_on(twin) == play_on(env)


def test_a_batch_in_read_only_memory_plays_on(tmp_path):
    batch = glt_env.batch_env(3, copy=False)
    cards = batch.reset(seed=0).action_mask.argmax(axis=1)
    twin = through_read_only_memory(batch, tmp_path)
    assert np.array_equal(twin.step(cards).observation, batch.step(cards).observation)


def test_changing_a_reused_array_in_place_does_not_misdirect_the_next_step():
    batch = glt_env.batch_env(4, copy=False)
    step = batch.reset(seed=0)
    cards = step.action_mask.argmax(axis=1)
    expected = batch[:].step(cards)
    step.player.flags.writeable = False
    step.rewards.shape = (12, 1)
    step = batch.step(cards)
    assert all(np.array_equal(getattr(step, name), array) for name, array in vars(expected).items())


@pytest.mark.parametrize("truncated", [["player_0", "player_1", "player_2"], ["player_0"]])
def test_agents_that_a_wrapper_truncates_see_it_and_leave(truncated):
    env = started({})
    env.truncations |= dict.fromkeys(truncated, True)
    with pytest.raises(glt_env.IllegalActionError, match="must step with None"):
        env.step(0)
    seen = []
    for agent in env.agent_iter(10):
        seen.append((agent, *env.last()[2:4]))
        env.step(None)
    assert seen == [(agent, False, True) for agent in env.possible_agents]
    with pytest.raises(RuntimeError, match="every agent has left"):
        env.last()
    env.reset()
    assert env.last()[2:4] == (False, False)


@pytest.mark.parametrize("observe", [True, False])
def test_last_before_reset_says_so(observe):
    with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
        glt_env.env().last(observe)


@pytest.mark.parametrize("moves", [0, 5 * 27 + 3])
def test_an_observation_from_a_longer_game_is_refused(moves):
    env, short = started({}), glt_env.env(num_hands=1)
    play_on(env, moves)
    with pytest.raises(ValueError, match=r"longer game.*num_hands=1"):
        glt_env.redeal(env.last()[0], short, 2)
    with pytest.raises(ValueError, match="longer game"):
        short.describe(env.last()[0])
