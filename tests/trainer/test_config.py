"""Settings from files and flags."""

import codecs
import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glt_env
from tests.trainer.helpers import small_config, small_train, weights
from training import Config, Run, load_config, train
from training.config.files import parse, to_toml
from training.config.resolving import resolved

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
        CLEAN.replace("100000", "'100k'").encode(),
        CLEAN.replace("100000", "'100,000'").encode(),
        f'version = "3"\n{CLEAN}'.encode(),
        CLEAN.replace("num_players", "num-players").replace("1.0", "1").encode(),
    ],
    ids=range(12),
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    assert repr(parse(data).settings) == repr(SETTINGS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stpes = 1", "no setting 'stpes'. Did you mean 'steps'"),
        ("steps = 1.5", "steps must be a whole number, not 1.5"),
        ("steps = true", "steps must be a whole number"),
        ("steps = 'ten'", "steps must be a whole number"),
        ("save_every = '5m'", "could be minutes"),
        ("minutes = '5m'", "minutes must be a number"),
        ("steps = 2M", "in quotes"),
        ("lr = 0.1", "Did you mean 'learning_rate'"),
        ("version = 5", "needs a newer glt-env"),
        ("version = 'one'", "version must be from 1 to 4"),
        ("opponents = ['self']", "must map agents to shares"),
        ("opponents = {self = -1, past = 2}", "cannot be negative"),
        ("eval_against = 'ppo'", "must be a list"),
        ("minutes = nan", "minutes must be a number"),
        ("width = 100000", "width must be from 8 to 4,096"),
        ("num-hands = 1\nnum_hands = 2", "num_hands is set twice"),
        ("[ppo]\nclip = 1", "top-level keys"),
        ('out = "C:\\runs\\new"', "single quotes"),
        ("steps =\xa05", "no-break spaces"),
        ("steps 5", "line 1"),
    ],
)
def test_a_mistake_in_a_file_is_named(text, words):
    with pytest.raises(ValueError, match=words):
        parse(text.encode())


values = st.one_of(
    st.integers().map(str),
    st.floats().map(str),
    st.sampled_from(
        [
            "true",
            "[1]",
            "{a = 1}",
            "{past = 1}",
            "[2, 3, 4]",
            "'dmc'",
            "1979-05-27",
            "''",
            "'greem'",
            "'win'",
            "'x'",
            "9" * 400,
        ]
    ),
)
lines = st.dictionaries(st.sampled_from([*Config.__dataclass_fields__, "version"]), values, max_size=3)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.binary(max_size=40) | lines.map(lambda pairs: "\n".join(map(" = ".join, pairs.items())).encode()))
def test_any_file_gives_a_value_error_or_a_config_that_survives_saving(data):
    try:
        config = dataclasses.replace(resolved(Config(**parse(data).settings)), out=None)
    except ValueError:
        return
    assert resolved(Config(**parse(to_toml(config, {})).settings)) == config


def test_runs_started_together_get_folders_of_their_own(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("time.strftime", lambda _: "now")
    assert [train(small_config(steps=1), progress=False).name for _ in range(2)] == ["glt-3p-now", "glt-3p-now-2"]


def test_a_game_with_long_hands_has_its_own_defaults_and_a_choice_outlasts_them():
    spades = Config(game="spades", eval_against=())
    assert (resolved(spades).games, resolved(spades).entropy) == (32_768 // 56, 0.4)
    chosen = resolved(dataclasses.replace(spades, games=2048, entropy=0.15))
    assert (chosen.games, chosen.entropy, chosen.gae_lambda) == (2048, 0.15, 0.9)
    assert resolved(dataclasses.replace(spades, algorithm="dmc")).gae_lambda == 1


def test_each_algorithm_has_its_own_defaults_and_a_choice_outlasts_them():
    assert (Config().gae_lambda, Config(algorithm="dmc").gae_lambda) == (0.75, 1)
    assert dataclasses.replace(Config(), algorithm="dmc") == Config(algorithm="dmc")
    assert dataclasses.replace(Config(gae_lambda=0.75), algorithm="dmc").gae_lambda == 0.75
    assert {type(value) for value in dataclasses.asdict(Config()).values()} <= {int, float, str, bool, type(None)}


@pytest.mark.parametrize("version", ["1", '"1"', "1.0"])
def test_a_config_of_version_1_keeps_the_defaults_of_its_time(version, tmp_path):
    (tmp_path / "old.toml").write_text(f"version = {version}\nentropy = 0.5")
    config = load_config(tmp_path / "old.toml")
    assert config.network == "suit-network"
    assert (config.sample_share, config.gae_lambda, config.minibatch_size, config.entropy) == (1, 0.9, 4096, 0.5)


def test_a_saved_config_holds_full_paths_inside_options_too(small_run, monkeypatch, tmp_path):
    monkeypatch.chdir(small_run.parent)
    pool = {"self": 1, f"{small_run.name}:sample=true": 1, f"expert:policy={small_run.name}": 1}
    assert list(resolved(Config(opponents=pool)).opponents) == [
        "self",
        f"{small_run}:sample=true",
        f"expert:policy={small_run}",
    ]


def test_init_takes_a_policy_from_other_rules_with_the_same_layout(tmp_path):
    still = {"learning_rate": 0, "adam_rate": 0, "width": None, "steps": 1}
    run = small_train(tmp_path, game="greem", reveal_trump=True, init="ppo", **still)
    shipped = glt_env.PolicyFile.shipped(game="greem").weights["trunk.0.weight"]
    assert Run(run).config.reveal_trump
    assert weights(run)["trunk.0.weight"] == shipped.astype("float32").tobytes()
