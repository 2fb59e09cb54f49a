"""How agents are named."""

import dataclasses
import pickle
import shutil
from pathlib import Path

import pytest

import glt_env
from glt_env import AgentSpec

RUN = Path(__file__).parents[1] / "data" / "run-v1"


def typed_bot(env, count: int = 0, label: str = "", folder: Path | None = None, untyped=None):
    agent = glt_env.make_agent("random", env)
    agent.given = count, label, folder, untyped
    return agent


@pytest.fixture
def home(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("text", "kind", "target", "options"),
    [
        ("ppo", "name", "ppo", {}),
        ("pimc:worlds=2,000", "name", "pimc", {"worlds": "2,000"}),
        (
            "expert:opponents=ppo:sample=true,worlds=4",
            "name",
            "expert",
            {"opponents": "ppo:sample=true", "worlds": "4"},
        ),
        ("py:bots.greedy:Bot:depth=2", "python", "py:bots.greedy:Bot", {"depth": "2"}),
        ("runs/a:network=py:nets:Net,sample=true", "path", "runs/a", {"network": "py:nets:Net", "sample": "true"}),
        (r"C:\runs\a", "path", r"C:\runs\a", {}),
    ],
)
def test_a_spec_is_parsed_and_written_back(text, kind, target, options):
    assert AgentSpec.parse(text) == AgentSpec(kind, target, options)
    assert str(AgentSpec.parse(text)) == text


@pytest.mark.parametrize("name", [name for name in glt_env.AGENT_NAMES if name != "cfr"])
def test_every_name_makes_an_agent(name):
    assert glt_env.make_agent(name, glt_env.env()).name == name


@pytest.mark.parametrize("written", ["2000", "2e3", "2k", "2_000", "2,000"])
def test_a_count_is_read_as_people_write_it(written):
    assert glt_env.make_agent(f"pimc:worlds={written}", glt_env.env()).worlds == 2000
    assert glt_env.make_agent(f"expert:worlds={written},policy=ppo", glt_env.env()).worlds == 2000


def test_your_own_options_are_read_as_their_annotations_say(home):
    agent = glt_env.make_agent(f"py:{__name__}:typed_bot:count=1k,label=007,folder=~/1e3,untyped=0.5", glt_env.env())
    assert agent.given == (1000, "007", home / "1e3", 0.5)


@pytest.mark.parametrize("folder", ["007", "1e3", "true", "a,b", "lr=0.1,worlds=2", "sweep-1"])
def test_a_path_in_a_spec_may_hold_commas_or_look_like_a_number(folder, home):
    shutil.copytree(RUN, folder)
    sha256 = glt_env.PolicyFile.load(RUN).sha256
    for path in (folder, f"~/{folder}"):
        assert glt_env.make_agent(f"{path}:sample=true", glt_env.env()).sha256 == sha256
        spec = f"expert:policy={path},opponents={path}:sample=true:transfer=true,worlds=5"
        expert = glt_env.make_agent(spec, glt_env.env())
        assert (expert.sha256, expert.opponents.sample, expert.worlds) == (sha256, True, 5)


def test_a_name_comes_before_a_folder_and_a_path_may_look_like_options(home):
    for name in ("random", "sweep:lr=0.1"):
        shutil.copytree(RUN, name)
    assert not isinstance(glt_env.make_agent("random", glt_env.env()), glt_env.Policy)
    assert isinstance(glt_env.make_agent(str(AgentSpec.parse(Path("random"))), glt_env.env()), glt_env.Policy)
    assert not glt_env.make_agent("sweep:lr=0.1", glt_env.env()).sample
    assert glt_env.make_agent("sweep:lr=0.1:sample=true", glt_env.env()).sample


def test_an_absolute_spec_works_from_another_folder(home, monkeypatch):
    shutil.copytree(RUN, "run,1")
    text = str(AgentSpec.parse("expert:policy=run,1,opponents=~/run,1:sample=true,worlds=3").absolute())
    monkeypatch.chdir(RUN)
    expert = glt_env.make_agent(text, glt_env.env())
    assert (expert.policy_name, expert.opponents.sample, expert.worlds) == (str(home / "run,1"), True, 3)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("heuristc", "Did you mean 'heuristic'"),
        ("", "neither the name of an agent"),
        ("pimc:world=3", "Did you mean 'worlds'"),
        ("pimc:256", "option=value"),
        ("pimc:worlds=0", "worlds must be a whole number from 1"),
        ("pimc:worlds=1.5", "worlds: '1.5' is not a whole number"),
        ("pimc:worlds=2,worlds=3", "given twice"),
        ("random:size=1", "it has none"),
        ("py:math:sin:seed=1", "seed is not an option"),
        ("py:math:sin:depth=1", "only a class or a factory takes options"),
        ("py:math:pi:depth=1", "only a class or a factory takes options"),
        ("ppo:sample=maybe", "sample must be one of"),
        ("ppo:transfer=maybe", "transfer must be one of"),
        ("expert:policy=heuristic", "on top of a policy"),
        ("py:no_such_module:bot", "No module named"),
        ("py:math:bot", "no attribute"),
        ("py:math:pi", "an agent is"),
        ("py:bots", "py:module:name"),
        (7, "an agent is"),
    ],
)
def test_a_bad_spec_is_explained(spec, words):
    with pytest.raises(ValueError, match=words):
        glt_env.make_agent(spec, glt_env.env())


def test_ppo_v1_is_ppo_and_the_expert_names_its_policy():
    env = glt_env.env()
    assert glt_env.make_agent("ppo-v1", env).sha256 == glt_env.make_agent("ppo", env).sha256
    expert, newest = glt_env.make_agent("expert", env), glt_env.newest_policy(env)
    assert (expert.policy_name, expert.sha256) == (newest, glt_env.make_agent(newest, env).sha256)


@pytest.mark.parametrize(
    ("options", "flags", "can_transfer"),
    [
        (
            {"game": "greem", "num_players": 3, "reveal_trump": True, "tie_rule": "longest_suit"},
            "--game greem --num-players 3 --reveal-trump --tie-rule longest_suit",
            True,
        ),
        ({"suits": (2, 3, 4), "sweeps": False}, "--game glt --num-players 3 --suits 2 3 4 --no-sweeps", False),
    ],
)
def test_rules_with_no_shipped_policy_give_the_command_that_trains_one(options, flags, can_transfer):
    with pytest.raises(glt_env.NoPolicyError, match=f"python -m training.selfplay {flags}$") as caught:
        glt_env.make_agent("ppo", glt_env.env(**options))
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.command.endswith(flags)
    assert options.items() <= error.game_options.items()
    assert error.can_transfer == can_transfer == ("transfer=true" in str(error))


def warm(env, temperature: float = 1.0):
    return "random"


def test_a_suffix_on_a_real_number_is_refused():
    with pytest.raises(ValueError, match="temperature must be a plain number"):
        glt_env.make_agent(f"py:{__name__}:warm:temperature=5m", glt_env.env())


def test_a_policy_of_values_never_samples():
    file = dataclasses.replace(glt_env.PolicyFile.shipped(), labels={"algorithm": "dmc"})
    with pytest.warns(UserWarning, match="does not sample"):
        assert not glt_env.make_agent(file, glt_env.env(), sample=True).sample
