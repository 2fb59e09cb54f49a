"""What was made under one rule is never used under another, unless a transfer is asked for."""

import pickle

import numpy as np
import pytest
import safetensors.numpy

import glt_env
from glt_env.games import registry
from glt_env.games.spades import spades

SETTINGS = {"ranks": "JQK", "version": 1}
PRIZE = 1


def tricks_and_prize(hand, seat):
    return PRIZE * hand.tricks_won[seat]


def prized():
    deck = glt_env.Deck(["Hearts", "Spades"], SETTINGS["ranks"])
    return glt_env.TrickGame(deck, 2, 3, tricks_and_prize, (0, 30_000), version=SETTINGS["version"])


@pytest.fixture
def edit(monkeypatch):
    """Registers the game, and returns a function that changes a constant and gives an environment of the new rules."""
    monkeypatch.setattr(registry, "GAMES", {name: registry.find_game(name) for name in registry.BUILT_IN_NAMES})
    glt_env.register_game(prized)

    def change(**settings):
        monkeypatch.setitem(globals(), "PRIZE", settings.pop("prize", 1))
        for name, value in settings.items():
            monkeypatch.setitem(SETTINGS, name, value)
        return glt_env.env("prized")

    return change


def first_turn(env):
    env.reset(seed=1)
    return [env.last()[0][key][None] for key in ("observation", "action_mask")]


@pytest.mark.parametrize("change", [{"prize": 2}, {"version": 2}], ids=str)
def test_a_policy_in_any_form_is_refused_under_edited_rules_until_it_is_transferred(edit, change, tmp_path):
    solved, path = glt_env.solve(5, game="prized", progress=False), tmp_path / "cfr.safetensors"
    solved.save(path)
    expected = solved.probabilities(*first_turn(edit()))
    forms = [path, glt_env.PolicyFile.load(path), solved.file, solved, glt_env.mixture([solved, solved])]
    pickled = pickle.dumps(solved)
    env = edit(**change)
    if "version" in change:
        forms.append(pickle.loads(pickled))
    else:
        with pytest.raises(ValueError, match="pickled under other rules"):
            pickle.loads(pickled)
    for form in forms:
        with pytest.raises(ValueError, match=r"(rules|version).*transfer=true"):
            glt_env.make_agent(form, env)
        moved = glt_env.make_agent(form, env, transfer=True)
        assert moved.probabilities(*first_turn(env)) == pytest.approx(expected)
        assert glt_env.evaluate(moved, games=1).games == 1
    with pytest.raises(ValueError, match="transfer=true"):
        glt_env.PolicyFile.load(path)


def test_saving_again_does_not_put_a_policy_under_the_new_rules(edit, tmp_path):
    solved = glt_env.solve(5, game="prized", progress=False)
    env = edit(prize=2)
    solved.save(tmp_path / "late.safetensors")
    with pytest.raises(ValueError, match="rules of prized have changed"):
        glt_env.make_agent(tmp_path / "late.safetensors", env)


def test_nothing_transfers_to_an_edit_that_renames_the_cards(edit, tmp_path):
    solved = glt_env.solve(5, game="prized", progress=False)
    solved.save(tmp_path / "cfr.safetensors")
    env = edit(ranks="KQJ")
    for form in (solved, tmp_path / "cfr.safetensors"):
        with pytest.raises(ValueError, match="different observation layouts"):
            glt_env.make_agent(form, env, transfer=True)


def test_a_file_that_recorded_no_rules_still_plays(edit, tmp_path):
    path = tmp_path / "cfr.safetensors"
    glt_env.solve(5, game="prized", progress=False).save(path)
    with safetensors.safe_open(path, "numpy") as file:
        metadata = {key: text for key, text in file.metadata().items() if not key.endswith("digest")}
    path.write_bytes(safetensors.numpy.save(safetensors.numpy.load(path.read_bytes()), metadata))
    assert glt_env.evaluate(path, games=1).games == 1


def test_search_and_results_are_refused_after_a_global_changes_and_in_a_pickle(edit):
    agent, played = glt_env.make_agent("pimc", edit()), glt_env.match(["random"] * 2, 3, game="prized")
    pickled, summaries = [pickle.dumps(agent), pickle.dumps(played)], played.summaries
    env = edit(prize=2)
    with pytest.raises(ValueError, match=r"other rules\. Make it again"):
        glt_env.make_agent(agent, env)
    assert played.summaries == summaries
    with pytest.raises(ValueError, match="have changed since this match"):
        next(played.records())
    for data in pickled:
        with pytest.raises(ValueError, match="pickled under other rules"):
            pickle.loads(data)


def test_cfr_solves_the_rules_as_they_are_now(edit):
    before = glt_env.make_agent("cfr:iterations=2", edit())
    assert glt_env.make_agent("cfr:iterations=2", edit(prize=2)).file.rules_digest != before.file.rules_digest


def test_a_shipped_policy_moves_to_a_copy_of_its_game(edit):
    @glt_env.register_game
    def copied():
        return spades()

    env, original = glt_env.env("copied"), glt_env.make_agent("ppo", glt_env.env("spades"))
    for spec in ("ppo", original, glt_env.PolicyFile.shipped(game="spades")):
        moved = glt_env.make_agent(spec, env, transfer=True)
        assert np.array_equal(moved.probabilities(*first_turn(env)), original.probabilities(*first_turn(env)))
    with pytest.raises(ValueError, match="transfer=true"):
        glt_env.make_agent(original, env)
    newest = glt_env.PolicyFile.shipped("ppo-v2", game="spades")
    assert glt_env.make_agent("expert:transfer=true", env).sha256 == newest.sha256
