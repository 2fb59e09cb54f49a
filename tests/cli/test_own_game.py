"""A user's game in the commands."""

import json

import pytest

from glt_env.games import registry
from tests.trainer.helpers import glt
from training.cli.evaluate import Options
from training.cli.flags import given_flags

GAME = ["--game", "py:tests.adapters.own_games:duets"]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Each command starts without the game, as a new process would."""

    def run(*words):
        try:
            return glt(capsys, *words)
        finally:
            registry.GAMES.pop("duets", None)

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.parametrize(
    ("words", "rules"),
    [
        ("--game hearts --rules pass-to=left jack_of_diamonds=True", {"pass_to": "left", "jack_of_diamonds": True}),
        ("--game hearts --rules pass_to=1", {"pass_to": "1"}),
        ("--rules a=-3 --rules b=x=y c=false", {"a": -3, "b": "x=y", "c": False}),
    ],
)
def test_a_rule_is_read_as_its_defaults_type(words, rules):
    assert given_flags(Options, ["random", *words.split()], "glt evaluate")["rules"] == rules


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*GAME, "--rules", "hand_size=many"], "--rules hand_size: 'many' is not a whole number"),
        ([*GAME, "--rules", "hand_sise=2"], "Did you mean 'hand_size'"),
        ([*GAME, "--rules", "hand_size"], "NAME=VALUE"),
        ([*GAME, "--rules", "hand_size=2", "hand-size=3"], "given twice"),
        (["--game", "glt", "--rules", "suits=2"], "its own flag"),
        (["--game", f"{GAME[1]}:hand_size=2"], "--rules NAME=VALUE"),
        (["--game", "py:tests.adapters.own_games:Deck"], "takes a function"),
        (["--game", "py:nowhere:game"], "cannot load"),
        (["--game", "duets"], "--game py:module:name"),
    ],
)
def test_a_mistake_names_its_cause(command, words, message):
    status, _, err = command("evaluate", "random", *words)
    assert status == 2
    assert message in err


def test_its_records_open_only_where_the_game_is_named(command):
    words = ["pimc:worlds=2", *GAME, "--rules", "hand_size=2", "--partner", "random", "--games", 2]
    report = json.loads(command("evaluate", *words, "--record", "games.jsonl", "--json")[1])
    assert (report["options"]["game"], report["options"]["hand_size"]) == ("duets", 2)
    analyse = ["analyse", "games.jsonl", "--games", 1, "--json"]
    assert "--game py:module:name" in command(*analyse)[2]
    assert json.loads(command(*analyse, *GAME)[1])["games"] == 1


@pytest.mark.slow
def test_it_is_trained_resumed_plotted_compared_and_attacked(command):
    assert command("train", *GAME, "--rules", "hand_size=2", "--steps", 1, "--games", 16, "--out", "run")[0] == 0
    assert "--game py:module:name" in command("train", "--resume", "run")[2]
    assert command("train", "--resume", "run", *GAME, "--rules", "hand_size=2")[0] == 0
    assert "hand_size = 2, not 3" in command("train", "--resume", "run", *GAME, "--rules", "hand_size=3")[2]
    assert command("plot", "run", *GAME)[0] == 0
    assert "the files are of duets" in command("plot", "run", "--game", "hearts")[2]
    assert command("compare", "--group", "mine", "run", "--games", 2, *GAME)[0] == 0
    assert command("tournament", "run", "random", "--games", 2, *GAME)[0] == 0
    budget = ["--steps", 1, "--worlds", 2, "--games", 2]
    report = json.loads(command("exploit", "run", *GAME, *budget, "--only", "best-response", "search", "--json")[1])
    assert [result["attack"] for result in report["results"]] == ["best response", "search"]
    assert "whole team" in report["notes"][0]
