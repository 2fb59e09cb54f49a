"""Policies from strangers, and from earlier releases."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import glt_env

DATA = Path(__file__).parents[1] / "data"
POLICY = DATA / "run-v1" / "policy.safetensors"


def rewritten(metadata=(), weights=()):
    with safetensors.safe_open(POLICY, "numpy") as file:
        own = file.metadata()
    tensors = safetensors.numpy.load_file(POLICY) | dict(weights)
    return safetensors.numpy.save(
        {name: array for name, array in tensors.items() if array is not None}, own | dict(metadata)
    )


def architecture(**changes):
    return {"architecture": json.dumps(glt_env.PolicyFile.load(POLICY).architecture | changes)}


def test_a_policy_of_version_1_plays_as_it_did():
    env = glt_env.batch_env(1)
    agent, step = glt_env.make_agent(POLICY, env), env.reset(seed=0)
    for expected in json.loads((DATA / "policy-v1-probabilities.json").read_text()):
        assert agent.probabilities(step.observation, step.action_mask)[0] == pytest.approx(expected, abs=1e-5)
        step = env.step(step.action_mask.argmax(axis=1))


def test_a_policy_loads_for_any_length_and_reward_but_no_other_table():
    assert glt_env.make_agent(POLICY, glt_env.env(num_hands=100, reward="win")).sha256
    for other in (glt_env.env(num_players=4), glt_env.env("greem", 3)):
        with pytest.raises(ValueError, match="it is for Good Little Tricks with 3 players, not for"):
            glt_env.make_agent(POLICY, other)
    with pytest.raises(ValueError, match="reveal_trump=False"):
        glt_env.make_agent(glt_env.PolicyFile.shipped(game="greem"), glt_env.env("greem", reveal_trump=True))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"", "truncated"),
        (lambda: POLICY.read_bytes()[:100], "truncated"),
        (lambda: POLICY.read_bytes()[:-4], "truncated"),
        (lambda: pickle.dumps({"weights": [1, 2, 3]}), "not a safetensors file"),
        (lambda: safetensors.numpy.save({"w": np.zeros(1)}), "does not mark it"),
        (lambda: rewritten({"format_version": "2"}), "format_version is 2 .* newer glt-env"),
        (lambda: rewritten({"observation_version": "9"}), "observation_version is 9"),
        (lambda: rewritten({"game_options": '{"game": "chess", "num_players": 2}'}), "game must be one of"),
        (lambda: rewritten({"game_options": "[" * 50_000}), "game_options is missing or damaged"),
        (lambda: rewritten(architecture(width=10**9)), "width must be a whole number from 1 to 4,096"),
        (lambda: rewritten(architecture(kind="os.system")), "architecture is 'os.system'"),
        (lambda: rewritten(weights={"suit.weight": None}), "lacks the weights 'suit.weight'"),
        (lambda: rewritten(weights={"context.bias": np.zeros(3, np.float32)}), r"has the shape \(3,\)"),
        (lambda: rewritten(weights={"context.bias": np.full(16, np.nan, np.float32)}), "NaN"),
        (lambda: rewritten(weights={"suit_of": np.full(27, 6)}), "points outside"),
        (lambda: rewritten(weights={"suit_of": np.zeros(27)}), "wrong type"),
    ],
)
def test_a_bad_file_gets_an_error_that_says_what_is_wrong(make, words, tmp_path):
    (tmp_path / "bad.safetensors").write_bytes(make())
    with pytest.raises(ValueError, match=rf"bad\.safetensors.*{words}"):
        glt_env.make_agent(tmp_path / "bad.safetensors", glt_env.env())


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "policy.safetensors").open("wb") as file:
        file.truncate(2**40)
    with pytest.raises(ValueError, match="larger than the limit"):
        glt_env.PolicyFile.load(tmp_path)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 4000), st.sampled_from(b'0179-.",[]{}ax\0\xff')), min_size=1, max_size=3))
def test_a_damaged_file_is_refused_or_plays_a_legal_card(tmp_path_factory, damage):
    data, path = bytearray(POLICY.read_bytes()), tmp_path_factory.getbasetemp() / "damaged.safetensors"
    for place, value in damage:
        data[place] = value
    path.write_bytes(data)
    env = glt_env.env()
    env.reset(seed=0)
    try:
        card = glt_env.make_agent(path, env).act(env.last()[0])
    except ValueError:
        return
    assert env.last()[0]["action_mask"][card]
