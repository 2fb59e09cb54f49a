"""The parser that every command uses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glt_env
from tests.trainer.helpers import glt
from training.cli import train
from training.cli.flags import Positional, given_flags, parse
from training.cli.main import COMMANDS


@dataclass(kw_only=True, frozen=True)
class Options(glt_env.GameOptions):
    agent: Positional[str]
    against: tuple[str, ...] = ("random",)
    group: tuple[tuple[str, ...], ...] = ()
    opponents: Mapping[str, float] | None = None
    steps: int | None = 5
    learning_rate: float = 0.1
    out: Path | None = None
    init: str | Path | None = None
    json: bool = False


def flags(line):
    return given_flags(Options, line.split(), "glt test")


@pytest.mark.parametrize("text", ["2000000", "2_000_000", "2,000,000", "2e6", "2E+6", "2M", "2m", "2000k", "0.002B"])
def test_counts_as_people_write_them(text):
    assert glt_env.parse_count(text) == 2_000_000
    assert flags(f"a --steps {text}")["steps"] == 2_000_000


@pytest.mark.parametrize("text", ["", "1.5", "1,5", "0,500", "100.000", "1e-2", "1.0001k", "k", "1e999", "inf", "1__0"])
def test_what_is_not_clearly_a_whole_number_is_refused(text):
    with pytest.raises(ValueError, match="not a whole number"):
        glt_env.parse_count(text)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(-(2**64), 2**64), st.sampled_from(["", ",", "_"]))
def test_a_count_keeps_every_digit(number, separator):
    assert glt_env.parse_count(format(number, separator)) == number


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a", {}),
        ("--against=b a --against c d --steps 1k --steps=1000", {"against": ("b", "c", "d"), "steps": 1000}),
        ("a --suits 2 3 --suits 4 --num_players 2", {"suits": (2, 3, 4), "num_players": 2}),
        ("a --group x 1 2 --group y 3", {"group": (("x", "1", "2"), ("y", "3"))}),
        ("a --opponents self=0.5 --opponents pimc:worlds=4=.5", {"opponents": {"self": 0.5, "pimc:worlds=4": 0.5}}),
        ("--json a --no-sweeps --lead_trump", {"json": True, "sweeps": False, "lead_trump": True}),
        ("--sweeps true a --reveal-trump False --no-json", {"sweeps": True, "reveal_trump": False, "json": False}),
        ("a --reveal-trump --steps None --opponents None", {"reveal_trump": True, "steps": None, "opponents": None}),
        ("--steps -1 --learning-rate 3e-4 -- a", {"steps": -1, "learning_rate": 0.0003}),
    ],
)
def test_only_the_flags_that_were_given_are_reported(line, expected):
    assert flags(line) == {"agent": "a", **expected}
    assert parse(Options, line.split(), "glt test") == Options(agent="a", **expected)


@pytest.mark.parametrize(
    ("flag", "word", "value"),
    [
        ("minutes", "5m", 5),
        ("minutes", "90s", 1.5),
        ("minutes", "2h", 120),
        ("minutes", "1k", 1000),
        ("minutes", "5M", None),
        ("minutes", "5ms", None),
        ("rank_timeout", "2min", 120),
        ("rank_timeout", "1e2", 100),
        ("learning_rate", "3m", None),
        ("max_grad_norm", "1M", 10**6),
        ("save_every", "5m", None),
        ("save_every", "5M", 5 * 10**6),
    ],
)
def test_a_suffix_means_what_a_person_would_mean_for_that_flag(flag, word, value):
    if value is None:
        with pytest.raises(ValueError, match=repr(word)):
            given_flags(train.Options, [f"--{flag}", word], "glt train")
    else:
        assert given_flags(train.Options, [f"--{flag}", word], "glt train") == {flag: value}


def test_every_path_takes_the_home_folder():
    assert flags("a --out=~/x --init ~/y") == {"agent": "a", "out": Path.home() / "x", "init": str(Path.home() / "y")}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a --lr 1", "Did you mean --learning-rate?"),
        ("a --players 2", "Did you mean --num-players?"),
        ("a --no-sweep", "Did you mean --no-sweeps?"),
        ("a -steps 1", "Did you mean --steps?"),
        ("a --zzz", "has no flag --zzz. Run `glt test --help`"),
        ("a --steps 1 --steps 2", "--steps: it is given twice, as '1' and as '2'"),
        ("a --sweeps --no-sweeps", "given twice"),
        ("a --opponents self=1 self=2", "'self' is given twice"),
        ("a --opponents self", "NAME=VALUE"),
        ("a --steps many", "--steps: 'many' is not a whole number"),
        ("a --suits 2,3,4", "with spaces between them"),
        ("a --learning-rate 0,1", "'0,1' is not a number"),
        ("a --steps", "--steps: expected 1 argument"),
        ("a --against", "--against: expected at least one"),
        ("a --out=", "the path is empty"),
        ("a --json=maybe", "--json/--no-json"),
        ("a b", "'b' belongs to no flag"),
        ("--against b a", "required: AGENT"),
    ],
)
def test_a_mistake_gets_one_plain_line(line, words):
    with pytest.raises(ValueError, match=re.escape(words)) as raised:
        flags(line)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_of_every_command_has_help(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    status, out, _ = glt(capsys, command, "--help")
    entries = re.split(r"\n  (?=\S)", out.rpartition("\n\n")[0])
    assert status == 0
    for field in fields(import_module(f"training.cli.{command}").Options):
        spelling = rf"(--{field.name.replace('_', '-')}|{field.name.upper()})[ ,\n]"
        [entry] = [entry for entry in entries if re.match(spelling, entry)]
        assert re.search(r"\s\s\S.*\.", entry), entry
