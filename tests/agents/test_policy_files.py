"""Policies from strangers, and from earlier releases."""

import dataclasses
import json
import pickle
import re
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
    with pytest.raises(ValueError, match="not for GREEM with 4 players, reveal_trump=True"):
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


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", ">i4", "u4", "i8", "u8", "f2", ">f4", "f8"])
def test_what_is_saved_loads(dtype, tmp_path):
    file = glt_env.PolicyFile.load(POLICY)
    file.weights |= {"extra": np.arange(6).reshape(2, 3).astype(dtype).T, "scalar": np.array(1, dtype)}
    file.labels = {"loss": "py:losses:kl", "note": '"\n'}
    file.save(tmp_path / "saved.safetensors")
    loaded = glt_env.PolicyFile.load(tmp_path / "saved.safetensors")
    assert loaded.labels == file.labels
    for name, array in file.weights.items():
        assert np.array_equal(loaded.weights[name], array)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"weights": {"w": np.zeros(1, complex)}}, "complex128"),
        ({"weights": {"w": np.array([np.inf])}}, "not finite"),
        ({"game_options": {}}, "game_options"),
        ({"steps": -1}, "steps"),
        ({"labels": {"seed": 1}}, "labels"),
        ({"labels": {"note": "x" * 2**20}}, "metadata is larger"),
    ],
)
def test_what_would_not_load_is_not_saved(changes, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        dataclasses.replace(glt_env.PolicyFile.load(POLICY), **changes).save(tmp_path / "saved.safetensors")
    assert not list(tmp_path.iterdir())


def test_a_policy_files_repr_is_one_line():
    assert re.fullmatch(
        r"<PolicyFile: suit-network for glt with 3 players, .{20,}>", repr(glt_env.PolicyFile.shipped())
    )


def register_last_trick(version):
    def score(hand, seat):
        return int(hand.winners[-1] == seat)

    @glt_env.register_game
    def last_trick():
        deck = glt_env.Deck(suits=["Hearts", "Spades"], ranks="QKA")
        return glt_env.TrickGame(deck=deck, players=2, hand_size=3, score=score, score_range=(0, 1), version=version)


def test_a_policy_is_refused_once_its_games_rules_have_another_version(tmp_path):
    register_last_trick(version=2)
    glt_env.PolicyFile({}, glt_env.game_options(game="last_trick"), {}).save(tmp_path / "old.safetensors")
    old = glt_env.PolicyFile.load(tmp_path / "old.safetensors")
    assert old.game_version == 2
    register_last_trick(version=3)
    with pytest.raises(ValueError, match=r"cannot load.*version 2 of the game last_trick, but version 3"):
        glt_env.PolicyFile.load(old.path)
    with pytest.raises(ValueError, match=r"cannot save.*version 2 of the game last_trick, but version 3"):
        old.save(tmp_path / "new.safetensors")


def test_the_command_that_trains_a_missing_policy_has_the_games_rules():
    with pytest.raises(glt_env.NoPolicyError) as refusal:
        glt_env.PolicyFile.shipped(game="hearts", jack_of_diamonds=True)
    assert refusal.value.command.endswith("--game hearts --num-players 4 --rules jack_of_diamonds=true")
