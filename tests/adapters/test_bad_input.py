"""Whatever an adapter is given, it does the right thing or raises an error and changes nothing."""

import copy
from functools import cache

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import glt_env

quick = settings(max_examples=60, deadline=None, derandomize=True)
GAMES = 3
any_array = arrays.arrays(arrays.scalar_dtypes(), st.just(GAMES) | arrays.array_shapes(min_dims=0, min_side=0))


@st.composite
def disguised(draw, values):
    """The same integers with any width, byte order, stride, alignment and write flag."""
    dtype = draw(arrays.integer_dtypes() | arrays.unsigned_integer_dtypes())
    stride, offset = draw(st.sampled_from([1, 3, -2])), draw(st.integers(0, 1))
    memory = bytearray(offset + abs(stride) * len(values) * dtype.itemsize)
    array = np.frombuffer(memory, dtype, offset=offset)[::stride]
    array[:] = values
    array.flags.writeable = draw(st.booleans())
    return array


@cache
def started_vector():
    envs = glt_env.GymVectorEnv(GAMES, on_illegal="raise")
    return envs, envs.reset(seed=0)[0]["action_mask"]


@quick
@given(st.data())
def test_the_layout_of_a_vectors_actions_and_seeds_does_not_matter(data):
    envs, masks = started_vector()
    plain, odd, cards = copy.deepcopy(envs), copy.deepcopy(envs), masks.argmax(axis=1)
    assert data_equivalence(plain.step(cards), odd.step(data.draw(disguised(cards))))
    assert data_equivalence(plain.reset(seed=[5, 0, 9]), odd.reset(seed=data.draw(disguised([5, 0, 9]))))


@quick
@given(any_array)
def test_a_vector_refuses_any_array_but_legal_cards(actions):
    original, masks = started_vector()
    envs = copy.deepcopy(original)
    is_integers = actions.dtype.kind in "iu" and actions.shape == (GAMES,)
    if is_integers and all(card in mask.nonzero()[0] for card, mask in zip(actions.tolist(), masks, strict=True)):
        envs.step(actions)
    else:
        with pytest.raises(ValueError, match=r"integers|cannot play"):
            envs.step(actions)
        assert np.array_equal(envs.state(), original.state())


@quick
@given(any_array)
def test_a_vector_refuses_any_array_but_seeds(seeds):
    envs = copy.deepcopy(started_vector()[0])
    if seeds.dtype.kind in "iu" and seeds.shape in [(), (GAMES,)] and (seeds >= 0).all():
        assert envs.reset(seed=seeds)[0] in envs.observation_space
    else:
        with pytest.raises(ValueError, match="seed"):
            envs.reset(seed=seeds)


@quick
@given(any_array | st.floats() | st.text(max_size=2) | st.none() | st.integers().filter(lambda n: not 0 <= n < 27))
def test_single_games_refuse_anything_but_a_card_id(action):
    if isinstance(action, np.ndarray) and action.dtype.kind in "iu" and not action.ndim and 0 <= action < 27:
        return
    gym, parallel = glt_env.GymEnv(), glt_env.parallel_env(on_illegal="forfeit")
    for env, step in ((gym, gym.step), (parallel, lambda card: parallel.step({"player_0": card}))):
        env.reset(seed=0)
        before = env.state()
        with pytest.raises(glt_env.IllegalActionError):
            step(action)
        assert np.array_equal(env.state(), before)


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        *((make, "reward", "win") for make in ("GymEnv", "GymVectorEnv", "parallel_env", "text_env")),
        *((make, "opponent", "random") for make in ("GymEnv", "GymVectorEnv", "text_env")),
        *((make, "seat", 1) for make in ("GymEnv", "GymVectorEnv", "text_env")),
        ("GymEnv", "num_players", 5),
        ("GymVectorEnv", "num_envs", 10**6),
        ("GymVectorEnv", "max_episode_steps", 3),
        ("parallel_env", "pad_masks", True),
        ("parallel_env", "mask_in_info", True),
        ("text_env", "retries", 9),
        ("text_env", "repeat_rules", False),
    ],
)
def test_an_option_assigned_later_is_refused(make, name, value):
    with pytest.raises(AttributeError, match="set_opponent" if name == "opponent" else name):
        setattr(getattr(glt_env, make)(), name, value)


@pytest.mark.parametrize("make", ["GymEnv", "parallel_env"])
def test_a_render_mode_assigned_later_takes_effect(make):
    env = getattr(glt_env, make)()
    env.reset(seed=0)
    env.render_mode = "ansi"
    assert "player_0" in env.render()
    with pytest.raises(ValueError, match="render_mode"):
        env.render_mode = "movie"


@pytest.mark.parametrize(
    ("make", "words"),
    [("GymEnv", "heuristic"), ("GymVectorEnv", "num_envs=1"), ("parallel_env", "Tricks"), ("text_env", "TextEnv")],
)
def test_a_repr_is_short_and_informative(make, words):
    text = repr(getattr(glt_env, make)(num_players=4))
    assert words in text
    assert "4" in text
    assert len(text) < 130
