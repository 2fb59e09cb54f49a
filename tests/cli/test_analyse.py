import json

import pytest

import glt_env
from tests.display.helpers import random_record
from training.cli import analyse

QUICK = "pimc:worlds=8"


@pytest.fixture
def path(tmp_path):
    glt_env.save_records(
        tmp_path / "games.jsonl", [random_record(seed, ["a", "b", "0"], num_hands=1) for seed in (1, 2)]
    )
    return tmp_path / "games.jsonl"


@pytest.fixture
def run(path, capsys):
    def run_with(*argv):
        analyse.main([str(path), *argv])
        return capsys.readouterr().out

    return run_with


def test_the_text_is_the_librarys_report(run, path):
    analysis = glt_env.analyse(glt_env.load_records(path), QUICK)
    text = run("--agent", QUICK, "--top", "2")
    assert text == analysis.report(top=2) + "\n"
    assert text.count("Legal cards:") == 2


def test_the_json_has_the_decisions_and_the_sums(run, path):
    analysis = glt_env.analyse(glt_env.load_record(path), QUICK, seed=3)
    report = json.loads(run("--agent", QUICK, "--json", "--games", "1e0", "--seed", "3"))
    assert (report["agent"], report["games"], report["decisions"]) == (QUICK, 1, len(analysis.decisions))
    assert [(each["move"], each["better"], each["loss"], each["position"]) for each in report["costliest"]] == [
        (each.move, each.better, each.loss, each.position) for each in analysis.costliest(5)
    ]
    for sums in ("by_player", "by_trick"):
        assert sum(total["loss"] for total in report[sums]) == pytest.approx(
            sum(each.loss for each in analysis.decisions)
        )


def test_a_number_is_a_seat_unless_it_is_a_name(run):
    report = json.loads(run("--agent", QUICK, "--json", "--player", "0", "--player", "1"))
    assert [total["name"] for total in report["by_player"]] == ["b", "0"]


@pytest.mark.parametrize(("options", "agent"), [({}, "expert"), ({"suits": (2, 3, 4)}, "pimc")])
def test_the_default_is_expert_where_a_policy_is_shipped(run, path, options, agent):
    record = random_record(**options)
    glt_env.save_records(path, [glt_env.GameRecord(record.options, record.deals, record.moves[:1], record.agents)])
    assert json.loads(run("--json", "--searches", "2"))["agent"] == agent


@pytest.mark.parametrize(
    ("argv", "message"),
    [(["--agent", "ppo"], "ppo does not search"), (["--games", "0"], "--games must be"), (["--top=-1"], "--top")],
)
def test_a_mistake_is_named(run, argv, message):
    with pytest.raises(ValueError, match=message):
        run(*argv)
