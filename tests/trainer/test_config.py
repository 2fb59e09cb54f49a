"""Settings from files and flags."""

import codecs
import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.trainer.helpers import contents, glt, outcome, small_config, small_flags
from training import Config, train
from training.cli import train as command
from training.config import resolved
from training.config_file import parse, to_toml

CLEAN = "steps = 100000\nnum_players = 4\nentropy = 1.0\nout = 'mes essais/été'\n"
SETTINGS = {"steps": 100_000, "num_players": 4, "entropy": 1.0, "out": "mes essais/été"}


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-16-le"),
        CLEAN.replace("100000", "1e5").encode(),
        CLEAN.replace("100000", "100_000").encode(),
        CLEAN.replace("num_players", "num-players").replace("1.0", "1").encode(),
    ],
    ids=range(9),
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    assert repr(parse(data)) == repr(SETTINGS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stpes = 1", "no setting 'stpes'. Did you mean 'steps'"),
        ("steps = 1.5", "steps must be a whole number, not 1.5"),
        ("steps = true", "steps must be a whole number"),
        ("steps = '10'", "steps must be a whole number"),
        ("minutes = nan", "minutes must be a number"),
        ("width = 100000", "width must be from 8 to 4,096"),
        ("num-hands = 1\nnum_hands = 2", "num_hands is set twice"),
        ("[ppo]\nclip = 1", "top-level keys"),
        ('out = "C:\\runs\\new"', "single quotes"),
        ("steps 5", "line 1"),
    ],
)
def test_a_mistake_in_a_file_is_named(text, words):
    with pytest.raises(ValueError, match=words):
        parse(text.encode())


values = st.one_of(
    st.integers().map(str),
    st.floats().map(str),
    st.sampled_from(["true", "[1]", "{a = 1}", "1979-05-27", "''", "'greem'", "'win'", "'x'", "9" * 400]),
)
lines = st.dictionaries(st.sampled_from([*Config.__dataclass_fields__, "version"]), values, max_size=3)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.binary(max_size=40) | lines.map(lambda pairs: "\n".join(map(" = ".join, pairs.items())).encode()))
def test_any_file_gives_a_value_error_or_a_config_that_survives_saving(data):
    try:
        config = dataclasses.replace(resolved(Config(**parse(data))), out=None)
    except ValueError:
        return
    assert resolved(Config(**parse(to_toml(config)))) == config


def test_flags_override_the_file(monkeypatch, capsys, tmp_path):
    seen = []
    monkeypatch.setattr(command, "train", seen.append)
    monkeypatch.setattr(command, "_conclude", bool)
    (tmp_path / "a.toml").write_text("steps = 5\nseed = 3\nclip = 0.1\ntensorboard = true")
    flags = ["--minutes=2", "--seed", "0", "--no-tensorboard", "--reveal-trump", "--save_every", "1.5e6"]
    assert glt(capsys, "train", "--config", tmp_path / "a.toml", *flags)[0] == 0
    assert seen == [Config(minutes=2, seed=0, clip=0.1, reveal_trump=True, save_every=1_500_000)]


def test_a_runs_own_config_starts_the_same_run_again(small_run, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    status, out, _ = glt(capsys, "train", "--config", small_run / "config.toml")
    (folder,) = (tmp_path / "runs").iterdir()
    assert status == 0
    assert outcome(folder) == outcome(small_run)
    assert "\x1b" not in out
    assert "vs heuristic" in out
    assert out.endswith(f"Policy: runs/{folder.name}/policy.safetensors\n")
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_runs_started_together_get_folders_of_their_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("time.strftime", lambda _: "now")
    assert [train(small_config(steps=1), progress=False).name for _ in range(2)] == ["glt-3p-now", "glt-3p-now-2"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--num-players", 6], "from 2 to 5"),
        (["--game", "greem", "--num-players", 5], "from 3 to 4"),
        (["--tie-rule", "share"], "belongs to game='greem'"),
        (["--steps", 5, "--minutes", 1], "not both"),
        (["--steps", 0], "steps must be from 1"),
        (["--seed", -1], "seed must be from 0"),
        (["--games", 10**7], "games must be from"),
        (["--games", 2**18, "--reward", "win"], "the limit is"),
        (["--width", 4096, "--depth", 16], "over the limit"),
        (["--device", "cuda:99"], "no device cuda:99"),
        (["--against", "heuristc"], "Did you mean 'heuristic'"),
        (["--init", "nowhere"], "nowhere"),
        (["--init", "RUN", "--num-players", 4], "not for Good Little Tricks with 4 players"),
        (["--init", "RUN", "--width", 64], "has width 16"),
        (["--config", "nowhere.toml"], "cannot read the config nowhere.toml"),
        (["--resume", "nowhere"], "no run folder"),
        (["--resume", "RUN", "--seed", 1], "has seed = 0, not 1"),
        (["--resume", "RUN", "--minutes", 1], "has minutes = None"),
        (["--resume", "RUN", "--out", "other"], "one folder"),
        (["--out", "RUN"], "holds a run already"),
        (["--out", "."], "not a new or empty folder"),
        (["--out", "notes.txt"], "not a new or empty folder"),
        (["--out", "notes.txt/run"], "notes.txt/run"),
    ],
    ids=str,
)
def test_a_mistake_exits_with_status_2_and_changes_no_file(flags, words, small_run, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(small_run)
    status, _, err = glt(capsys, "train", *(small_run if flag == "RUN" else flag for flag in flags))
    assert (status, err.count("\n")) == (2, 1)
    assert words in err
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]
    assert contents(small_run) == before


def test_a_requeued_job_can_repeat_its_command(small_run, capsys):
    flags = [*small_flags(), "--precision", "auto", "--game", "glt"]
    status, out, _ = glt(capsys, "train", "--resume", small_run, *flags)
    assert status == 0
    assert "finished already" in out
