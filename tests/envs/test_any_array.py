"""Arrays of any dtype, shape, stride and flags: each gives the right answer or a clear error, and nothing crashes."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import glt_env
from tests.oracle.lockstep import play_on, started
from tests.tables import HOUSE_TABLES, TABLES

seeded = settings(max_examples=80, derandomize=True, deadline=None, database=None)
GAMES = 3


def unaligned(array):
    moved = np.ndarray(array.shape, array.dtype, np.zeros(array.nbytes + 1, np.uint8), offset=1)
    moved[...] = array
    return moved


layouts = st.sampled_from(
    [
        np.asfortranarray,
        unaligned,
        lambda array: np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape),  # read-only
        lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
        lambda array: array[::-1].copy()[::-1],
        np.ma.array,
    ]
)
integer_types = arrays.integer_dtypes() | arrays.unsigned_integer_dtypes()
flag_types = integer_types | arrays.floating_dtypes() | arrays.boolean_dtypes()
shapes = st.sampled_from([(), (0,), (GAMES,), (GAMES, 1), (442,), (1, 442)]) | arrays.array_shapes(min_side=0)
any_array = arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), shapes)


def new_batch(**options):
    batch = glt_env.batch_env(GAMES, **options)
    return batch, batch.reset(seed=0)


@seeded
@given(integer_types, layouts)
def test_integers_mean_the_same_in_any_type_and_layout(dtype, layout):
    def odd(values):
        return layout(np.array(values, dtype))

    (batch, step), (plain, _) = new_batch(), new_batch()
    cards, active = step.action_mask.argmax(axis=1), np.array([True, False, True])
    assert np.array_equal(batch.step(odd(cards), layout(active)).observation, plain.step(cards, active).observation)
    assert np.array_equal(batch.observe(odd([2, 0, 1])), plain.observe([2, 0, 1]))
    assert np.array_equal(batch[odd([2, 2, 0])].state(), plain.state()[[2, 2, 0]])
    batch.reset(odd([5, 3, 9]), {"deals": odd([range(27)])})
    plain.reset([5, 3, 9], {"deals": [range(27)]})
    for _ in range(30):
        cards = plain.current().action_mask.argmax(axis=1)
        batch.step(cards), plain.step(cards)
    assert np.array_equal(batch.state(), plain.state())


@seeded
@given(flag_types, layouts)
def test_observations_mean_the_same_in_any_type_and_layout(dtype, layout):
    batch, step = new_batch()
    odd = layout(step.observation.astype(dtype))
    assert np.array_equal(batch.add_features(odd[:, :442]), step.observation)
    assert batch.describe(odd[1]) == batch.describe(step.observation[1])
    worlds = [glt_env.redeal(rows[1], batch, 2, seed=0).state() for rows in (odd, step.observation)]
    assert np.array_equal(*worlds)


@pytest.mark.parametrize("value", [np.int8(2), np.int8(-1), np.int16(256), np.int64(257), 0.999, np.nan, np.inf])
def test_values_other_than_0_and_1_are_refused(value):
    batch, step = new_batch()
    rows = step.observation.astype(type(value))
    rows[0, 500] = value
    for call in (
        batch.add_features,
        lambda rows: batch.describe(rows[0]),
        lambda rows: glt_env.redeal(rows[0], batch, 1),
    ):
        with pytest.raises(ValueError, match=r"only 0 and 1, but row 0 has .* at entry 500"):
            call(rows)


def test_a_masked_action_is_not_played():
    batch, step = new_batch()
    with pytest.raises(ValueError, match="masked entries"):
        batch.step(np.ma.array(step.action_mask.argmax(axis=1), mask=[0, 1, 0]))


@seeded
@given(any_array)
def test_any_array_is_used_or_refused_and_a_refusal_changes_nothing(array):
    (batch, step), env = new_batch(), started({})
    calls = [
        batch.step,
        lambda array: batch.step(step.action_mask.argmax(axis=1), array),
        batch.reset,
        lambda array: batch.reset(options={"deals": array}),
        lambda array: batch.reset(options={"dealer": array}),
        batch.observe,
        batch.describe,
        batch.add_features,
        lambda array: glt_env.redeal(array, batch, 2),
        lambda array: glt_env.env(suits=array),
        lambda array: glt_env.env(sweeps=array),
        env.step,
        env.reset,
        env.observe,
        env.narrate,
    ]
    for call in calls:
        before = batch.state().tobytes(), env.state().tobytes()
        try:
            call(array)
        except ValueError:
            assert (batch.state().tobytes(), env.state().tobytes()) == before


@settings(seeded, max_examples=200)
@given(st.sampled_from(TABLES + HOUSE_TABLES), st.integers(0, 40), st.randoms(use_true_random=True))
def test_a_damaged_history_is_refused_or_gives_worlds_that_show_it(options, moves, rng):
    env = started(options, features=False, num_hands=2)
    play_on(env, moves, choose=rng.choice)
    history = env.observe(rng.choice(env.possible_agents))["observation"]
    history[rng.sample(range(len(history)), rng.choice([1, 1, 2, 50]))] ^= 1
    worlds = None
    with suppress(ValueError):
        worlds = glt_env.redeal(history, env, 2, seed=0)
    if worlds is not None:
        assert (worlds.observe(0) == history).all()
        step = worlds.current()
        for _ in range(2 * env.steps_per_hand):
            step = worlds.step(step.action_mask.argmax(axis=1))
        assert step.done.all()
