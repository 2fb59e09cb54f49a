"""`glt evaluate`, `glt tournament` and `glt compare`."""

import csv
import hashlib
import json

import pytest

import glt_env
from tests.arena.runs import make_run
from tests.trainer.helpers import glt

QUICK = ["--games", 4, "--num-hands", 1]


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def test_evaluate_prints_only_json_and_takes_the_policys_game(capsys):
    path = glt_env.PolicyFile.shipped(game="greem", num_players=3).path
    status, out, _ = glt(capsys, "evaluate", path, "--games", "2e1", "--json", "--csv", "a.csv", "--record", "a.jsonl")
    report = json.loads(out)
    assert (status, report["options"]["game"], report["options"]["num_players"]) == (0, "greem", 3)
    assert report["agent_sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert (report["version"], report["records_in_file"]) == (glt_env.__version__, 120)
    assert [result["opponent"] for result in report["results"]] == ["random", "heuristic"]
    assert report["results"][0]["margin_ci"] == pytest.approx(glt_env.evaluate(path, "random", games=20).margin_ci)


def test_the_table_says_how_each_policy_played(capsys):
    out = glt(capsys, "evaluate", "ppo:sample=true", "--against", "ppo", "--against", "random", *QUICK)[1]
    assert "ppo:sample=true (sampled cards)" in out
    assert "ppo (likeliest card, not sampled)" in out


def test_the_heading_names_only_the_options_that_matter(capsys):
    usual = glt(capsys, "evaluate", "random", *QUICK)[1]
    small = glt(capsys, "evaluate", "random", *QUICK, "--suits", 2, 3, 4, "--no-sweeps")[1]
    assert "Good Little Tricks with 3 players, 1 hand per game." in usual
    assert ("Sweeps" in usual, "Sweeps" in small) == (True, False)
    assert ("sweeps=False" in small, "(2, 3, 4)" in small, "lead_trump" in small) == (True, True, False)


def test_several_agents_get_the_same_deals_as_each_alone(capsys):
    results = json.loads(glt(capsys, "evaluate", "random", "heuristic", *QUICK, "--json")[1])["results"]
    assert len(results) == 4
    for result in results:
        assert result["margin"] == glt_env.evaluate(result["agent"], result["opponent"], 4, num_hands=1).margin


def test_checkpoints_give_a_tidy_row_each(capsys, tmp_path):
    make_run(tmp_path / "=a", 0, 0.1, checkpoints=(200, 1000))
    stopped = make_run(tmp_path / "b", 1, 0.1, steps=700, checkpoints=(500,))
    words = ["evaluate", "=a", "b:sample=true", "random", "--against", "heuristic", "--checkpoints", "--csv", "x.csv"]
    for _ in range(2):  # the second time replaces the command's own file
        assert glt(capsys, *words, *QUICK)[0] == 0
    with open("x.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["agent"], row["checkpoint"], row["steps"]) for row in rows] == [
        ("'=a", "step-000000000200.safetensors", "200"),
        ("'=a", "step-000000001000.safetensors", "1000"),
        ("b:sample=true", "step-000000000500.safetensors", "500"),
        ("b:sample=true", "policy.safetensors", "700"),
        ("random", "", ""),
    ]
    alone = glt_env.evaluate(f"{stopped}/checkpoints/{rows[2]['checkpoint']}:sample=true", games=4, num_hands=1)
    assert [float(rows[2][key]) for key in ("margin", "margin_low")] == [alone.margin, alone.margin_ci[0]]


def test_records_are_added_and_counted(capsys):
    for total in (24, 48):
        assert (
            f"Added 24 records to a.jsonl, which now holds {total}."
            in (glt(capsys, "evaluate", "random", *QUICK, "--record", "a.jsonl")[1])
        )
    assert len(glt_env.load_records("a.jsonl")) == 48


@pytest.mark.parametrize(
    "words",
    [
        ["evaluate", "random", "--csv", "mine.csv"],
        ["evaluate", "random", "--record", "mine.jsonl"],
        ["tournament", "random", "heuristic", "--heatmap", "mine.png"],
    ],
    ids=str,
)
def test_a_file_of_another_kind_is_left_alone(words, capsys, tmp_path):
    (tmp_path / words[-1]).write_text("day,notes\n")
    assert glt(capsys, *words)[:2] == (2, "")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["day,notes\n"]


@pytest.mark.parametrize(
    "words",
    [
        ["evaluate", "nobody"],
        ["evaluate", "random", "--games", 0],
        ["evaluate", "random", "--against"],
        ["evaluate", "random", "--reveal-trump"],
        ["evaluate", "random", "--checkpoints"],
        ["evaluate", "random", "--record", "no/such/folder.jsonl"],
        ["evaluate", "random", "--csv", "."],
        ["evaluate", "random", "--csv", "a", "--record", "./a"],
        ["tournament", "random"],
        ["tournament", "random", "ppo", "--heatmap", "matrix.bmp"],
        ["compare"],
        ["compare", "--group", "a"],
        ["compare", "--group", "a", "nowhere"],
        ["compare", "--group", "a", "random", "--json", "--format", "csv"],
    ],
    ids=str,
)
def test_a_mistake_is_one_line_and_writes_nothing(words, capsys, tmp_path):
    status, out, err = glt(capsys, *words)
    assert (status, out, err.count("\n"), list(tmp_path.iterdir())) == (2, "", 1, [])


def test_a_tournament_as_a_table_json_and_a_picture(capsys, tmp_path):
    words = ["tournament", "random", "heuristic", "ppo", *QUICK]
    report = json.loads(glt(capsys, *words, "--json", "--heatmap", "a.png")[1])
    assert report["margins"][2][1] == glt_env.evaluate("ppo", "heuristic", 4, num_hands=1).margin
    assert [entry["agent_sampled"] for entry in report["agents"]] == [None, None, False]
    assert (len(report["results"]), report["cycles"]) == (6, [])
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert f"{report['margins'][2][1]:+.2f}" in glt(capsys, *words)[1]


def test_compare_prints_the_same_figures_in_every_format(capsys, tmp_path):
    runs = [make_run(tmp_path / f"run-{seed}", seed, 0.5) for seed in range(4)]
    words = ["compare", "--group", "a_1", runs[0], "--group", "b|c", *runs[2:], "--group", "a_1", runs[1], *QUICK]
    report = json.loads(glt(capsys, *words, "--json")[1])
    assert [(group["name"], len(group["runs"])) for group in report["groups"]] == [("a_1", 2), ("b|c", 2)]
    [difference] = report["differences"]
    assert (difference["first"], difference["second"], difference["verdict"]) == ("a_1", "b|c", "too few seeds to tell")
    high = difference["margin_ci"][1]
    for style, name, figure in [
        ("table", "b|c", f"{high:+.2f}"),
        ("markdown", r"b\|c", f"{high:+.2f}"),
        ("latex", r"a\_1", f"{high:+.2f}"),
        ("csv", "a_1,b|c", str(high)),
    ]:
        out = glt(capsys, *words, "--format", style)[1]
        assert (name in out, figure in out) == (True, True)


def test_a_group_without_its_name_is_not_taken_for_a_smaller_group(capsys, tmp_path):
    runs = [make_run(tmp_path / f"run-{seed}", seed, 0.5) for seed in range(2)]
    (runs[0] / "config.toml").touch()
    status, _, err = glt(capsys, "compare", "--group", *runs)
    assert (status, "takes a name first" in err) == (2, True)
